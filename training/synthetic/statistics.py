"""How many branches a trunk has, where they leave and how large they are."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from training.branch import Branch, all_vessels

Kind = tuple[str | None, str | None]  # the parent's class, None at an ostium, and the vessel's own


@dataclass(frozen=True, eq=False)
class Vessels:
    per_heart: float
    examples: np.ndarray  # rows of: mm along the parent, length, radius of the first stretch

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        return self.examples[rng.integers(len(self.examples))] * rng.lognormal(0, [0.2, 0.2, 0.1])


def _typical(per_heart: float, *examples: tuple[float, float, float]) -> Vessels:
    return Vessels(per_heart, np.array(examples, dtype=float))


# Where no real trees are at hand: sizes near the atlas's means, and textbook guesses for what it lacks.
_WITHOUT_DATA: dict[Kind, Vessels] = {
    (None, "LM"): _typical(1, (0, 6, 1.9), (0, 9, 1.9), (0, 14, 1.9)),
    (None, "RCA"): _typical(1, (0, 107, 1.7)),
    (None, "Other"): _typical(0.4, (0, 30, 0.8)),
    ("LM", "LAD"): _typical(1, (9, 130, 1.6)),
    ("LM", "LCX"): _typical(1, (9, 85, 1.4)),
    ("LM", "RI"): _typical(0.27, (9, 26, 0.9), (9, 60, 1.0)),
    ("LAD", "D"): _typical(2.5, (19, 41, 0.9), (19, 70, 1.1), (38, 34, 0.8), (70, 30, 0.8)),
    ("LAD", "S"): _typical(2, (20, 30, 0.8), (45, 20, 0.7)),
    ("LAD", "Other"): _typical(0.5, (40, 20, 0.7)),
    ("LCX", "OM"): _typical(2, (27, 41, 0.9), (27, 80, 1.1), (41, 41, 0.9)),
    ("LCX", "Other"): _typical(1, (20, 25, 0.7)),
    ("RCA", "AM"): _typical(2, (35, 45, 0.8), (65, 60, 0.9)),
    ("RCA", "Other"): _typical(1, (12, 35, 0.8)),
    ("RCA", "R-PDA"): _typical(1, (107, 44, 1.0), (107, 60, 1.0)),
    ("RCA", "R-PLB"): _typical(1, (107, 48, 1.1)),
}


@dataclass(frozen=True)
class Statistics:
    kinds: dict[Kind, Vessels] = field(default_factory=lambda: _WITHOUT_DATA)
    forks_per_mm: float = 0.015  # along a side branch


def measure(hearts: Sequence[list[Branch]]) -> Statistics:
    """From these hearts alone. A kind of which they hold fewer than five keeps its textbook figures."""
    rows: dict[Kind, list[tuple[float, float, float]]] = {kind: [] for kind in _WITHOUT_DATA}
    side_mm = side_forks = 0
    for roots in hearts:
        pairs: list[tuple[str | None, Branch]] = [(None, root) for root in roots]
        pairs += [(v.label, branch) for v in all_vessels(roots) if v.label for branch in v.branches]
        for parent, vessel in pairs:
            if (parent, vessel.label) in rows:
                radius = float(np.median(vessel.radii[:20]))
                rows[parent, vessel.label].append((vessel.origin, vessel.last, radius))
            if vessel.label in ("D", "OM", "RI", "AM"):
                side_mm, side_forks = side_mm + vessel.last, side_forks + len(vessel.branches)
    kinds = {
        kind: _typical(len(found) / len(hearts), *found) for kind, found in rows.items() if len(found) >= 5
    }
    return Statistics(
        _WITHOUT_DATA | kinds, side_forks / side_mm if side_forks >= 5 else Statistics.forks_per_mm
    )
