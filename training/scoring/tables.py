"""Figures as Markdown tables that also read well in a terminal."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from TopoLabLib.core.scheme import Scheme

Figures = Mapping[str, Mapping[str, Any]]  # what `summarise` gives, by the row's name

_COLUMNS = {
    "recall": "recall",
    "precision": "precision",
    "f1": "F1",
    "viola": "viola",
    "viola_cases": "% with viola",
    "wrong_vessels_per_case": "wrong vessels per case",
}
HEART_COLUMNS = {"cases_with_pda_found": "% with PDA found", "cases_sure_and_wrong": "% sure and wrong"}


def markdown(rows: Sequence[Sequence[Any]]) -> str:
    cells = [[_cell(value) for value in row] for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells)


def bullets(lines: Sequence[str]) -> str:
    return "\n".join(f"- {_cell(line)}" for line in lines)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.1f}"
    return "" if value is None else re.sub(r"([\\|<\[`])", r"\\\1", " ".join(str(value).split()))


def summary_table(figures: Figures, more_columns: Mapping[str, str] | None = None) -> str:
    columns = {**_COLUMNS, **(more_columns or {})}
    return markdown(
        [["", *columns.values()], *([name, *(row[key] for key in columns)] for name, row in figures.items())]
    )


def class_table(figures: Figures, scheme: Scheme) -> str:
    by_class = [row["classes"] for row in figures.values()]
    rows = [["recall / precision / F1", "segments", *figures]]
    for name in (name for name in scheme.names if name in by_class[0]):
        cells = ["{recall:.0f} / {precision:.0f} / {f1:.0f}".format(**classes[name]) for classes in by_class]
        rows.append([name, by_class[0][name]["segments"], *cells])
    return markdown(rows)
