"""The 18 segments of the SCCT model, derived from classes, names and landmarks along the trunks."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from TopoLabLib.case.case import Case
from TopoLabLib.case.naming import REPORTABLE_MM, Vessel, join_path
from TopoLabLib.core.orientation import TO_APEX
from TopoLabLib.core.polyline import arc_lengths

NONE = 19  # an artery that the model of 18 does not number
UNDETERMINED = 20  # a trunk whose landmark is missing
TITLES = {
    1: "Proximal RCA", 2: "Mid RCA", 3: "Distal RCA", 4: "R-PDA", 5: "LM", 6: "Proximal LAD", 7: "Mid LAD",
    8: "Distal LAD", 9: "D1", 10: "D2", 11: "Proximal LCX", 12: "OM1", 13: "Mid and distal LCX", 14: "OM2",
    15: "L-PDA", 16: "R-PLB", 17: "RI", 18: "L-PLB", NONE: "No SCCT segment", UNDETERMINED: "Undetermined",
}  # fmt: skip
_BY_CLASS = {"R-PDA": 4, "LM": 5, "L-PDA": 15, "R-PLB": 16, "RI": 17, "L-PLB": 18}
_BY_NAME = {"D1": 9, "D2": 10, "OM1": 12, "OM2": 14}
# A segment wears its class's colour, lightened or darkened where one class holds several.
_SHADES = {
    1: ("RCA", -0.4), 2: ("RCA", 0), 3: ("RCA", 0.55), 6: ("LAD", -0.4), 7: ("LAD", 0), 8: ("LAD", 0.55),
    9: ("D", 0), 10: ("D", -0.35), 11: ("LCX", 0), 13: ("LCX", 0.45), 12: ("OM", 0), 14: ("OM", -0.35),
    **{number: (name, 0) for name, number in _BY_CLASS.items()},
}  # fmt: skip

TO_ACUTE_MARGIN = np.array([-1.0, -0.3, -0.8])
WIDE_MM = 1.5
MIN_LAD_MM = 70.0  # a shorter one stops before the apex
MIN_PAST_MARGIN_MM = 10.0


@dataclass(frozen=True)
class Run:
    """A stretch of a segment, from one of its points to a later one."""

    number: int
    first: int
    last: int


def scct_summary(runs: list[list[Run]], segments: Iterable[int]) -> str:
    """Such as "6 + 7 + 8", which no spreadsheet takes for a date."""
    numbers = dict.fromkeys(run.number for s in segments for run in runs[s] if run.number != NONE)
    return " + ".join("undetermined" if number == UNDETERMINED else str(number) for number in numbers)


def scct_of_steps(runs: list[Run]) -> np.ndarray:
    """The number of each step from one point of a segment to the next."""
    return np.repeat([run.number for run in runs], [run.last - run.first for run in runs])


def scct_color(case: Case, number: int) -> str:
    name, shade = _SHADES.get(number, ("", 0))
    if name not in case.scheme.names:
        return "#ffffff" if number == UNDETERMINED else "#909090"
    rgb = np.array(case.scheme[name].rgb)
    rgb += shade * (1 - rgb if shade > 0 else rgb)
    return "#" + bytes(round(255 * channel) for channel in rgb).hex()


def scct_runs(case: Case) -> list[list[Run]]:
    """For each segment its stretches, in order. Only those of a trunk may be more than one."""
    runs = [[Run(NONE, 0, len(segment.points) - 1)] for segment in case.tree.segments]
    for vessel in case.vessels:
        if vessel.label in _TRUNKS:
            # A loose piece has no ostium to measure from.
            attached = case.tree.segments[vessel.path[0]].standing == "attached"
            stretches = _TRUNKS[vessel.label](case, vessel) if attached else _UNKNOWN
        else:
            stretches = [(0.0, _BY_CLASS.get(vessel.label or "") or _BY_NAME.get(vessel.name, NONE))]
        starts, numbers = map(np.array, zip(*stretches))
        for index in vessel.segments:
            arc = _distance_to(case, vessel, index) + arc_lengths(case.tree.segments[index].points)
            steps = numbers[np.searchsorted(starts, (arc[:-1] + arc[1:]) / 2, side="right") - 1]
            edges = [0, *(np.flatnonzero(np.diff(steps)) + 1).tolist(), len(steps)]
            runs[index] = [Run(int(steps[first]), first, last) for first, last in pairwise(edges)]
    return runs


Stretches = list[tuple[float, int]]  # from this many millimetres along the trunk, this number
_UNKNOWN = [(0.0, UNDETERMINED)]


def _distance_to(case: Case, vessel: Vessel, segment: int) -> float:
    """Along a vessel, to the start of a segment that is part of it or leaves it."""
    above = case.tree.path_to(segment)[:-1]
    return sum(case.tree.segments[index].length for index in above if index in vessel.segments)


def _branches(case: Case, trunk: Vessel) -> list[Vessel]:
    return [v for v in case.vessels if v.parent is not None and case.vessels[v.parent] is trunk]


def _furthest(case: Case, trunk: Vessel, direction: np.ndarray) -> float:
    points = join_path(case.tree, trunk.path)[0]
    return float(arc_lengths(points)[np.argmax(points @ direction)])


def _rca(case: Case, trunk: Vessel) -> Stretches:
    margin = _furthest(case, trunk, TO_ACUTE_MARGIN)
    if not MIN_PAST_MARGIN_MM <= margin <= trunk.length - MIN_PAST_MARGIN_MM:
        return _UNKNOWN
    return [(0.0, 1), (margin / 2, 2), (margin, 3)]


def _lad(case: Case, trunk: Vessel) -> Stretches:
    def is_landmark(branch: Vessel) -> bool:
        if branch.name != "D1" and (branch.label != "S" or branch.length < REPORTABLE_MM):
            return False
        points, radii = join_path(case.tree, branch.path)
        return 2 * float(np.median(radii[arc_lengths(points) <= REPORTABLE_MM])) > WIDE_MM

    origins = [_distance_to(case, trunk, b.path[0]) for b in _branches(case, trunk) if is_landmark(b)]
    if not origins:
        return _UNKNOWN
    first, apex = min(origins), _furthest(case, trunk, TO_APEX)
    if apex < max(MIN_LAD_MM, first):
        return [(0.0, 6), (first, UNDETERMINED)]
    return [(0.0, 6), (first, 7), ((first + apex) / 2, 8)]


def _lcx(case: Case, trunk: Vessel) -> Stretches:
    origins = [_distance_to(case, trunk, b.path[0]) for b in _branches(case, trunk) if b.name == "OM1"]
    return [(0.0, 11), (origins[0], 13)] if origins else _UNKNOWN


_TRUNKS = {"RCA": _rca, "LAD": _lad, "LCX": _lcx}
