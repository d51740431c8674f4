"""The legend in the 3D view, which gives way to the vessels."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import slicer
import vtk

from TopoLabLib.core.scheme import rgb
from TopoLabSlicerLib.scene.drawing.projection import project
from TopoLabSlicerLib.scene.nodes import Node, modifying, to_ras

ROW_PIXELS, BAR_PIXELS, LETTER_PIXELS = 18, 26, 6.5
CLEARANCE = 0.03  # round a centreline, for its curve and its name, as a share of the view's diagonal
CORNERS = ((0.99, 0.99), (0.99, 0.01), (0.01, 0.99), (0.01, 0.01))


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
        legend.GetLabelTextProperty().SetFontFamilyToArial()


def show_legend(model: Node, visible: bool) -> None:
    slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(model).SetVisibility(visible)


def give_way(model: Node, renderers: Sequence[Any], points: np.ndarray) -> None:
    """Stay in a corner that none of these LPS points lies in, or else in none."""
    legend = slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(model)
    table = model.GetDisplayNode().GetColorNode()
    names = [table.GetColorName(row) for row in range(table.GetNumberOfColors())]
    rows = len(names) + 1  # Slicer leaves half a row free at each end
    pixels = np.array([BAR_PIXELS + LETTER_PIXELS * max(map(len, names)), ROW_PIXELS * rows])
    size = np.minimum(pixels / np.maximum(renderers[0].GetSize(), 1), 0.9)

    def is_free(corner: tuple[float, float]) -> bool:
        centre = corner * (1 - size) + size / 2
        return not any((abs(seen - centre) < size / 2 + rim).all(axis=1).any() for seen, rim in projected)

    projected = [_project(renderer, points) for renderer in renderers]
    corner = next(filter(is_free, sorted(CORNERS, key=lambda corner: corner != legend.GetPosition())), None)
    with modifying(legend):
        legend.SetVisibility3D(corner is not None)
        legend.SetSize(*size)
        legend.SetPosition(*corner or legend.GetPosition())


class LegendKeeper(slicer.util.VTKObservationMixin):
    """Looks before each frame, since the camera, the view's size and the case may all have changed."""

    def __init__(self, shown: Callable[[], tuple[Node, np.ndarray] | None]) -> None:
        super().__init__()
        self._shown = shown
        self._renderers: list[Any] = []

    def watch(self, views: Sequence[tuple[Node, Any]]) -> None:
        """Each view's node and interactor, in place of those before."""
        self.removeObservers()
        self._renderers = [
            interactor.GetRenderWindow().GetRenderers().GetFirstRenderer()
            for view, interactor in views
            if view.IsA("vtkMRMLViewNode") and view.IsMappedInLayout()
        ]
        for renderer in self._renderers:
            self.addObserver(renderer, vtk.vtkCommand.StartEvent, self._on_render)

    def _on_render(self, _renderer: Any, _event: str) -> None:
        if (shown := self._shown()) is not None:
            give_way(shown[0], self._renderers, shown[1])


def _project(renderer: Any, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points, and the clearance round them, as shares of the view's width and height."""
    size = np.maximum(renderer.GetSize(), 1)
    places, depths = project(renderer, to_ras(points))
    return places[depths > 0], CLEARANCE * np.linalg.norm(size) / size
