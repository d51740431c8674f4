"""centerlines.mrk.json: the vessels as named, coloured curves for Slicer."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from TopoLabLib.case.anatomy.findings import GAP
from TopoLabLib.case.anatomy.lesions import Lesion
from TopoLabLib.case.anatomy.naming import Vessel
from TopoLabLib.case.anatomy.scct import scct_summary
from TopoLabLib.case.case import Case
from TopoLabLib.case.measure.calibre import PointValues, resample_values
from TopoLabLib.case.measure.stretches import Stretch, length_of, unbranched
from TopoLabLib.core.graph import LONG_GAP_MM
from TopoLabLib.core.scheme import rgb
from TopoLabLib.core.tree import Tree, longest_path
from TopoLabLib.outputs.measurements import measurements_of

SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
    "markups-schema-v1.0.3.json#"
)
STEP_MM = 1.0
LINE_MM, BRIDGE_MM, LESION_MM = 1.0, 0.25, 3.0


def markups_bytes(case: Case) -> bytes:
    runs, curves, bridges = case.anatomy.numbering.runs, [], list[dict[str, Any]]()
    for vessel in case.vessels:
        if not case.tree.segments[vessel.path[0]].is_exported:
            continue
        for limb, path in enumerate(_limbs(case, vessel)):
            name = f"{vessel.unique_name} branch {limb}" if limb else vessel.unique_name
            numbers = scct_summary(runs, path)
            for part, course in enumerate(_between_gaps(case.tree, path)):
                curve = _curve(
                    f"{name} beyond gap {part}" if part else name, case.color(path[0]), *_lumen(case, course)
                )
                curve["display"]["propertiesLabelVisibility"] = not (limb or part) and case.anatomy.is_main(
                    vessel
                )
                curve["description"] = _title(case, vessel) + f"; SCCT {numbers}" * bool(numbers)
                curves.append(curve)
        for segment in (case.tree.segments[index] for index in vessel.segments):
            for step in segment.gaps:
                bridges.append(_bridge(case, len(bridges) + 1, segment.points[step : step + 2], vessel))
    lesions = [
        _lesion(case, number, lesion)
        for number, lesion in enumerate(case.lesions, 1)
        if case.tree.segments[lesion.extent[0].segment].is_exported
    ]
    return json.dumps({"@schema": SCHEMA, "markups": curves + bridges + lesions}).encode()


def _title(case: Case, vessel: Vessel) -> str:
    if vessel.label:
        return case.scheme[vessel.label].title
    return "Bypass graft" if case.tree.segments[vessel.path[0]].standing == "graft" else "No label"


def _between_gaps(tree: Tree, path: Sequence[int]) -> list[list[Stretch]]:
    """The courses of consecutive segments that have lumen all along."""
    courses: list[list[Stretch]] = [[]]
    for index in path:
        first, segment = 0, tree.segments[index]
        for last in (*segment.gaps, len(segment.points) - 1):
            if last > first:
                courses[-1].append(Stretch(index, first, last))
            if last in segment.gaps:
                courses.append([])
            first = last + 1
    return [course for course in courses if course]


def _lumen(case: Case, course: Sequence[Stretch]) -> tuple[np.ndarray, PointValues]:
    """Evenly spaced points, and the values at each."""
    points = np.concatenate([case.tree.segments[stretch.segment].points[stretch.part] for stretch in course])
    values = {quantity: own.at_points(course) for quantity, own in measurements_of(case).items()}
    return resample_values(points, values, STEP_MM)


def _bridge(case: Case, number: int, ends: np.ndarray, vessel: Vessel) -> dict[str, Any]:
    """A thin line without a radius. Slicer writes its length beside a long one."""
    length = float(np.linalg.norm(ends[1] - ends[0]))
    curve = _curve(f"Bridge {number}", "#ffffff", ends, dict.fromkeys(measurements_of(case), np.zeros(2)))
    curve["description"] = GAP.format(mm=round(length), vessel=vessel.name)
    curve["measurements"].append(
        {"name": "length", "enabled": True, "value": length, "units": "mm", "printFormat": "%.0f %s"}
    )
    curve["display"] |= {"lineDiameter": BRIDGE_MM, "propertiesLabelVisibility": length >= LONG_GAP_MM}
    return curve


def _lesion(case: Case, number: int, lesion: Lesion) -> dict[str, Any]:
    """A sleeve round the vessel's curve."""
    course = max(unbranched(case.tree, sorted(lesion.extent)), key=lambda part: length_of(case.tree, part))
    curve = _curve(f"Lesion {number}: {lesion.title}", lesion.color, *_lumen(case, course))
    curve["description"] = f"{lesion.length_mm:g} mm of {lesion.vessel}"
    curve["display"] |= {"lineDiameter": LESION_MM, "opacity": 0.6, "propertiesLabelVisibility": True}
    return curve


def _limbs(case: Case, vessel: Vessel) -> Iterator[list[int]]:
    """Unbranched paths that cover the vessel, the main one first."""
    left = set(vessel.segments)
    while left:
        path = longest_path(case.tree, [s for s in case.tree.subtree(min(left)) if s in left])
        left.difference_update(path)
        yield path


def _curve(name: str, color: str, points: np.ndarray, values: PointValues) -> dict[str, Any]:
    return {
        "type": "Curve",
        "name": name,
        "coordinateSystem": "LPS",
        "coordinateUnits": "mm",
        "locked": True,
        "controlPoints": [{"position": point, "visibility": False} for point in points.round(3).tolist()],
        "measurements": [
            {
                "name": quantity.curve_name,
                "enabled": True,
                "units": quantity.unit,
                "printFormat": "",
                "controlPointValues": (quantity.curve_factor * own).round(3).tolist(),
            }
            for quantity, own in values.items()
        ],
        "display": {
            "color": rgb(color),
            "selectedColor": rgb(color),
            "pointLabelsVisibility": False,
            "propertiesLabelVisibility": False,
            "curveLineSizeMode": "UseLineDiameter",
            "lineDiameter": LINE_MM,
        },
    }
