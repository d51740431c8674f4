import importlib

import pytest
import slicer
from PySide6 import QtWidgets
from PySide6.QtCore import Qt

from support.drawn_heart import LOOSE, RUNS
from TopoLabLib.worker.jobs import ModelChoice

# As version 0.1.0 left them in Slicer's settings.
STORED = {
    "Masks": "/data/masks",
    "CT images": "/data/ct",
    "Results": "/data/results",
    "Artery values": "1, 3",
    "reader": "AB",
    "checkpoint": "/data/own.pt",
    "device": "cpu",
}


def test_settings_that_were_stored_earlier_are_found(start_module):
    for key, text in STORED.items():
        slicer.app.userSettings().setValue(f"TopoLab/{key}", text)
    panel = start_module()
    typed = {line.text() for line in panel.window.findChildren(QtWidgets.QLineEdit)}
    assert typed >= set(STORED.values()) - {"cpu"}
    assert panel.workspace.tasks.model == ModelChoice("/data/own.pt", "cpu")


def test_picking_outlasts_messages_and_a_turn_of_the_view_and_ends_with_escape(show_drawn):
    panel = show_drawn(runs=RUNS | LOOSE)
    panel.click_row("Unlabelled")
    panel.pick("Bridge this piece to the next place")
    with panel.workspace.status.reporting():
        panel.workspace.status.tell("Something else happened.")
    panel.press("RAO")
    assert "should hang" in panel.text
    panel.key(Qt.Key.Key_Escape)
    assert "should hang" not in panel.text and panel.workspace.current.picking is None


@pytest.mark.parametrize("name", ["torch", "skimage.morphology", "TopoLabLib.centerline"])
def test_the_tests_cannot_import_what_slicer_lacks(name):
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module(name)
