"""Exporting the open case."""

from pathlib import Path

from TopoLabSlicerLib.panel.controls import Controls
from TopoLabSlicerLib.panel.widgets import Choice, Section, form, row
from TopoLabSlicerLib.project import exports
from TopoLabSlicerLib.project.folder_work import FolderWork
from TopoLabSlicerLib.settings import Setting
from TopoLabSlicerLib.state.workspace import Workspace

GROUPINGS = {"class": "By class", "vessel": "By vessel", "scct": "By SCCT segment"}


class ExportSection(Section):
    def __init__(self, workspace: Workspace, work: FolderWork, controls: Controls) -> None:
        self._workspace, self._work, self._controls = workspace, work, controls
        self._grouping = Choice(GROUPINGS)
        to_files = controls.button(
            "Export files", self._export_files, "The tree, curves, a table of vessels and the labelled mask"
        )
        to_scene = controls.button("As segmentation", self._export_node, "Add the labelled mask to the scene")
        self._this_case = row(to_files, to_scene)
        self._all = controls.button(
            "Export all done", lambda: work.export_all_done(self._by), "Every case of the folder that is done"
        )
        buttons = row(self._this_case, self._all, stretch=0)
        super().__init__("Export", form({"Labelled mask": self._grouping.widget}), buttons, is_open=False)

    def refresh(self) -> None:
        has_case, has_folder = self._workspace.opened is not None, self._work.worklist is not None
        self.widget.setVisible(has_case or has_folder)
        self.widget.setEnabled(not self._workspace.tasks.busy)
        self._this_case.setEnabled(has_case)
        self._all.setVisible(has_folder)

    @property
    def _by(self) -> str:
        return self._grouping.value

    def _export_files(self) -> None:
        opened, folder = self._workspace.current, self._work.case_folder
        if folder is not None:
            exports.export_to_own_folder(opened, folder, self._by)
        elif parent := self._controls.ask_folder("Export into", Setting.EXPORT_FOLDER.read()):
            Setting.EXPORT_FOLDER.save(parent)
            folder = exports.export_into(opened, Path(parent), self._by)
        if folder is not None:
            self._workspace.status.tell(f"Exported to {folder}.")

    def _export_node(self) -> None:
        node = exports.export_segmentation(self._workspace.current, self._by)
        self._workspace.status.tell(f'Added the segmentation "{node.GetName()}".')
