"""centerlines.mrk.json: the vessels as named, coloured curves for Slicer."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from TopoLabLib.case.calibre import diameter_profile
from TopoLabLib.case.case import Case
from TopoLabLib.case.naming import Vessel, join_path, longest_path
from TopoLabLib.case.scct import scct_runs, scct_summary
from TopoLabLib.case.stretches import course_of
from TopoLabLib.core.polyline import resample

SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/Schema/"
    "markups-schema-v1.0.3.json#"
)
STEP_MM = 1.0
LINE_MM, BRIDGE_MM = 1.0, 2.5


def rgb(color: str) -> list[float]:
    return [round(channel / 255, 6) for channel in bytes.fromhex(color[1:])]


def markups_bytes(case: Case) -> bytes:
    runs, curves = scct_runs(case), []
    for vessel in case.vessels:
        if case.tree.segments[vessel.path[0]].standing == "excluded":
            continue
        for limb, path in enumerate(_limbs(case, vessel)):
            name = f"{vessel.unique_name} branch {limb}" if limb else vessel.unique_name
            curve = _curve(name, case.color(path[0]), *lumen_of(case, path))
            curve["display"]["propertiesLabelVisibility"] = not limb and case.is_main(vessel)
            title = case.scheme[vessel.label].title if vessel.label else "No label"
            numbers = scct_summary(runs, path)
            curve["description"] = f"{title}; SCCT {numbers}" if numbers else title
            curves.append(curve)
    for number, bridge in enumerate(map(list, case.graph.bridges), 1):
        curve = _curve(f"Bridge {number}", "#ffffff", case.graph.points[bridge], np.zeros(2))
        curve["display"] |= {"lineDiameter": BRIDGE_MM, "opacity": 0.5}
        curves.append(curve)
    return json.dumps({"@schema": SCHEMA, "markups": curves}).encode()


def lumen_of(case: Case, path: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced points along consecutive segments, and the lumen's radius at each; 0 in a gap."""
    points = resample(*join_path(case.tree, path), STEP_MM)[0]
    along, diameters = diameter_profile(case, course_of(case.tree, path))
    at = np.linspace(0, sum(case.tree.segments[segment].length for segment in path), len(points))
    return points, np.nan_to_num(np.interp(at, along, diameters)) / 2


def _limbs(case: Case, vessel: Vessel) -> Iterator[list[int]]:
    """Unbranched paths that cover the vessel, the main one first."""
    left = set(vessel.segments)
    while left:
        path = longest_path(case.tree, [s for s in case.tree.subtree(min(left)) if s in left])
        left.difference_update(path)
        yield path


def _curve(name: str, color: str, points: np.ndarray, radii: np.ndarray) -> dict[str, Any]:
    return {
        "type": "Curve",
        "name": name,
        "coordinateSystem": "LPS",
        "coordinateUnits": "mm",
        "locked": True,
        "controlPoints": [{"position": point, "visibility": False} for point in points.round(3).tolist()],
        "measurements": [
            {
                "name": "Radius",
                "enabled": True,
                "units": "mm",
                "printFormat": "",
                "controlPointValues": radii.round(3).tolist(),
            }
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
