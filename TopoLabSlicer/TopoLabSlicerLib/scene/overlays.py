"""What is drawn beside the curves: captions, bridges and the legend."""

from collections.abc import Sequence

import numpy as np
import slicer
import vtk

from TopoLabLib.outputs.markups import rgb
from TopoLabSlicerLib.scene.nodes import Node, modifying, to_ras
from TopoLabSlicerLib.scene.picture import Caption

WHITE = "#ffffff"
OPACITY = 0.9
RING_STEP_MM, RING_RADIUS_MM, RING_WIDTH_MM = 1.2, 2.0, 0.4
LEGEND_ROW_HEIGHT, LEGEND_BAR_WIDTH, LEGEND_LETTER_WIDTH = 0.036, 0.05, 0.0075  # as shares of the view


def add_captions(scene: Node, name: str, glyph_scale: float, text_scale: float, color: str = WHITE) -> Node:
    node = scene.AddNewNodeByClass("vtkMRMLMarkupsFiducialNode", name)
    node.CreateDefaultDisplayNodes()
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
    """White rings round the curve between the two ends of each bridge, so that it looks dashed."""
    points, lines = vtk.vtkPoints(), vtk.vtkCellArray()
    for start, end in map(to_ras, bridges):
        length = max(float(np.linalg.norm(end - start)), RING_WIDTH_MM)
        half = (end - start) / length * RING_WIDTH_MM / 2
        for centre in np.linspace(start, end, int(length / RING_STEP_MM) + 2):
            lines.InsertNextCell(2, [points.InsertNextPoint(*(centre + side * half)) for side in (-1, 1)])
    dashes = vtk.vtkPolyData()
    dashes.SetPoints(points)
    dashes.SetLines(lines)
    rings = vtk.vtkTubeFilter()
    rings.SetInputData(dashes)
    rings.SetRadius(RING_RADIUS_MM)
    rings.SetNumberOfSides(12)
    rings.CappingOn()
    rings.Update()
    node.SetAndObservePolyData(rings.GetOutput())


def add_color_table(scene: Node, name: str) -> Node:
    table = scene.AddNewNodeByClass("vtkMRMLColorTableNode", name)
    table.SetTypeToUser()
    return table


def set_legend(model: Node, table: Node, entries: dict[str, str]) -> None:
    """Slicer shows a legend for the colour table of a model, so an empty model carries ours."""
    with modifying(table):
        table.SetTypeToUser()
        table.SetNumberOfColors(len(entries))
        for row, (name, color) in enumerate(reversed(entries.items())):  # it is drawn from the bottom up
            table.SetColor(row, name, *rgb(color), 1)
        table.GetLookupTable().SetTableRange(0, len(entries) - 1)
    display = model.GetDisplayNode()
    display.SetAndObserveColorNodeID(table.GetID())
    display.SetScalarRangeFlag(display.UseColorNodeScalarRange)
    legend = slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(model)
    with modifying(legend):
        legend.SetTitleText("")
        legend.SetUseColorNamesForLabels(True)
        legend.SetVisibility2D(False)
        width = LEGEND_BAR_WIDTH + LEGEND_LETTER_WIDTH * max(map(len, entries))  # the text is scaled to fit
        legend.SetSize(min(width, 0.4), min(LEGEND_ROW_HEIGHT * len(entries), 0.9))
        legend.SetPosition(0.99, 0.5)
        legend.GetLabelTextProperty().SetFontFamilyToArial()


def show_legend(model: Node, visible: bool) -> None:
    slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(model).SetVisibility(visible)
