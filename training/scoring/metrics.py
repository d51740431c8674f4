"""Scores labelled trees against reference trees, which need not share their skeleton."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from TopoLabLib.core.polyline import arc_lengths, interpolate
from TopoLabLib.core.scheme import Scheme
from TopoLabLib.core.tree import Segment
from training.heart import Heart

STEP_MM, REACH_MM, SHORTEST_MM = 0.25, 2.0, 3.0
SURE, SURE_AND_WRONG_MM, SHORTEST_PDA_MM = 0.9, 20.0, 10.0


@dataclass(frozen=True)
class SegmentVerdict:
    """On one reference segment."""

    true: str
    said: str | None  # None where the result has no labelled centreline along most of it
    confidence: float
    starts_error: bool  # wrong, below a segment that is right: one wrong vessel
    length_mm: float
    segment: int = 0


@dataclass(frozen=True)
class Outcome:
    """On one heart."""

    name: str
    verdicts: list[SegmentVerdict]
    connections: int
    forbidden: int

    @property
    def sure_and_wrong(self) -> bool:
        """Whether 20 mm or more have a wrong label at a confidence of 90% or more."""
        wrong = [v for v in self.verdicts if v.said not in (None, v.true) and v.confidence >= SURE]
        return sum(verdict.length_mm for verdict in wrong) >= SURE_AND_WRONG_MM

    @property
    def pda_found(self) -> bool | None:
        """Whether some segment of the PDA has its class; None if the reference has under 10 mm of PDA."""
        pda = [verdict for verdict in self.verdicts if verdict.true.endswith("PDA")]
        if sum(verdict.length_mm for verdict in pda) < SHORTEST_PDA_MM:
            return None
        return any(verdict.said == verdict.true for verdict in pda)


def judge(reference: Heart, result: Heart, confidences: Sequence[float], scheme: Scheme) -> Outcome:
    """Each labelled reference segment of 3 mm or more takes the label found along most of its length."""
    clouds = [_dots(segment) for segment in result.tree.segments]
    owners = np.repeat(np.arange(len(clouds)), [len(cloud) for cloud in clouds])
    finder = KDTree(np.vstack(clouds))
    verdicts = []
    wrong_above: dict[int | None, bool] = {None: False}
    for index, (segment, true) in enumerate(zip(reference.tree.segments, reference.labels)):
        wrong_above[index] = wrong_above[segment.parent]
        dots = _dots(segment)
        if true is None or len(dots) * STEP_MM < SHORTEST_MM:
            continue
        distances, nearest = finder.query(dots)
        found = owners[nearest[distances <= REACH_MM]]
        covered = 2 * len(found) >= len(dots)
        said = Counter(result.labels[owner] for owner in found).most_common(1)[0][0] if covered else None
        sureness = [confidences[owner] for owner in found if result.labels[owner] == said] or [0.0]
        starts_error = said != true and not wrong_above[index]
        length = len(dots) * STEP_MM
        verdicts.append(SegmentVerdict(true, said, float(np.mean(sureness)), starts_error, length, index))
        wrong_above[index] = said != true
    labelled = np.array([label is not None for label in result.labels])
    connections = int(np.sum(labelled & labelled[result.tree.parents] & (result.tree.parents >= 0)))
    return Outcome(reference.name, verdicts, connections, len(result.forbidden(scheme)))


def _dots(segment: Segment) -> np.ndarray:
    arc = arc_lengths(segment.points)
    return interpolate(segment.points, arc, np.linspace(0, arc[-1], max(2, round(arc[-1] / STEP_MM))))


def summarise(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Figures in percent. Recall, precision and F1 are weighted by class size."""
    verdicts = [verdict for outcome in outcomes for verdict in outcome.verdicts]
    sizes = Counter(verdict.true for verdict in verdicts)
    hits = Counter(verdict.true for verdict in verdicts if verdict.said == verdict.true)
    # A missed segment also counts against its class's precision, or leaving it out would pay.
    claims = Counter(verdict.said or verdict.true for verdict in verdicts)
    classes = {
        name: {
            "segments": size,
            "recall": _percent(hits[name], size),
            "precision": _percent(hits[name], claims[name]),
            "f1": _percent(2 * hits[name], size + claims[name]),
        }
        for name, size in sizes.items()
    }
    by_confidence = sorted((v for v in verdicts if v.said), key=lambda verdict: verdict.confidence)
    errors = [verdict.said != verdict.true for verdict in by_confidence]
    pdas = [outcome.pda_found for outcome in outcomes if outcome.pda_found is not None]
    return {
        "cases": len(outcomes),
        "segments": len(verdicts),
        **{
            figure: sum(row[figure] * row["segments"] for row in classes.values()) / max(1, len(verdicts))
            for figure in ("recall", "precision", "f1")
        },
        "viola": _percent(sum(o.forbidden for o in outcomes), sum(o.connections for o in outcomes)),
        "viola_cases": _percent(sum(outcome.forbidden > 0 for outcome in outcomes), len(outcomes)),
        "wrong_vessels_per_case": sum(verdict.starts_error for verdict in verdicts) / max(1, len(outcomes)),
        "errors_in_least_sure_fifth": _percent(sum(errors[: len(errors) // 5]), sum(errors)),
        "cases_sure_and_wrong": _percent(sum(outcome.sure_and_wrong for outcome in outcomes), len(outcomes)),
        "sure_segments": _percent(sum(verdict.confidence >= SURE for verdict in verdicts), len(verdicts)),
        "cases_with_pda_found": _percent(sum(pdas), len(pdas)) if pdas else None,
        "classes": classes,
    }


def _percent(part: float, whole: float) -> float:
    return 100 * part / whole if whole else 0.0
