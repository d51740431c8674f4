"""Listens to Slicer's own views: a click selects, and the legend makes room for the vessels."""

from typing import TYPE_CHECKING

import numpy as np

from TopoLabSlicerLib import app
from TopoLabSlicerLib.scene.clicks import Click, ClickWatcher
from TopoLabSlicerLib.scene.legend import LegendKeeper
from TopoLabSlicerLib.scene.nodes import Node
from TopoLabSlicerLib.scene.views import is_anatomical
from TopoLabSlicerLib.state.steps import Step

if TYPE_CHECKING:
    from TopoLabSlicerLib.state.workspace import Workspace


class ViewWatcher:
    def __init__(self, workspace: "Workspace") -> None:
        self._workspace = workspace
        self._legend = LegendKeeper(self._legend_and_centreline)
        self._clicks = ClickWatcher(self._on_click)

    def follow_layout(self) -> None:
        """In another module a click is that module's, such as a stroke in Segment Editor."""
        views = app.views()
        self._legend.watch(views)
        self._clicks.watch(view for view in views if self._workspace.is_entered and is_anatomical(view[0]))

    def stop(self) -> None:
        self._legend.watch([])
        self._clicks.watch([])

    def _legend_and_centreline(self) -> tuple[Node, np.ndarray] | None:
        opened = self._workspace.opened
        model = opened and opened.result.node.GetNodeReference("legend")
        return (model, opened.centreline) if opened and model else None

    def _on_click(self, click: Click) -> None:
        workspace, opened = self._workspace, self._workspace.opened
        if opened is not None and (place := opened.place_at(click)) is not None:
            with workspace.status.reporting():
                workspace.status.tell("")
                workspace.step = Step.REVIEW
                (opened.select if workspace.tasks.busy else opened.click)(place)
