"""The 18 segments of the SCCT model, derived from classes, names and the boundaries along the trunks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from TopoLabLib.case.anatomy.naming import Vessel
from TopoLabLib.case.anatomy.trunks import NUMBERS, TYPICAL_MM, Basis, Start, Trunk
from TopoLabLib.case.measure.locating import Locator
from TopoLabLib.case.measure.stretches import Stretch, TreePoint, length_of
from TopoLabLib.core.polyline import arc_lengths
from TopoLabLib.core.scheme import Scheme, rgb
from TopoLabLib.core.tree import Tree

NONE = 19  # an artery that the model of 18 does not number
TITLES = {
    1: "Proximal RCA", 2: "Mid RCA", 3: "Distal RCA", 4: "R-PDA", 5: "LM", 6: "Proximal LAD", 7: "Mid LAD",
    8: "Distal LAD", 9: "D1", 10: "D2", 11: "Proximal LCX", 12: "OM1", 13: "Mid and distal LCX", 14: "OM2",
    15: "L-PDA", 16: "R-PLB", 17: "RI", 18: "L-PLB", NONE: "No SCCT segment",
}  # fmt: skip
_BY_CLASS = {"R-PDA": 4, "LM": 5, "L-PDA": 15, "R-PLB": 16, "RI": 17, "L-PLB": 18}
_BY_NAME = {"D1": 9, "D2": 10, "OM1": 12, "OM2": 14}
# A segment wears its class's colour, lightened or darkened where one class holds several.
_SHADES = {
    1: ("RCA", -0.4), 2: ("RCA", 0), 3: ("RCA", 0.55), 6: ("LAD", -0.4), 7: ("LAD", 0), 8: ("LAD", 0.55),
    9: ("D", 0), 10: ("D", -0.35), 11: ("LCX", 0), 13: ("LCX", 0.45), 12: ("OM", 0), 14: ("OM", -0.35),
    **{number: (name, 0) for name, number in _BY_CLASS.items()},
}  # fmt: skip


@dataclass(frozen=True)
class Run:
    """A stretch of a segment, from one of its points to a later one."""

    number: int
    first: int
    last: int
    estimated: bool = False  # the start or the end of its SCCT segment is an estimate


@dataclass(frozen=True, eq=False)
class Boundary:
    """Where a reader has said that an SCCT segment starts."""

    number: int
    place: TreePoint

    @property
    def trunk(self) -> str:
        return next(trunk for trunk, numbers in NUMBERS.items() if self.number in numbers)


@dataclass(frozen=True)
class Numbering:
    runs: list[list[Run]]  # for each segment, in order; only a trunk's may be more than one
    bases: dict[tuple[int, int], Basis]  # what a trunk's boundary rests on, by segment and number
    refused: dict[Boundary, str]  # with the reason

    def as_signed(self) -> tuple[tuple[int, ...], ...]:
        """Each numbered run, as a sign-off keeps it."""
        numbered = ((s, run) for s, runs in enumerate(self.runs) for run in runs if run.number != NONE)
        return tuple((s, run.number, run.first, run.last, int(run.estimated)) for s, run in numbered)

    def with_signed(self, signed: Iterable[Sequence[int]]) -> "Numbering":
        """With the runs of a sign-off. A segment that they do not span keeps its own."""
        given = defaultdict[int, list[Run]](list)
        for segment, number, first, last, estimated in signed:
            given[segment].append(Run(number, first, last, bool(estimated)))
        runs = []
        for segment, own in enumerate(self.runs):
            theirs = given[segment] or [Run(NONE, 0, own[-1].last)]
            spanned = [0, *(run.last for run in theirs)] == [*(run.first for run in theirs), own[-1].last]
            valid = all(run.number in TITLES and run.first < run.last for run in theirs)
            runs.append(theirs if spanned and valid else own)
        return replace(self, runs=runs)

    def run_at(self, segment: int, index: int) -> Run:
        """Of the step that leaves a point; at the segment's end, of the step that reaches it."""
        return next((run for run in self.runs[segment] if index < run.last), self.runs[segment][-1])

    def extent_of(self, number: int) -> tuple[Stretch, ...]:
        return tuple(
            Stretch(segment, run.first, run.last)
            for segment, runs in enumerate(self.runs)
            for run in runs
            if run.number == number
        )

    def extent_at(self, segment: int, index: int) -> tuple[Stretch, ...]:
        """All of the SCCT segment that a point of a segment lies in; nothing if it lies in none."""
        number = self.run_at(segment, index).number
        return () if number == NONE else self.extent_of(number)


@dataclass(frozen=True)
class ScctSegment:
    number: int
    stretches: tuple[Stretch, ...]  # its main course, from its start to its furthest tip
    extent: tuple[Stretch, ...]  # all of it, with side branches and other vessels of that number
    length: float  # of the main course
    estimated: bool

    @property
    def title(self) -> str:
        return TITLES[self.number]


def scct_segments(tree: Tree, vessel_of: Mapping[int, Vessel], numbering: Numbering) -> list[ScctSegment]:
    """Those of the 18 that the heart has, by number."""
    courses: dict[int, dict[Vessel, list[Stretch]]] = defaultdict(lambda: defaultdict(list))
    estimated = set()
    for segment, runs in enumerate(numbering.runs):
        vessel = vessel_of[segment]
        for run in runs:
            if segment in vessel.path and run.number != NONE:
                courses[run.number][vessel].append(Stretch(segment, run.first, run.last))
            if run.estimated:
                estimated.add(run.number)
    found = []
    for number, by_vessel in sorted(courses.items()):
        main = tuple(max(by_vessel.values(), key=lambda course: length_of(tree, course)))
        extent = numbering.extent_of(number)
        found.append(ScctSegment(number, main, extent, length_of(tree, main), number in estimated))
    return found


def scct_summary(runs: list[list[Run]], segments: Iterable[int]) -> str:
    """Such as "6 + 7 + 8", which no spreadsheet takes for a date."""
    numbers = dict.fromkeys(run.number for s in segments for run in runs[s] if run.number != NONE)
    return " + ".join(map(str, numbers))


def scct_of_steps(runs: list[Run]) -> np.ndarray:
    """The number of each step from one point of a segment to the next."""
    return np.repeat([run.number for run in runs], [run.last - run.first for run in runs])


def scct_of_samples(locator: Locator, runs: list[list[Run]]) -> np.ndarray:
    """The number of each sample of a locator."""
    numbers = []
    for index, segment in enumerate(locator.tree.segments):
        steps = np.searchsorted(arc_lengths(segment.points)[1:-1], locator.along[locator.owners == index])
        numbers.append(scct_of_steps(runs[index])[steps])
    return np.concatenate(numbers)


def class_of(number: int) -> str | None:
    return _SHADES[number][0] if number in _SHADES else None


def scct_color(scheme: Scheme, number: int) -> str:
    name, shade = _SHADES.get(number, ("", 0))
    if name not in scheme.names:
        return "#909090"
    color = np.array(rgb(scheme[name].color))
    color += shade * (1 - color if shade > 0 else color)
    return "#" + bytes(round(255 * channel) for channel in color).hex()


def number_tree(
    tree: Tree,
    vessels: Sequence[Vessel],
    boundaries: Sequence[Boundary] = (),
    typical: Mapping[int, float] = TYPICAL_MM,
) -> Numbering:
    """Of two `boundaries` that contradict each other, the first holds."""
    numbering = Numbering([], {}, {})
    vessel_of = {segment: vessel for vessel in vessels for segment in vessel.segments}
    for index, segment in enumerate(tree.segments):
        vessel = vessel_of[index]
        number = _BY_CLASS.get(vessel.label or "") or _BY_NAME.get(vessel.name, NONE)
        numbering.runs.append([Run(number if vessel.label else NONE, 0, len(segment.points) - 1)])
    for boundary in boundaries:
        if vessel_of[boundary.place.segment].label != boundary.trunk:
            numbering.refused[boundary] = f"segment {boundary.number} starts on the {boundary.trunk}"
    for trunk, offsets in _trunks(tree, vessels).items():
        starts = trunk.starts(_given_starts(trunk, offsets, boundaries, numbering.refused), typical)
        _number_trunk(tree, starts, offsets, numbering)
    return numbering


def _trunks(tree: Tree, vessels: Sequence[Vessel]) -> dict[Trunk, dict[int, float]]:
    """Each trunk, with the distance along it to each of its segments. A loose piece carries on the last."""
    trunks: dict[Trunk, dict[int, float]] = {}
    for vessel in vessels:  # those with an ostium come first
        if vessel.label not in NUMBERS:
            continue
        owner = trunk = Trunk(tree, vessels, vessel)
        offset = 0.0
        if tree.segments[vessel.path[0]].standing != "attached":
            owner = next((other for other in trunks if other.vessel.label == vessel.label), trunk)
            if owner is trunk:
                ostia = np.array([tree.segments[s].points[0] for s in tree.attached if tree.parents[s] < 0])
                offset = np.linalg.norm(ostia - trunk.points[0], axis=1).min()
            else:
                gaps = np.linalg.norm(owner.points - trunk.points[0], axis=1)
                offset = owner.arc[gaps.argmin()] + gaps.min()
        trunks.setdefault(owner, {}).update({s: offset + trunk.distance_to(s) for s in vessel.segments})
    return trunks


def _given_starts(
    trunk: Trunk, offsets: Mapping[int, float], boundaries: Sequence[Boundary], refused: dict[Boundary, str]
) -> dict[int, float]:
    given: dict[int, float] = {}
    for boundary in boundaries:
        number, (segment, point) = boundary.number, boundary.place
        if segment in offsets and boundary.trunk == trunk.vessel.label:
            along = offsets[segment] + arc_lengths(trunk.tree.segments[segment].points)[point]
            fixed = {NUMBERS[boundary.trunk][0]: 0.0, **given}
            if clash := [n for n, at in fixed.items() if (n - number) * (at - along) <= 0]:
                side = "after" if clash[0] < number else "before"
                refused[boundary] = f"segment {number} must start {side} segment {clash[0]}"
            else:
                given[number] = along
    return given


def _number_trunk(
    tree: Tree, starts: list[Start], offsets: Mapping[int, float], numbering: Numbering
) -> None:
    places = {}
    for index, offset in offsets.items():
        arc = offset + arc_lengths(tree.segments[index].points)
        inside = arc[:-1] + np.minimum(np.diff(arc) / 2, 1.0)  # a gap is one step, filed where it starts
        places[index] = np.searchsorted([start.along for start in starts], inside) - 1
    last = max(steps.max() for steps in places.values())
    for index, steps in places.items():
        loose = tree.segments[index].standing != "attached"
        edges = [0, *(np.flatnonzero(np.diff(steps)) + 1).tolist(), len(steps)]
        numbering.runs[index] = []
        for first, end in pairwise(edges):
            bounds = starts[steps[first] : min(steps[first] + 1, last) + 1]
            estimated = any(bound.basis == "estimate" for bound in bounds)
            estimated |= loose and bounds[0].basis != "reader"
            numbering.runs[index].append(Run(bounds[0].number, first, end, estimated))
            numbering.bases[index, bounds[0].number] = bounds[0].basis
