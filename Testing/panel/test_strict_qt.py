from functools import partial
from pathlib import Path

import numpy as np
import pytest

from support.slicer_app import qt


@pytest.mark.parametrize(
    "use",
    [
        lambda button: button.text(),
        lambda button: setattr(button, "text", "Apply"),
        lambda button: setattr(button, "segment", 3),
        lambda button: qt.QLabel("LAD", parent=button),
        lambda button: button.clicked.connect(partial(print, "LAD")),
        lambda button: button.clicked.connect(lambda label="LAD": label),
        lambda button: button.setText(Path("out")),
        lambda button: button.setFixedWidth(np.int64(3)),
        lambda _: qt.Qt.CheckState.Checked,
        lambda _: qt.QtWidgets.QLabel,
    ],
)
def test_the_stand_in_refuses_what_means_something_else_in_pythonqt(use):
    with pytest.raises((AttributeError, TypeError, ValueError)):
        use(qt.QPushButton("Apply"))


def test_the_stand_in_trims_a_signals_arguments_to_the_slot():
    button, clicks = qt.QPushButton("Apply"), []
    button.clicked.connect(lambda: clicks.append(button.property("text")))
    button.click()
    assert clicks == ["Apply"]
