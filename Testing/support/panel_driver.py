"""Loads the module's entry file and works its panel as a user would: by what the widgets say."""

import re
import time
from contextlib import contextmanager

import pytest
from PySide6 import QtWidgets
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest

from support import strict_qt
from support.mrml import World
from support.slicer_app import install, qt, qt_application
from TopoLabSlicerLib.scene.nodes import to_ras

TIMEOUT_SECONDS = 240


def _caption(widget):
    """Without the key in front and the count behind."""
    return re.sub(r"^\[.\] | \(\d+\)$", "", widget.text())


class PanelDriver:
    def __init__(self, world, size=(470, 860)):
        import TopoLab

        self.world = world
        parent = qt.QWidget()
        qt.QVBoxLayout(parent)
        self.module = TopoLab.TopoLabWidget(parent)
        self.module.setup()
        self.module.enter()
        self.workspace = self.module.workspace
        self.window = strict_qt.raw(parent)
        self.window.resize(*size)
        self.window.show()
        self.window.activateWindow()
        self.wait()

    def close(self):
        self.module.cleanup()
        self.window.close()

    @property
    def case(self):
        return self.workspace.current.case

    def wait(self, until=None):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        qt_application.processEvents()
        while not (until() if until else not self.workspace.tasks.busy):
            assert time.monotonic() < deadline, f"still at {self.workspace.tasks.stage!r}"
            QTest.qSleep(10)
            qt_application.processEvents()
        qt_application.processEvents()

    def shown(self, kind):
        return [widget for widget in self.window.findChildren(kind) if widget.isVisible()]

    @property
    def text(self):
        return "\n".join(label.text() for label in self.shown(QtWidgets.QLabel))

    @property
    def buttons(self):
        return [_caption(button) for button in self.shown(QtWidgets.QAbstractButton)]

    def button(self, caption):
        return self.shown(QtWidgets.QAbstractButton)[self.buttons.index(caption)]

    def press(self, caption, wait=True):
        assert self.button(caption).isEnabled(), f"{caption} is greyed out"
        QTest.mouseClick(self.button(caption), Qt.MouseButton.LeftButton)
        if wait:
            self.wait()

    def key(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        QTest.keyClick(self.window.focusWidget() or self.window, key, modifier)
        self.wait()

    def menu_entry(self, text):
        return next(entry for entry in self.window.findChildren(QAction) if entry.text().startswith(text))

    def pick(self, text):
        assert self.menu_entry(text).isEnabled(), f"{text} is greyed out"
        self.menu_entry(text).trigger()
        self.wait()

    def field(self, title, kind):
        """The widget of a kind in the form row with this title."""
        for form in self.window.findChildren(QtWidgets.QFormLayout):
            for index in range(form.rowCount()):
                name, widget = (form.itemAt(index, role).widget() for role in list(form.ItemRole)[:2])
                if name.text() == title and widget.isVisible():
                    return widget if isinstance(widget, kind) else widget.findChild(kind)
        raise AssertionError(f"no field {title} is shown")

    def choose(self, text, title=None):
        boxes = [self.field(title, QtWidgets.QComboBox)] if title else self.shown(QtWidgets.QComboBox)
        box = next(box for box in boxes if box.findText(text) >= 0)
        box.setCurrentIndex(box.findText(text))
        box.activated.emit(box.currentIndex())
        self.wait()

    def type(self, where, text):
        """Into the line with this placeholder or title, ending with Return."""
        lines = [line for line in self.shown(QtWidgets.QLineEdit) if line.placeholderText().startswith(where)]
        line = lines[0] if lines else self.field(where, QtWidgets.QLineEdit)
        line.setText(str(text))
        QTest.keyClick(line, Qt.Key.Key_Return)
        self.wait()

    @property
    def ticks(self):
        segments = self.field("Arteries", QtWidgets.QListWidget)
        items = map(segments.item, range(segments.count()))
        return {item.text(): item.checkState() == Qt.CheckState.Checked for item in items}

    def tick(self, name, on=True):
        item = self.field("Arteries", QtWidgets.QListWidget).findItems(name, Qt.MatchFlag.MatchExactly)[0]
        item.setCheckState(Qt.CheckState.Checked if on else Qt.CheckState.Unchecked)

    def table(self, first_column):
        tables = self.shown(QtWidgets.QTableWidget)
        return next(table for table in tables if table.horizontalHeaderItem(0).text() == first_column)

    def rows(self, first_column="Vessel"):
        table = self.table(first_column)
        cells = [
            [table.item(r, c).text() for c in range(table.columnCount())] for r in range(table.rowCount())
        ]
        return {name: rest for name, *rest in cells}

    def selected_row(self, first_column="Vessel"):
        return next((item.text() for item in self.table(first_column).selectedItems()), None)

    def click_row(self, name, first_column="Vessel"):
        table = self.table(first_column)
        item = table.item(list(self.rows(first_column)).index(name), 0)
        table.scrollToItem(item)
        QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=table.visualItemRect(item).center())
        self.wait()

    def click_curve(self, lps, **how):
        """A user would aim past the letters of a caption, whose place depends on the labels."""
        names = self.workspace.current.result.node.GetNodeReference("names")
        names.SetDisplayVisibility(False)
        self.world.click(to_ras(lps), **how)
        names.SetDisplayVisibility(True)
        self.wait()


@contextmanager
def standalone_panel(folder, view_size=(640, 520), panel_size=(470, 860)):
    """The module outside pytest, for the benchmark and the guide's pictures."""
    world = World(folder / "cache", view_size)
    with pytest.MonkeyPatch.context() as monkeypatch:
        install(monkeypatch, world.scene, folder)
        panel = PanelDriver(world, panel_size)
        try:
            yield panel
        finally:
            panel.close()
            world.close()
