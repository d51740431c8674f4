"""The vessel table and the ways to look at a vessel."""

from functools import partial

import qt

from TopoLabLib.case.case import Case
from TopoLabLib.case.naming import Vessel
from TopoLabLib.core.orientation import C_ARM_VIEWS
from TopoLabSlicerLib.panel.controls import Controls
from TopoLabSlicerLib.panel.widgets import Section, Table, combo, grid, label, row
from TopoLabSlicerLib.state.selection import Selection
from TopoLabSlicerLib.state.wording import case_summary, vessel_row
from TopoLabSlicerLib.state.workspace import Workspace


class VesselSection(Section):
    def __init__(self, workspace: Workspace, controls: Controls) -> None:
        self._workspace = workspace
        self._case: Case | None = None
        self._vessels: list[Vessel] = []
        self._rows: list[list[str]] = []
        self._summary = label()
        self._view = combo(["Classes", "SCCT segments"])
        self._view.setMinimumContentsLength(12)
        self._view.setToolTip("What the colours and captions in the views show")
        self._table = Table(["Vessel", "Length", "Confidence", "Notes"], visible_rows=9)
        self._slider = qt.QSlider(qt.Qt.Horizontal)
        self._slider.setToolTip("Walk the slice views along the selected vessel")
        controls.connect(self._view.activated, self._choose_view, while_busy=True)
        controls.connect(self._table.widget.itemSelectionChanged, self._choose_row, while_busy=True)
        controls.connect(self._slider.valueChanged, self._walk, while_busy=True)
        reformat = controls.button(
            "Curve for reformat",
            self._add_curve,
            "One curve from the ostium to the tip of the selected vessel",
            while_busy=True,
        )
        self._along = row(label("Along"), self._slider, reformat, stretch=1)
        angles = [
            controls.button(name, partial(self._look_from, name), view.describe(), while_busy=True)
            for name, view in C_ARM_VIEWS.items()
        ]
        heading = row(self._summary, self._view, stretch=0)
        super().__init__("Vessels", heading, self._table.widget, self._along, grid(angles, 4))

    def refresh(self) -> None:
        opened = self._workspace.opened
        self.widget.setVisible(opened is not None)
        if opened is None:
            self._case = None
            return
        case, selection = opened.case, opened.selection
        if case is not self._case:
            self._case, self._vessels = case, _in_reading_order(case)
            self._rows = [vessel_row(case, vessel) for vessel in self._vessels]
            self._summary.setText(f"{opened.result.source.GetName()}: {case_summary(case)}")
        colors = [case.color(vessel.path[0]) for vessel in self._vessels]
        self._table.show(self._rows, colors, self._vessels.index(selection.vessel) if selection else None)
        self._view.setCurrentIndex(int(opened.by_scct))
        self._along.setEnabled(selection is not None)
        self._slider.setRange(0, len(selection.route) - 1 if selection else 0)
        self._slider.setValue(selection.step if selection else 0)

    def _choose_view(self) -> None:
        self._workspace.current.show_scct(self._view.property("currentIndex") == 1)

    def _choose_row(self) -> None:
        opened, index = self._workspace.current, self._table.selected
        opened.select(None if index is None else Selection.at(opened.case, self._vessels[index].path[0]))

    def _walk(self) -> None:
        opened = self._workspace.current
        opened.select(opened.selected.walked_to(self._slider.property("value")))

    def _look_from(self, angle: str) -> None:
        self._workspace.current.look_from(angle)

    def _add_curve(self) -> None:
        name = self._workspace.current.add_reformat_curve().GetName()
        self._workspace.status.tell(
            f'Added the curve "{name}". Choose it in the Curved Planar Reformat module.'
        )


def _in_reading_order(case: Case) -> list[Vessel]:
    """Main vessels by class, then twigs by class, then what has no label."""
    rank = {name: index for index, name in enumerate((*case.scheme.names, None))}
    return sorted(case.vessels, key=lambda vessel: (not case.is_main(vessel), rank[vessel.label]))
