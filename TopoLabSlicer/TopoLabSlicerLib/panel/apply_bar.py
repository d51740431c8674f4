"""Apply, which gives way to the progress of a job, and below it errors and the result's warnings."""

import qt

from TopoLabSlicerLib.panel.controls import Controls
from TopoLabSlicerLib.panel.widgets import ERROR_STYLE, WARNING_STYLE, column, label, row, show_text
from TopoLabSlicerLib.state.corrections import Corrections
from TopoLabSlicerLib.state.workspace import Workspace

HEIGHT = 32


class ApplyBar:
    def __init__(self, workspace: Workspace, controls: Controls) -> None:
        self._workspace = workspace
        self._apply = controls.button("Apply", workspace.apply, "Label the arteries. Corrections are kept.")
        self._apply.setStyleSheet("QPushButton { font-weight: bold; }")
        self._apply.setMinimumHeight(HEIGHT)
        self._stage = label()
        bar = qt.QProgressBar()
        bar.setRange(0, 0)
        bar.setFixedWidth(70)
        self._cancel = controls.button("Cancel", workspace.tasks.cancel, while_busy=True)
        self._progress = row(bar, self._stage, self._cancel, stretch=1)
        self._progress.setMinimumHeight(HEIGHT)
        self._error, self._warnings = label(style=ERROR_STYLE), label(style=WARNING_STYLE)
        self._discard = controls.button(
            "Discard the corrections that no longer apply", Corrections(workspace).discard_lost
        )
        self.widget = column(self._apply, self._progress, self._error, self._warnings, self._discard)

    def refresh(self) -> None:
        tasks, opened, message = self._workspace.tasks, self._workspace.opened, self._workspace.status.message
        self._apply.setVisible(not tasks.busy)
        self._progress.setVisible(tasks.busy)
        self._stage.setText(tasks.stage or "")
        self._cancel.setEnabled(tasks.worker.running)
        show_text(self._error, message.text if message.is_error else "")
        show_text(self._warnings, "\n".join(self._workspace.warnings()))
        self._discard.setVisible(opened is not None and bool(opened.case.unplaced))
