"""Turns the straightened vessel about its axis, and switches between its views and the user's own layout."""

import qt
from slicer.i18n import tr as _

from TopoLabSlicerLib.panel.controls import Controls
from TopoLabSlicerLib.panel.widgets import caption, row
from TopoLabSlicerLib.state.workspace import Workspace

STEP_DEGREES = 5


class VesselViewsRow:
    def __init__(self, workspace: Workspace, controls: Controls) -> None:
        self._viewer = workspace.viewer
        self._slider = qt.QSlider(qt.Qt.Horizontal)
        self._slider.setRange(-180 // STEP_DEGREES, 180 // STEP_DEGREES)
        self._slider.setToolTip(_("Turn the straightened vessel about its axis"))
        controls.connect(self._slider.valueChanged, self._turn, while_busy=True)
        self._captions = {True: _("My layout"), False: _("Vessel views")}
        tip = _("Switch between your own layout and the straightened vessel with its cross-section")
        self._switch = controls.button(
            max(self._captions.values(), key=len), self._toggle, tip, while_busy=True
        )
        self._workspace = workspace
        self.widget = row(caption(_("Turn")), self._slider, self._switch, stretch=1)

    def refresh(self) -> None:
        selected = self._workspace.current.selection is not None
        self._slider.setEnabled(self._viewer.is_shown and selected)
        self._slider.setValue(round(self._viewer.turn / STEP_DEGREES))
        self._switch.setText(self._captions[self._viewer.is_shown])
        self._switch.setEnabled(self._viewer.is_shown or selected)

    def _turn(self) -> None:
        self._viewer.turn = STEP_DEGREES * self._slider.property("value")

    def _toggle(self) -> None:
        self._viewer.wanted = not self._viewer.is_shown
