"""In a worklist: which case is open, the way to its neighbours, and how to leave it."""

from functools import partial

from slicer.i18n import tr as _

from TopoLabSlicerLib.panel.controls import Controls
from TopoLabSlicerLib.panel.widgets import bold, column, label, row, text_field
from TopoLabSlicerLib.project.folder_work import FolderWork
from TopoLabSlicerLib.state.wording import status_title
from TopoLabSlicerLib.state.workspace import Workspace


class CaseBar:
    def __init__(self, workspace: Workspace, work: FolderWork, controls: Controls) -> None:
        self._workspace, self._work = workspace, work
        self._title = bold(label())
        self._note = text_field(_("Note"))
        self._done = controls.keyed_button(
            "D", _("Done, next"), work.finish, _("Accept all labels of this case")
        )
        self.widget = column(
            row(
                self._title,
                controls.button(_("Previous"), partial(work.step, -1)),
                controls.button(_("Next"), partial(work.step, 1)),
                stretch=0,
            ),
            row(
                self._note,
                controls.button(_("Skip"), self._skip, _("Set this case aside, with the note")),
                self._done,
                stretch=0,
            ),
        )

    def refresh(self) -> None:
        work = self._work
        self.widget.setVisible(work.entry is not None)
        self.widget.setEnabled(not self._workspace.tasks.busy)
        if work.entry is not None:
            self._title.setText(
                f"{work.entry.name} · {status_title(work.state_of(work.entry).review.status)}"
            )
        self._done.setEnabled(work.case_folder is not None and self._workspace.opened is not None)

    def _skip(self) -> None:
        note = self._note.property("text").strip()
        self._note.clear()
        self._note.clearFocus()
        self._work.skip(note)
