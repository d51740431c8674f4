"""The whole panel: its sections from top to bottom."""

import qt

from TopoLabSlicerLib.folder_work import FolderWork
from TopoLabSlicerLib.panel.apply_bar import ApplyBar
from TopoLabSlicerLib.panel.controls import Controls
from TopoLabSlicerLib.panel.correct_section import CorrectSection
from TopoLabSlicerLib.panel.export_section import ExportSection
from TopoLabSlicerLib.panel.folder_section import FolderSection
from TopoLabSlicerLib.panel.input_section import AdvancedSection, InputSection
from TopoLabSlicerLib.panel.vessel_section import VesselSection
from TopoLabSlicerLib.panel.widgets import label, show_text
from TopoLabSlicerLib.workspace import Workspace


class ModulePanel:
    def __init__(self, workspace: Workspace) -> None:
        self.widget = qt.QWidget()
        self._workspace = workspace
        self._controls = controls = Controls(workspace.status, self.widget)
        self.folder_work = work = FolderWork(workspace)
        inputs = InputSection(workspace, controls)
        folder = FolderSection(workspace, work, controls, on_opened=lambda: inputs.set_open(False))
        apply = ApplyBar(workspace, controls)
        vessels, correct = VesselSection(workspace, controls), CorrectSection(workspace, controls)
        export, advanced = ExportSection(workspace, work, controls), AdvancedSection(workspace, controls)
        self._parts = (folder, inputs, apply, vessels, correct, export, advanced)
        self._message = label()

        layout = qt.QVBoxLayout(self.widget)
        layout.setContentsMargins(0, 0, 0, 0)
        for part in self._parts:
            layout.addWidget(part.widget)
            if part is correct:
                layout.addWidget(self._message)
        layout.addStretch(1)
        workspace.status.changed = self.refresh
        workspace.follow_scene()

    def refresh(self) -> None:
        status = self._workspace.status
        with self._controls.muted():
            for part in self._parts:
                part.refresh()
        show_text(self._message, "" if status.is_error else status.message)
