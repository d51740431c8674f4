"""The case on show: its review session, kept in step with the scene's copy of it and with the views."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from slicer.i18n import tr as _

from TopoLabLib.case.case import Case
from TopoLabLib.case.naming import join_path
from TopoLabLib.core.errors import InputError
from TopoLabLib.review.alternatives import likeliest_other
from TopoLabLib.review.session import Session
from TopoLabSlicerLib.scene import views
from TopoLabSlicerLib.scene.clicks import CurveWatcher
from TopoLabSlicerLib.scene.drawing import Drawing
from TopoLabSlicerLib.scene.nodes import Node
from TopoLabSlicerLib.scene.picture import picture_of
from TopoLabSlicerLib.scene.result import Result
from TopoLabSlicerLib.state.selection import Selection


@dataclass(frozen=True)
class Picking:
    """The next click on a curve does not select, but finishes an action."""

    prompt: str
    finish: Callable[[Selection], None]


class OpenCase:
    def __init__(self, result: Result, session: Session, watcher: CurveWatcher, by_scct: bool) -> None:
        self.result = result
        self.session = session
        self.selection: Selection | None = None
        self.picking: Picking | None = None
        self.by_scct = by_scct
        self.drawing = Drawing(result)
        self._scene = result.node.GetScene()
        self._watcher = watcher
        session.subscribe(self._follow_session)
        result.store_case(session.case)
        self.redraw()
        self.drawing.show_legend()

    @property
    def case(self) -> Case:
        return self.session.case

    @property
    def selected(self) -> Selection:
        if self.selection is None:
            raise InputError(_("Click a curve or a row of the table first."))
        return self.selection

    def likeliest_other(self) -> str | None:
        """The class that the selected segment most likely has, if not its own."""
        return likeliest_other(self.case, self.selection.segment) if self.selection else None

    def select(self, selection: Selection | None) -> None:
        self.selection, self.picking = selection, None
        self._highlight()
        if selection is not None:
            views.centre_slices(self._scene, selection.point)

    def click(self, place: Selection) -> None:
        picking, self.picking = self.picking, None
        (picking.finish if picking else self.select)(place)

    def stop_picking(self) -> None:
        self.picking = None

    def show_scct(self, on: bool) -> None:
        self.by_scct = on
        self.redraw()

    def look_from(self, angle: str) -> None:
        views.look_from(self._scene, angle, self._arteries())

    def bring_into_view(self) -> None:
        views.hide_box(self._scene)
        self.look_from("AP cranial")
        views.centre_slices(self._scene, self.case.tree.segments[self.case.tree.attached[0]].points[0])

    def turn_to_selection(self) -> None:
        views.turn_to(self._scene, self.selected.point, self._arteries())

    def add_reformat_curve(self) -> Node:
        selection = self.selected
        points, radii = join_path(self.case.tree, selection.from_ostium)
        name = f"{selection.vessel.unique_name} from the ostium"
        return self.drawing.draw_reformat_curve(name, points, radii, self.case.color(selection.segment))

    def redraw(self) -> None:
        self._watcher.stop()
        self.drawing.draw(picture_of(self.case, self.by_scct))
        self._watcher.watch(self.drawing)
        self._highlight()

    def close(self) -> None:
        """The curves stay in the scene."""
        self._watcher.stop()

    def _follow_session(self) -> None:
        self.result.store_case(self.case)
        self.selection = self.selection and self.selection.carried_to(self.case)
        self.redraw()

    def _highlight(self) -> None:
        if (selection := self.selection) is None:
            self.drawing.highlight()
        else:
            self.drawing.highlight(selection.vessel.segments, selection.segment, selection.point)

    def _arteries(self) -> np.ndarray:
        return np.concatenate([segment.points for segment in self.case.tree.segments])
