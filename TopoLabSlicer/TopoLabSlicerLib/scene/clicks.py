"""Hears clicks on the curves of a drawing, and changes to them that did not come from the tree."""

from collections.abc import Callable
from typing import Any

import slicer
import vtk

from TopoLabSlicerLib.scene.drawing import Drawing
from TopoLabSlicerLib.scene.nodes import Node


class CurveWatcher(slicer.util.VTKObservationMixin):
    """`clicked` gets a segment and the index of a point of it."""

    def __init__(self, clicked: Callable[[int, int], None], bent: Callable[[], None]) -> None:
        super().__init__()
        self._clicked, self._bent = clicked, bent
        self._starts: dict[Node, tuple[int, int]] = {}

    def watch(self, drawing: Drawing) -> None:
        for stroke, curve in zip(drawing.strokes, drawing.curves):
            display = curve.GetDisplayNode()
            self._starts[display] = stroke.segment, stroke.first
            self.addObserver(display, display.JumpToPointEvent, self._on_click)
            # Ctrl+click inserts a point even where their number is fixed.
            for event in (curve.PointAddedEvent, curve.PointRemovedEvent, curve.PointModifiedEvent):
                self.addObserver(curve, event, self._on_bent)

    def stop(self) -> None:
        self.removeObservers()
        self._starts.clear()

    @vtk.calldata_type(vtk.VTK_OBJECT)
    def _on_click(self, display: Node, _event: str, click: Any) -> None:
        segment, first = self._starts[display]
        self._clicked(segment, first + max(click.GetComponentIndex(), 0))

    def _on_bent(self, _curve: Node, _event: str) -> None:
        self._bent()
