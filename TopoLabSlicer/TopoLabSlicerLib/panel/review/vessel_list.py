"""The table of vessels."""

from slicer.i18n import tr as _

from TopoLabLib.case.case import Case
from TopoLabLib.case.naming import Vessel
from TopoLabSlicerLib.panel.controls import Controls
from TopoLabSlicerLib.panel.review.lists import CaseList
from TopoLabSlicerLib.panel.table import Table
from TopoLabSlicerLib.state.selection import Selection
from TopoLabSlicerLib.state.wording import vessel_row
from TopoLabSlicerLib.state.workspace import Workspace


class VesselList(CaseList):
    by_scct = False

    def __init__(self, workspace: Workspace, controls: Controls) -> None:
        self._workspace = workspace
        self._case: Case | None = None
        self._vessels: list[Vessel] = []
        self._rows: list[list[str]] = []
        self._table = Table([_("Vessel"), _("Length"), _("Sure"), _("Notes")])
        self.widget = self._table.widget
        controls.connect(self.widget.itemSelectionChanged, self._choose_row, while_busy=True)

    def title(self) -> str:
        return _("Vessels")

    def refresh(self) -> None:
        case, selection = self._workspace.current.case, self._workspace.current.selection
        if case is not self._case:
            self._case, self._vessels = case, _in_reading_order(case)
            self._rows = [vessel_row(case, vessel) for vessel in self._vessels]
        colors = [case.color(vessel.path[0]) for vessel in self._vessels]
        self._table.show(self._rows, colors, self._vessels.index(selection.vessel) if selection else None)

    def _choose_row(self) -> None:
        opened, index = self._workspace.current, self._table.selected
        opened.select(None if index is None else Selection.at(opened.case, self._vessels[index].path[0]))


def _in_reading_order(case: Case) -> list[Vessel]:
    """Main vessels by class, then twigs by class, then what has no label."""
    rank = {name: index for index, name in enumerate((*case.scheme.names, None))}
    return sorted(case.vessels, key=lambda vessel: (not case.is_main(vessel), rank[vessel.label]))
