"""The two readings of one difference, drawn side by side along the consensus."""

import re
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import vtk
from vtk.util.numpy_support import numpy_to_vtk

from TopoLabLib.case.case import UNLABELLED_COLOR, Case
from TopoLabLib.case.consensus import Difference
from TopoLabLib.case.edits.pins import VERSIONS
from TopoLabLib.core.polyline import resample, unit
from TopoLabLib.core.scheme import rgb
from TopoLabSlicerLib.scene.drawing import overlays
from TopoLabSlicerLib.scene.drawing.picture import Caption
from TopoLabSlicerLib.scene.drawing.surface import surface_of
from TopoLabSlicerLib.scene.nodes import Node

ASIDE_MM, CAPTION_ASIDE_MM, RADIUS_MM = 3.2, 7.0, 0.7
STEP_MM, TANGENT_STEPS = 1.0, 4
VOXEL_COLORS = ("#ff9d00", "#00c8ff")  # what only the mask of version 1 has, and only that of 2


def _add_colored(scene: Node, name: str, in_slices: bool) -> Node:
    model = overlays.add_model(scene, name)
    display = model.GetDisplayNode()
    display.SetVisibility2D(in_slices)
    display.SetActiveScalar("Color", vtk.vtkAssignAttribute.POINT_DATA)
    display.SetScalarRangeFlag(display.UseDirectMapping)
    display.SetScalarVisibility(True)
    return model


READINGS: dict[str, Callable[[Node], Node]] = {
    # The lines are moved aside, so on the CT they would mislead.
    "reading lines": partial(_add_colored, name="Versions 1 and 2", in_slices=False),
    "reading voxels": partial(_add_colored, name="Voxels of one reading", in_slices=True),
    "reading names": partial(
        overlays.add_captions, name="Names in both versions", glyph_scale=0.05, text_scale=3.6
    ),
}


def show_readings(nodes: Mapping[str, Node], case: Case, difference: Difference | None) -> None:
    """One version lies on either side, as seen from outside the heart, each in its classes' colours."""
    centre = (case.graph.points.min(axis=0) + case.graph.points.max(axis=0)) / 2
    lines, voxels, captions = [], [], []
    for side, sign, color, version in zip(
        VERSIONS, (1, -1), VOXEL_COLORS, difference.versions if difference else ()
    ):
        places = []
        for course in sorted(version.courses, key=lambda course: -len(course.points)):
            points = resample(course.points, np.zeros(len(course.points)), STEP_MM)[0]
            aside = sign * _sideways(points, centre)
            known = course.label in case.scheme.names
            tube = overlays.tubes([points + ASIDE_MM * aside], RADIUS_MM)
            lines.append(_colored(tube, case.scheme[course.label or ""].color if known else UNLABELLED_COLOR))
            places.append((points + CAPTION_ASIDE_MM * aside)[len(points) * (2 + sign) // 4])
        if version.voxels is not None:
            voxels.append(_colored(surface_of.__wrapped__(version.voxels), color))
            places.append(version.voxels.points.mean(axis=0))
        captions += [
            Caption(f"{side}: {re.split(r';| on [0-9]', version.text)[0]}", place) for place in places[:1]
        ]
    nodes["reading lines"].SetAndObservePolyData(_joined(lines))
    nodes["reading voxels"].SetAndObservePolyData(_joined(voxels))
    overlays.set_captions(nodes["reading names"], captions)


def _sideways(points: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The same side whichever way the blood flows, since the readers may differ on that too."""
    steps = np.arange(len(points))
    ahead, behind = (points[np.clip(steps + way * TANGENT_STEPS, 0, len(points) - 1)] for way in (1, -1))
    span = points[-1] - points[0]
    return unit(np.cross(ahead - behind, points - centre)) * np.sign(span[np.abs(span).argmax()])


def _colored(mesh: Node, color: str) -> Node:
    colors = np.tile(np.multiply(rgb(color), 255).round().astype(np.uint8), (mesh.GetNumberOfPoints(), 1))
    array = numpy_to_vtk(colors, deep=True)
    array.SetName("Color")
    mesh.GetPointData().SetScalars(array)
    return mesh


def _joined(meshes: list[Node]) -> Node:
    joined = vtk.vtkAppendPolyData()
    for mesh in meshes or [vtk.vtkPolyData()]:
        joined.AddInputData(mesh)
    joined.Update()
    return joined.GetOutput()
