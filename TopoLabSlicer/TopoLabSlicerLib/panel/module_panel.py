"""The whole panel: its sections from top to bottom."""

import qt

from TopoLabSlicerLib.panel.apply_bar import ApplyBar
from TopoLabSlicerLib.panel.controls import Controls
from TopoLabSlicerLib.panel.correct_section import CorrectSection
from TopoLabSlicerLib.panel.export_section import ExportSection
from TopoLabSlicerLib.panel.folder_section import FolderSection
from TopoLabSlicerLib.panel.input_section import AdvancedSection, InputSection
from TopoLabSlicerLib.panel.vessel_section import VesselSection
from TopoLabSlicerLib.panel.widgets import label, show_text
from TopoLabSlicerLib.project.folder_work import FolderWork
from TopoLabSlicerLib.state.workspace import Workspace


class ModulePanel:
    def __init__(self, workspace: Workspace) -> None:
        self.widget = qt.QWidget()
        self._workspace = workspace
        self._controls = controls = Controls(workspace, self.widget)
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
        workspace.status.subscribe(self.refresh)
        workspace.follow_scene()

    def refresh(self) -> None:
        message, opened = self._workspace.status.message, self._workspace.opened
        with self._controls.muted():
            for part in self._parts:
                part.refresh()
        prompt = opened.picking.prompt if opened and opened.picking else ""
        show_text(self._message, prompt or ("" if message.is_error else message.text))
