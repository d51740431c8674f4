"""The reader's name, in each step that asks for it."""

import qt
from slicer.i18n import tr as _

from TopoLabSlicerLib.panel.controls import Controls
from TopoLabSlicerLib.state.workspace import Workspace


class ReaderField:
    def __init__(self, workspace: Workspace, controls: Controls) -> None:
        self._workspace = workspace
        self.widget = qt.QLineEdit(workspace.reader)
        self.widget.setToolTip(_("Your name or initials, recorded with each correction"))
        controls.connect(self.widget.textChanged, lambda: workspace.set_reader(self.widget.property("text")))

    def refresh(self) -> None:
        if not self.widget.hasFocus():
            self.widget.setText(self._workspace.reader)
