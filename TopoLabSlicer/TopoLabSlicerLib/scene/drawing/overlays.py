"""What is drawn beside the curves: captions, bridges, stents and other lesions."""

from collections.abc import Sequence
from itertools import product

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import numpy_to_vtk

from TopoLabLib.core.scheme import rgb
from TopoLabLib.outputs.reformat import PIXEL_MM, Course
from TopoLabSlicerLib.scene.drawing.picture import Caption
from TopoLabSlicerLib.scene.nodes import Node, add_markups, line_mesh, modifying, to_ras

WHITE = "#ffffff"
OPACITY = 0.9
DASH_MM, DASH_RADIUS_MM = 0.8, 0.3
STENT_RADIUS_MM, STRUT_RADIUS_MM, STENT_CELL_MM, STENT_WIRES = 3.8, 0.22, 4.5, 4
LESION_RADIUS_MM, LESION_OPACITY = 3.2, 0.6


def add_captions(scene: Node, name: str, glyph_scale: float, text_scale: float, color: str = WHITE) -> Node:
    node = slicer.vtkMRMLMarkupsFiducialNode()
    node.SetName(name)
    add_markups(scene, node).CreateDefaultDisplayNodes()
    node.SetLocked(True)
    display = node.GetDisplayNode()
    with modifying(display):
        display.SetSelectedColor(*rgb(color))
        display.SetUseGlyphScale(True)
        display.SetGlyphScale(glyph_scale)
        display.SetTextScale(text_scale)
        display.SetVisibility2D(False)
        display.SetOpacity(OPACITY)
        # A point on the centreline lies inside the curve, which would hide its text.
        display.SetOccludedVisibility(True)
        display.SetOccludedOpacity(1)
    return node


def set_captions(node: Node, captions: Sequence[Caption]) -> None:
    with modifying(node):
        node.RemoveAllControlPoints()
        for caption in captions:
            index = node.AddControlPoint(vtk.vtkVector3d(*to_ras(caption.point)))
            node.SetNthControlPointLabel(index, caption.text)


def add_model(scene: Node, name: str) -> Node:
    node = scene.AddNewNodeByClass("vtkMRMLModelNode", name)
    node.SetAndObservePolyData(vtk.vtkPolyData())
    node.CreateDefaultDisplayNodes()
    node.SetSelectable(False)
    node.GetDisplayNode().SetColor(*rgb(WHITE))
    node.GetDisplayNode().SetAmbient(0.5)
    node.GetDisplayNode().SetOpacity(OPACITY)
    node.GetDisplayNode().SetVisibility2D(True)
    return node


def set_bridges(node: Node, bridges: Sequence[np.ndarray]) -> None:
    """A thin dashed line between the two ends of each gap."""
    dashes: list[np.ndarray] = []
    for start, end in bridges:
        count = max(1, round(np.linalg.norm(end - start) / (2 * DASH_MM)))
        dashes += list(np.linspace(start, end, 4 * count + 1)[1::2].reshape(count, 2, 3))
    node.SetAndObservePolyData(tubes(dashes, DASH_RADIUS_MM))


def set_stents(node: Node, stents: Sequence[np.ndarray]) -> None:
    """A wire mesh round each. It is a sign, and wider than any curve whatever the vessel's size."""
    wires = []
    for points in stents:
        course = Course.through(points)
        up, right = course.axes(0)
        along = PIXEL_MM * np.arange(len(up))[:, None]
        for wire, hand in product(range(STENT_WIRES), (1, -1)):
            angle = 2 * np.pi * (wire + hand * along / STENT_CELL_MM) / STENT_WIRES
            wires.append(course.points + STENT_RADIUS_MM * (np.cos(angle) * up + np.sin(angle) * right))
    node.SetAndObservePolyData(tubes(wires, STRUT_RADIUS_MM))
    node.GetDisplayNode().SetVisibility2D(False)  # on the CT it would pass for the stent itself


def set_lesions(node: Node, lesions: Sequence[tuple[np.ndarray, str]]) -> None:
    """A translucent sleeve round each, in its colour."""
    joined = vtk.vtkAppendPolyData()
    joined.AddInputData(vtk.vtkPolyData())
    for points, color in lesions:
        sleeve = tubes([points], LESION_RADIUS_MM, sides=16)
        colors = np.tile(np.frombuffer(bytes.fromhex(color[1:]), np.uint8), (sleeve.GetNumberOfPoints(), 1))
        sleeve.GetPointData().SetScalars(numpy_to_vtk(colors, deep=True))
        sleeve.GetPointData().GetScalars().SetName("Color")
        joined.AddInputData(sleeve)
    joined.Update()
    node.SetAndObservePolyData(joined.GetOutput())
    with modifying(display := node.GetDisplayNode()):
        display.SetActiveScalar("Color", vtk.vtkAssignAttribute.POINT_DATA)
        display.SetScalarRangeFlag(display.UseDirectMapping)
        display.SetScalarVisibility(True)
        display.SetOpacity(LESION_OPACITY)
        display.SetVisibility2D(False)


def tubes(lines: Sequence[np.ndarray], radius: float, sides: int = 6) -> Node:
    tube = vtk.vtkTubeFilter()
    tube.SetInputData(line_mesh([to_ras(line) for line in lines]))
    tube.SetRadius(radius)
    tube.SetNumberOfSides(sides)
    tube.CappingOn()
    tube.Update()
    return tube.GetOutput()
