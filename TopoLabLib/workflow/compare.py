"""How far two readings agree. They are matched by position, so they need not share a skeleton."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from TopoLabLib.case.edits import Point
from TopoLabLib.case.locating import REACH_MM, Locator, as_point
from TopoLabLib.core.errors import InputError
from TopoLabLib.io.labelled_tree import LabelledTree, read_labelled_tree
from TopoLabLib.io.tree_json import FILE_NAME

NO_LABEL = "unlabelled"
MIN_DIFFERENCE_MM = 2.0  # shorter ones arise where the two skeletons fork at slightly different places


@dataclass(frozen=True)
class Difference:
    first: str
    second: str
    length: float
    at: Point


@dataclass
class Agreement:
    lengths: Counter[tuple[str, str]] = field(default_factory=Counter)  # micrometres, by the two labels
    unmatched_mm: float = 0.0  # centreline that only one of the two has
    differences: list[Difference] = field(default_factory=list)

    @property
    def matched_mm(self) -> float:
        return self.lengths.total() / 1000

    @property
    def share(self) -> float:
        return sum(length for (a, b), length in self.lengths.items() if a == b) / self.lengths.total()

    @property
    def kappa(self) -> float:
        """Cohen's, with each millimetre as an observation."""
        firsts, seconds = Counter[str](), Counter[str]()
        for (first, second), length in self.lengths.items():
            firsts[first] += length
            seconds[second] += length
        chance = sum(firsts[label] * seconds[label] for label in firsts) / self.lengths.total() ** 2
        return 1.0 if chance == 1 else (self.share - chance) / (1 - chance)

    def __add__(self, other: "Agreement") -> "Agreement":
        return Agreement(self.lengths + other.lengths, self.unmatched_mm + other.unmatched_mm)


def compare_trees(first: LabelledTree, second: LabelledTree) -> Agreement:
    agreement = Agreement()
    ours, theirs = Locator(first.tree), Locator(second.tree)
    for flipped, (own, other) in enumerate([(ours, theirs), (theirs, ours)]):
        distances, nearest = cKDTree(other.points).query(own.points)
        matched = distances <= REACH_MM
        steps = (np.array([s.length for s in own.tree.segments]) / np.bincount(own.owners))[own.owners]
        agreement.unmatched_mm += float(steps[~matched].sum())
        stretches: dict[tuple[int, str, str], list[int]] = {}
        for sample in np.flatnonzero(matched).tolist():
            a, b = own.owners[sample], other.owners[nearest[sample]]
            a, b = (b, a) if flipped else (a, b)
            labels = (first.labels[a] or NO_LABEL, second.labels[b] or NO_LABEL)
            agreement.lengths[labels] += round(500 * steps[sample])  # half from each side keeps it symmetric
            if not flipped and labels[0] != labels[1]:
                stretches.setdefault((_start_of_run(first, a), *labels), []).append(sample)
        for (_, in_first, in_second), samples in stretches.items():
            length, middle = float(steps[samples].sum()), own.points[samples[len(samples) // 2]]
            if length >= MIN_DIFFERENCE_MM or distances[samples].max() < 1e-6:
                agreement.differences.append(Difference(in_first, in_second, length, as_point(middle)))
    if agreement.matched_mm < agreement.unmatched_mm / 10:
        raise InputError("the two trees hardly overlap, so they are not readings of one heart")
    agreement.differences.sort(key=lambda difference: -difference.length)
    return agreement


def compare(first: Path | str, second: Path | str) -> Agreement:
    """Two tree files, or the folders that hold them."""
    return compare_trees(read_labelled_tree(Path(first)), read_labelled_tree(Path(second)))


def readings_in(path: Path) -> dict[str, Path] | None:
    """The cases in a folder of results or of reference trees, by name. None if `path` is one case."""
    if not path.is_dir() or (path / FILE_NAME).is_file():
        return None
    readings = {file.stem: file for file in path.glob("*.json") if not file.name.startswith(".")}
    return readings | {file.parent.name: file for file in path.glob(f"*/{FILE_NAME}")}


def _start_of_run(reading: LabelledTree, segment: int) -> int:
    while (above := reading.tree.segments[segment].parent) is not None:
        if reading.labels[above] != reading.labels[segment]:
            break
        segment = above
    return segment
