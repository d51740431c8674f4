"""Buttons, menu entries and keys whose actions report to the panel's status."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import qt

from TopoLabSlicerLib.panel.widgets import Widget, row
from TopoLabSlicerLib.state.workspace import Workspace

Action = Callable[[], object]


class Controls:
    def __init__(self, workspace: Workspace, panel: Widget) -> None:
        self._muted = False
        self._status, self._tasks = workspace.status, workspace.tasks
        self._panel = panel
        self._keys: list[Any] = []

    @contextmanager
    def muted(self) -> Iterator[None]:
        """While the panel sets its own widgets, their signals are not the user's doing."""
        self._muted = True
        try:
            yield
        finally:
            self._muted = False

    def connect(self, signal: Any, action: Action, while_busy: bool = False) -> None:
        """Only an action that just looks at the case may run while the worker has a copy of it."""

        def slot(*_: object) -> None:
            if self._muted or (self._tasks.busy and not while_busy):
                return
            with self._status.reporting():
                self._status.tell("")
                action()

        signal.connect(slot)

    def button(self, text: str, action: Action, tip: str = "", while_busy: bool = False) -> Widget:
        button = qt.QPushButton(text)
        button.setToolTip(tip)
        self.connect(button.clicked, action, while_busy)
        return button

    def entry(self, menu: Widget, text: str, action: Action) -> Any:
        entry = menu.addAction(text)
        self.connect(entry.triggered, action)
        return entry

    def key(self, keys: str, action: Action) -> None:
        """It works with the pointer in any view, but only while the panel shows."""
        self._keys.append(qt.QShortcut(qt.QKeySequence(keys), self._panel))
        self.connect(self._keys[-1].activated, action)

    def enable_keys(self, enabled: bool) -> None:
        for key in self._keys:
            key.setEnabled(enabled)

    def path_field(self, hint: str, browse: Callable[[str], str]) -> tuple[Widget, Widget]:
        """A line to type a path in, and its row with a Browse button."""
        line = qt.QLineEdit()
        line.setPlaceholderText(hint)

        def ask() -> None:
            if path := browse(typed_path(line)):
                line.setText(path)

        return line, row(line, self.button("Browse…", ask), stretch=0)

    def ask_folder(self, title: str, start: str) -> str:
        return str(qt.QFileDialog.getExistingDirectory(self._panel, title, start))

    def ask_file(self, title: str, start: str, pattern: str) -> str:
        return str(qt.QFileDialog.getOpenFileName(self._panel, title, start, pattern))


def typed_path(line: Widget) -> str:
    """Windows puts quotes round a copied path."""
    return str(line.property("text")).strip().strip('"')
