"""What to draw for a case, worked out without MRML."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from TopoLabLib.case import scct
from TopoLabLib.case.case import Case
from TopoLabLib.case.naming import join_path


@dataclass(frozen=True, eq=False)
class Stroke:
    """One curve: a segment, or in the SCCT view a stretch of one, from its point `first` on."""

    segment: int
    first: int
    points: np.ndarray
    radii: np.ndarray
    parent: int | None  # the stroke that it leaves
    name: str
    color: str


@dataclass(frozen=True, eq=False)
class Caption:
    text: str
    point: np.ndarray


@dataclass(frozen=True, eq=False)
class Picture:
    strokes: list[Stroke]
    names: list[Caption]
    marks: list[Caption]
    bridges: list[np.ndarray]  # the two ends of each
    legend: dict[str, str]  # name: colour


def picture_of(case: Case, by_scct: bool) -> Picture:
    whole = [[scct.Run(scct.NONE, 0, len(segment.points) - 1)] for segment in case.tree.segments]
    runs = scct.scct_runs(case) if by_scct else whole
    graph = case.graph
    return Picture(
        _strokes(case, runs, by_scct),
        _scct_numbers(case, runs) if by_scct else _vessel_names(case),
        [Caption("", graph.points[ostium]) for ostium in graph.ostia]
        + [Caption("cut", graph.points[list(cut)].mean(axis=0)) for cut in graph.cuts],
        [graph.points[list(bridge)] for bridge in graph.bridges],
        _legend(case, runs, by_scct),
    )


def _strokes(case: Case, runs: list[list[scct.Run]], by_scct: bool) -> list[Stroke]:
    # Each segment's first stretch keeps the segment's place, so that most curves stay as they are.
    order = sorted((nth, segment) for segment, own in enumerate(runs) for nth in range(len(own)))
    place = {key: index for index, key in enumerate(order)}
    drawn: Counter[str] = Counter()
    strokes = {}
    for index, segment in enumerate(case.tree.segments):
        vessel = case.vessel_of[index]
        several = sum(len(runs[member]) for member in vessel.segments) > 1
        parent = None if segment.parent is None else place[len(runs[segment.parent]) - 1, segment.parent]
        for nth, run in enumerate(runs[index]):
            drawn[vessel.unique_name] += 1
            name = f"{vessel.unique_name} #{drawn[vessel.unique_name]}" if several else vessel.unique_name
            color = scct.scct_color(case, run.number) if by_scct and vessel.label else case.color(index)
            part = slice(run.first, run.last + 1)
            strokes[nth, index] = Stroke(
                index, run.first, segment.points[part], segment.radii[part], parent, name, color
            )
            parent = place[nth, index]
    return [strokes[key] for key in order]


def _vessel_names(case: Case) -> list[Caption]:
    """Of several vessels with one name only the longest shows it. A branch has its name at its tip,
    where the letters cover no other curve."""
    places = {}
    for vessel in sorted(filter(case.is_main, case.vessels), key=lambda vessel: vessel.length):
        points = join_path(case.tree, vessel.path)[0]
        places[vessel.name] = points[len(points) // 2 if case.scheme[vessel.label or ""].trunk else -1]
    return [Caption(name, point) for name, point in places.items()]


def _scct_numbers(case: Case, runs: list[list[scct.Run]]) -> list[Caption]:
    stretches = [(segment, run) for segment, own in zip(case.tree.segments, runs) for run in own]
    stretches.sort(key=lambda stretch: stretch[1].last - stretch[1].first)
    middles = {run.number: segment.points[(run.first + run.last) // 2] for segment, run in stretches}
    return [Caption(str(number), point) for number, point in middles.items() if number < scct.NONE]


def _legend(case: Case, runs: list[list[scct.Run]], by_scct: bool) -> dict[str, str]:
    if by_scct:
        numbers = sorted({run.number for own, label in zip(runs, case.labels) if label for run in own})
        named = {
            f"{n} {scct.TITLES[n]}" if n < scct.NONE else scct.TITLES[n]: scct.scct_color(case, n)
            for n in numbers
        }
    else:
        named = {c.name: c.color for c in case.scheme.classes if c.name in case.labels}
    return named | {v.name: case.color(v.path[0]) for v in case.vessels if v.label is None}
