"""The entry that Slicer loads. It finds the classes below by their names."""

import sys
from pathlib import Path
from typing import Any

import qt
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

# Installed, TopoLabLib lies beside this file. In a checkout it lies one folder up, off Slicer's path.
_ROOT = Path(__file__).resolve().parents[1]
if (_ROOT / "TopoLabLib").is_dir() and str(_ROOT) not in sys.path:
    sys.path.append(str(_ROOT))

HELP = """
<p>Names the coronary arteries in a segmentation. Choose it, tick the segments that are artery, and click
<b>Apply</b>. To correct a label, click the curve and then the right class. <b>N</b> goes to the next
doubtful place, and <b>C</b> confirms it.</p>
<p>Research software, not a medical device. Check every label. No data leaves this computer.</p>
"""
ACKNOWLEDGEMENT = """
An independent implementation of TopoLab (Topology-Preserving Automatic Labeling of Coronary Arteries via
Anatomy-aware Connection Classifier, MICCAI 2023).
"""


class TopoLab(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        from TopoLabLib.core.resources import resource

        super().__init__(parent)
        parent.title = "TopoLab"
        parent.categories = ["Cardiac"]
        parent.dependencies = ["Colors", "Markups", "Segmentations"]
        parent.contributors = ["The TopoLab for 3D Slicer contributors"]
        parent.helpText = HELP
        parent.acknowledgementText = ACKNOWLEDGEMENT
        parent.icon = qt.QIcon(str(resource("Icons/TopoLab.png")))


class TopoLabWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        # Imported when the module is first opened, so that it does not slow the start of Slicer.
        from TopoLabSlicerLib import app
        from TopoLabSlicerLib.panel.module_panel import ModulePanel
        from TopoLabSlicerLib.state.workspace import Workspace

        super().setup()
        self.workspace = Workspace(app.scene())
        self.panel = ModulePanel(self.workspace)
        self.layout.addWidget(self.panel.widget)

    def enter(self) -> None:
        self.workspace.enter()

    def exit(self) -> None:
        self.workspace.exit()

    def cleanup(self) -> None:
        self.workspace.cleanup()


class TopoLabTest(ScriptedLoadableModuleTest):
    def runTest(self) -> None:
        self.test_the_demo_heart_is_labelled_and_can_be_corrected()

    def test_the_demo_heart_is_labelled_and_can_be_corrected(self) -> None:
        from TopoLabSlicerLib import app, self_test

        self_test.run(self, app.module_widget().workspace)
