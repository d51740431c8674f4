"""Choosing the folders, and the worklist."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import qt

from TopoLabLib.workflow.worklist import Entry
from TopoLabSlicerLib.panel.controls import Controls, typed_path
from TopoLabSlicerLib.panel.widgets import Section, Table, Widget, column, form, label, row
from TopoLabSlicerLib.project.folder_work import FolderWork
from TopoLabSlicerLib.settings import Setting
from TopoLabSlicerLib.state.workspace import Workspace

FOLDERS = {
    Setting.MASKS_FOLDER: ("Masks", "A folder of masks"),
    Setting.IMAGES_FOLDER: ("CT images", "Optional"),
    Setting.RESULTS_FOLDER: ("Results", "Where each case is saved"),
}
STATUS_COLORS = {"new": "#bbbbbb", "in progress": "#ffb000", "done": "#009e73", "skipped": "#606060"}


class FolderSection(Section):
    def __init__(
        self, workspace: Workspace, work: FolderWork, controls: Controls, on_opened: Callable[[], None]
    ) -> None:
        self._workspace, self._work, self._on_opened = workspace, work, on_opened
        self._choosing = True
        self._fields: dict[Setting, Widget] = {}
        rows = {}
        for setting, (title, hint) in FOLDERS.items():
            self._fields[setting], rows[title] = controls.path_field(
                hint, partial(controls.ask_folder, title)
            )
        rows["Artery values"] = self._fields[Setting.ARTERY_VALUES] = qt.QLineEdit()
        rows["Artery values"].setPlaceholderText("If masks hold more: values or names, with commas")
        for setting, field in self._fields.items():
            field.setText(setting.read())
        self._chooser = column(form(rows), controls.button("Open folder", self._open))

        self._counts = label()
        self._table = Table(["Case", "Status", "Note"], visible_rows=4)
        controls.connect(self._table.widget.cellClicked, self._choose_row)
        self._note = qt.QLineEdit()
        self._note.setPlaceholderText("Why skip?")
        self._done = controls.button("Done, next", work.finish, "Accept all labels of this case")
        self._list = column(
            row(
                self._counts,
                controls.button("Label all", work.label_all, "Label every case that has no result yet"),
                controls.button("Folders…", self._toggle_chooser, "Open another folder"),
                stretch=0,
            ),
            self._table.widget,
            row(
                controls.button("Previous", partial(work.step, -1)),
                controls.button("Next", partial(work.step, 1)),
                self._note,
                controls.button("Skip", self._skip, "Set this case aside, with the note"),
                self._done,
                stretch=2,
            ),
        )
        super().__init__("Folder of cases", self._chooser, self._list, is_open=False)

    def refresh(self) -> None:
        work, entries = self._work, list(self._work.states)
        self.widget.setEnabled(not self._workspace.tasks.busy)
        self._chooser.setVisible(self._choosing)
        self._list.setVisible(work.worklist is not None)
        rows = [self._row(entry) for entry in entries]
        statuses = [status for _, status, _ in rows]
        selected = entries.index(work.entry) if work.entry in entries else None
        self._table.show(rows, [STATUS_COLORS[status] for status in statuses], selected)
        counts = Counter(statuses)
        self._counts.setText(", ".join(f"{counts[name]} {name}" for name in STATUS_COLORS if counts[name]))
        self._done.setEnabled(work.case_folder is not None and self._workspace.opened is not None)

    def _row(self, entry: Entry) -> list[str]:
        state = self._work.state_of(entry)
        note = state.review.note or self._work.problems.get(entry) or state.problem
        return [entry.name, state.review.status, note]

    def _open(self) -> None:
        typed = {setting: typed_path(field) for setting, field in self._fields.items()}
        for setting, text in typed.items():
            setting.save(text)
        masks, images, results, values = typed.values()
        self._work.segments = tuple(value.strip() for value in values.split(",") if value.strip())
        self._work.open_folder(masks, images, results)
        self._choosing = False
        self._on_opened()

    def _toggle_chooser(self) -> None:
        self._choosing = not self._choosing

    def _choose_row(self) -> None:
        if (index := self._table.selected) is not None:
            self._work.go_to(list(self._work.states)[index])

    def _skip(self) -> None:
        note = self._note.property("text").strip()
        self._note.clear()
        self._note.clearFocus()
        self._work.skip(note)
