"""A button and a key for each class of the case's scheme, the likeliest first."""

from collections.abc import Callable
from functools import partial
from html import escape

from TopoLabLib.case.case import Case
from TopoLabSlicerLib.panel.controls import Controls
from TopoLabSlicerLib.panel.widgets import Widget, grid, swatch
from TopoLabSlicerLib.state.wording import percent

KEYS = "1234567890UIOP"
COLUMNS = 5


class ClassButtons:
    def __init__(self, controls: Controls, choose: Callable[[str], None]) -> None:
        self.widget = grid([], COLUMNS)
        self._controls, self._choose = controls, choose
        self._buttons: list[Widget] = []
        self._classes: list[str] = []
        for place, key in enumerate(KEYS):
            controls.key(key, partial(self._pick, place))

    def show(self, case: Case, segment: int | None) -> None:
        ranked = [(name, 0.0) for name in case.scheme.names] if segment is None else case.likeliest(segment)
        self._classes = [name for name, _ in ranked]
        for place in range(len(self._buttons), len(ranked)):
            self._buttons.append(self._controls.button("", partial(self._pick, place)))
            self._buttons[place].setStyleSheet("QPushButton { text-align: left; padding: 4px; }")
            self.widget.layout().addWidget(self._buttons[place], *divmod(place, COLUMNS))
        for place, button in enumerate(self._buttons):
            button.setVisible(place < len(ranked))
        for place, (button, (name, probability)) in enumerate(zip(self._buttons, ranked)):
            key = f"[{KEYS[place]}] " if place < len(KEYS) else ""
            button.setText(key + name.replace("&", "&&"))
            button.setIcon(swatch(case.scheme[name].color))
            button.setToolTip(f"<p>{escape(case.scheme[name].title)}: {percent(probability)}</p>")

    def _pick(self, place: int) -> None:
        if place < len(self._classes):
            self._choose(self._classes[place])
