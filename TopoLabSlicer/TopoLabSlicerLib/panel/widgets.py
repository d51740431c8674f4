"""Plain Qt building blocks, in the spelling that PythonQt and PySide6 share."""

from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

import qt

Widget = Any  # Slicer's Qt classes have no type stubs
Value = TypeVar("Value")

COLUMN_GAP = 12
# Translucent, so that the text keeps its contrast in Slicer's light and dark styles.
ERROR_STYLE = "QLabel { background: rgba(220, 50, 40, 60); border-radius: 4px; padding: 6px; }"
TITLE_STYLE = "QToolButton { background: rgba(128, 128, 128, 45); border: none; font-weight: bold; }"
WARNING_STYLE = "QLabel { background: rgba(255, 180, 0, 60); border-radius: 4px; padding: 6px; }"


def label(text: str = "", style: str = "") -> Widget:
    """Names come from users' files, so they are never read as markup."""
    widget = qt.QLabel(text)
    widget.setTextFormat(qt.Qt.PlainText)
    widget.setWordWrap(True)
    widget.setStyleSheet(style)
    return widget


def show_text(widget: Widget, text: str) -> None:
    widget.setText(text)
    widget.setVisible(bool(text))


def row(*widgets: Widget, stretch: int | None = None) -> Widget:
    """`stretch` is the one that takes the spare width."""
    box = qt.QWidget()
    layout = qt.QHBoxLayout(box)
    layout.setContentsMargins(0, 0, 0, 0)
    for index, widget in enumerate(widgets):
        layout.addWidget(widget, int(index == stretch))
    return box


def column(*widgets: Widget) -> Widget:
    box = qt.QWidget()
    layout = qt.QVBoxLayout(box)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget)
    return box


def grid(widgets: Sequence[Widget], columns: int) -> Widget:
    box = qt.QWidget()
    layout = qt.QGridLayout(box)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(3)
    for index, widget in enumerate(widgets):
        layout.addWidget(widget, *divmod(index, columns))
    return box


def form(rows: dict[str, Widget]) -> Widget:
    box = qt.QWidget()
    layout = qt.QFormLayout(box)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(qt.QFormLayout.AllNonFixedFieldsGrow)
    for title, widget in rows.items():
        layout.addRow(title, widget)
    return box


def swatch(color: str) -> Any:
    pixmap = qt.QPixmap(12, 12)
    pixmap.fill(qt.QColor(color))
    return qt.QIcon(pixmap)


def combo(items: Sequence[str] = ()) -> Widget:
    widget = qt.QComboBox()
    # A long node name must not widen the whole panel.
    widget.setSizeAdjustPolicy(qt.QComboBox.AdjustToMinimumContentsLengthWithIcon)
    widget.setMinimumContentsLength(8)
    widget.addItems(list(items))
    return widget


def show_items(widget: Widget, items: Sequence[str], current: int) -> None:
    if [widget.itemText(index) for index in range(widget.property("count"))] != list(items):
        widget.clear()
        widget.addItems(list(items))
    widget.setCurrentIndex(current)


class Choice(Generic[Value]):
    """A drop-down list that answers with a value, so that nothing hangs on its captions."""

    def __init__(self, captions: Mapping[Value, str]) -> None:
        self._values = list(captions)
        self.widget = combo(list(captions.values()))

    @property
    def value(self) -> Value:
        return self._values[self.widget.property("currentIndex")]

    def show(self, value: Value) -> None:
        """One that is not offered shows as the first."""
        self.widget.setCurrentIndex(self._values.index(value) if value in self._values else 0)


class Table:
    """Read-only rows of text, of which one may be selected."""

    def __init__(self, titles: Sequence[str], visible_rows: int) -> None:
        self.widget = table = qt.QTableWidget(0, len(titles))
        table.setHorizontalHeaderLabels(list(titles))
        table.setSelectionBehavior(qt.QAbstractItemView.SelectRows)
        table.setSelectionMode(qt.QAbstractItemView.SingleSelection)
        table.setEditTriggers(qt.QAbstractItemView.NoEditTriggers)
        table.setShowGrid(False)
        table.setWordWrap(False)
        table.horizontalHeader().setStretchLastSection(True)
        table.horizontalHeader().setDefaultAlignment(qt.Qt.AlignLeft)
        table.horizontalHeader().setHighlightSections(False)
        row_height = table.fontMetrics().height() + 6
        table.verticalHeader().setMinimumSectionSize(row_height)
        table.verticalHeader().setDefaultSectionSize(row_height)
        table.setFixedHeight((visible_rows + 1) * row_height + 4)
        table.verticalHeader().hide()
        self._shown: list[tuple[list[str], str]] = []

    @property
    def selected(self) -> int | None:
        return int(self.widget.currentRow()) if self.widget.selectedItems() else None

    def show(self, rows: list[list[str]], colors: list[str], selected: int | None) -> None:
        shown, self._shown = self._shown, list(zip(rows, colors))
        if self._shown != shown:
            self.widget.setRowCount(len(rows))
            for index, (cells, color) in enumerate(self._shown):
                if shown[index : index + 1] != [(cells, color)]:
                    self._fill_row(index, cells, color)
            for place in range(self.widget.property("columnCount") - 1):  # the last takes what is left
                self.widget.resizeColumnToContents(place)
                self.widget.setColumnWidth(place, self.widget.columnWidth(place) + COLUMN_GAP)
        if selected is None:
            self.widget.clearSelection()
        elif selected != self.selected:
            self.widget.setCurrentCell(selected, 0)

    def _fill_row(self, index: int, cells: list[str], color: str) -> None:
        for place, text in enumerate(cells):
            item = qt.QTableWidgetItem(text)
            if place == 0:
                item.setIcon(swatch(color))
            self.widget.setItem(index, place, item)


class Section:
    """A title that folds its content away."""

    def __init__(self, title: str, *content: Widget, is_open: bool = True) -> None:
        self._body = column(*content)
        self._title = qt.QToolButton()
        self._title.setText(title)
        self._title.setCheckable(True)
        self._title.setToolButtonStyle(qt.Qt.ToolButtonTextBesideIcon)
        self._title.setSizePolicy(qt.QSizePolicy.Expanding, qt.QSizePolicy.Fixed)
        self._title.setStyleSheet(TITLE_STYLE)
        self._title.clicked.connect(lambda *_: self.set_open(self._title.isChecked()))
        self.widget = column(self._title, self._body)
        self.set_open(is_open)

    def set_open(self, is_open: bool) -> None:
        self._title.setChecked(is_open)
        self._title.setArrowType(qt.Qt.DownArrow if is_open else qt.Qt.RightArrow)
        self._body.setVisible(is_open)
