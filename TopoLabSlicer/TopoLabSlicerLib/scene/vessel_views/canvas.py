"""A slice view that shows one flat image of ours, with lines and words on it."""

from collections.abc import Iterator, Sequence

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import numpy_to_vtk

from TopoLabLib.core.scheme import rgb
from TopoLabLib.outputs.reformat import PIXEL_MM
from TopoLabSlicerLib.scene.nodes import (
    Node,
    add_markups,
    line_mesh,
    modifying,
    nodes_of_class,
    references,
    remove_markups,
    remove_node,
)
from TopoLabSlicerLib.scene.vessel_views.chart import Marks

# Slicer draws every segmentation and curve in every slice view, so the images lie far above the patient.
FAR_MM = 10_000.0
ON_PLANE_MM = 0.1
LINE_PIXELS, TEXT_SCALE = 2, 2.6
MAX_COLORS = 256


class Canvas:
    """Its nodes are hidden from Slicer's lists, and left out of a saved scene."""

    def __init__(self, view: Node, name: str, level: int) -> None:
        self.view, self._name, self._z = view, name, FAR_MM * level
        self._scene = scene = view.GetScene()
        self._layers = scene.GetSingletonNode(view.GetLayoutName(), "vtkMRMLSliceCompositeNode")
        self._layers.SetDoPropagateVolumeSelection(False)
        for node in (view, self._layers):
            node.SetSaveWithScene(False)
        self._nodes: list[Node] = []
        self._colors: list[str] = []
        self._frame: tuple[Sequence[float], Sequence[float]] | None = None
        self._palette = self._add_palette()
        self.volume = self._add("vtkMRMLScalarVolumeNode", "vtkMRMLScalarVolumeDisplayNode")
        self.volume.SetSpacing(PIXEL_MM, PIXEL_MM, 1)
        self.volume.GetDisplayNode().SetAutoWindowLevel(False)
        self.volume.GetDisplayNode().SetAndObserveColorNodeID("vtkMRMLColorTableNodeGrey")
        self.lines, self.moving_lines = self._add_lines(), self._add_lines()
        self.texts = self._add_texts()

    @property
    def size(self) -> tuple[int, int]:
        return tuple(self.view.GetDimensions()[:2])

    def frame(self, centre: Sequence[float], field_of_view: Sequence[float]) -> None:
        self._frame = centre, field_of_view
        with modifying(self.view):
            self.view.GetSliceToRAS().Identity()
            for axis, place in enumerate((*centre, self._z)):
                self.view.GetSliceToRAS().SetElement(axis, 3, place)
            self.view.SetXYZOrigin(0, 0, 0)
            self.view.SetFieldOfView(*field_of_view, 1)
            self.view.UpdateMatrices()

    @property
    def has_strayed(self) -> bool:
        """Slicer's keys and buttons can take a slice view off our image, which is one pixel thick."""
        matrix = slicer.util.arrayFromVTKMatrix(self.view.GetSliceToRAS())
        on_plane = np.allclose(matrix[:3, :3], np.eye(3)) and abs(matrix[2, 3] - self._z) < ON_PLANE_MM
        return self._frame is not None and not on_plane

    def hold(self) -> None:
        """Stay on the image, and keep what the user has drawn on it out of the other views and the file."""
        if self._frame is not None and self.has_strayed:
            self.frame(*self._frame)
        for node, here in self._users_markups():
            if not here.all():  # a list that has points in the patient too
                _remove_points(node, here)
                continue
            node.SetSaveWithScene(False)
            for display in references(node, "display"):
                display.SetSaveWithScene(False)
                display.SetDisplayableOnlyInView(self.view.GetID())

    def position(self, pixel: Sequence[int]) -> tuple[float, float]:
        return tuple(self.view.GetXYToRAS().MultiplyPoint((*pixel, 0, 1))[:2])

    def show_image(self, pixels: np.ndarray, corner: Sequence[float]) -> None:
        """`corner` is where the first pixel lies. Rows run upwards."""
        self._remove_users_markups()
        with modifying(self.volume):
            self.volume.SetOrigin(*corner, self._z)
            slicer.util.updateVolumeFromArray(self.volume, pixels[None])
        self._layers.SetBackgroundVolumeID(self.volume.GetID())
        self._layers.SetForegroundVolumeID(None)
        self._layers.SetLabelVolumeID(None)

    def show_marks(self, marks: Marks) -> None:
        self._set_lines(self.lines, marks)
        places = slicer.util.arrayFromMarkupsControlPoints(self.texts)[:, :2].tolist()
        if places == [[x, y] for _, x, y in marks.texts]:  # at each step, and much quicker
            for index, (text, *_) in enumerate(marks.texts):
                self.texts.SetNthControlPointLabel(index, text)
            return
        with modifying(self.texts):
            self.texts.RemoveAllControlPoints()
            for text, x, y in marks.texts:
                self.texts.AddControlPoint(x, y, self._z, text)

    def show_cursor(self, marks: Marks) -> None:
        self._set_lines(self.moving_lines, marks)

    def clear(self) -> None:
        self._remove_users_markups()
        self._layers.SetBackgroundVolumeID(None)
        self.show_marks(Marks())
        self.show_cursor(Marks())

    def remove(self) -> None:
        self.clear()
        for node in reversed(self._nodes):
            remove_node(node)

    def _users_markups(self) -> Iterator[tuple[Node, np.ndarray]]:
        """Those with points on this image, such as a ruler, and which of their points these are."""
        for node in nodes_of_class(self._scene, "vtkMRMLMarkupsNode"):
            if node.GetLocked() or not node.GetNumberOfDefinedControlPoints():  # ours are locked
                continue
            heights = slicer.util.arrayFromMarkupsControlPoints(node, world=True)[:, 2]
            here = np.abs(heights - self._z) < FAR_MM / 2
            placed = np.equal(
                [*map(node.GetNthControlPointPositionStatus, range(len(here)))], node.PositionDefined
            )
            if (here & placed).any():
                yield node, np.where(placed, here, here[placed].all())

    def _remove_users_markups(self) -> None:
        """They measured the image that goes."""
        self.hold()
        for node, _here in self._users_markups():
            remove_markups(node)

    def _add(self, node_class: str, display_class: str) -> Node:
        display = self._add_hidden(display_class)
        display.AddViewNodeID(self.view.GetID())
        node = self._add_hidden(node_class)
        node.SetAndObserveDisplayNodeID(display.GetID())
        return node

    def _add_hidden(self, node_class: str) -> Node:
        node = getattr(slicer, node_class)()
        node.SetName(self._name)
        node.SetHideFromEditors(True)
        node.SetSaveWithScene(False)
        node.SetSelectable(False)
        self._nodes.append(node)
        if node.IsA("vtkMRMLMarkupsNode"):
            return add_markups(self._scene, node)
        self._scene.AddNode(node)
        return node

    def _add_palette(self) -> Node:
        table = self._add_hidden("vtkMRMLColorTableNode")
        table.SetTypeToUser()
        table.SetNumberOfColors(MAX_COLORS)
        table.GetLookupTable().SetTableRange(0, MAX_COLORS - 1)
        return table

    def _add_lines(self) -> Node:
        node = self._add("vtkMRMLModelNode", "vtkMRMLModelDisplayNode")
        self._set_lines(node, Marks())
        display = node.GetDisplayNode()
        with modifying(display):
            display.SetVisibility2D(True)
            display.SetSliceDisplayModeToProjection()
            display.SetSliceIntersectionThickness(LINE_PIXELS)
            display.SetAndObserveColorNodeID(self._palette.GetID())
            display.SetActiveScalar("Color", vtk.vtkAssignAttribute.POINT_DATA)
            display.SetScalarRangeFlag(display.UseColorNodeScalarRange)
            display.SetScalarVisibility(True)
        return node

    def _color_index(self, color: str) -> int:
        if color not in self._colors:
            self._palette.SetColor(len(self._colors), color, *rgb(color), 1)
            self._colors.append(color)
        return self._colors.index(color)

    def _add_texts(self) -> Node:
        node = self._add("vtkMRMLMarkupsFiducialNode", "vtkMRMLMarkupsFiducialDisplayNode")
        node.SetLocked(True)
        display = node.GetDisplayNode()
        with modifying(display):
            display.SetSelectedColor(1, 1, 1)
            display.SetGlyphScale(0)
            display.SetTextScale(TEXT_SCALE)
            display.GetTextProperty().SetBold(False)
        return node

    def _set_lines(self, model: Node, marks: Marks) -> None:
        mesh = line_mesh([np.insert(line, 2, self._z, axis=1) for line, _ in marks.lines])
        colors = np.array([self._color_index(color) for _, color in marks.lines], np.uint16)
        scalars = numpy_to_vtk(colors.repeat([len(line) for line, _ in marks.lines]), deep=True)
        scalars.SetName("Color")
        mesh.GetPointData().SetScalars(scalars)
        model.SetAndObservePolyData(mesh)


def _remove_points(node: Node, chosen: np.ndarray) -> None:
    for index in np.flatnonzero(chosen)[::-1].tolist():
        node.RemoveNthControlPoint(index)
