"""Correcting the selected segment. The common actions are buttons and keys; the rest are in two menus."""

from collections.abc import Callable
from functools import partial

import qt

from TopoLabLib.case.case import Case
from TopoLabLib.case.edits import DOMINANCES, TAGS
from TopoLabLib.review.doubt import doubtful_segments
from TopoLabSlicerLib.panel.class_buttons import ClassButtons
from TopoLabSlicerLib.panel.controls import Controls
from TopoLabSlicerLib.panel.widgets import Section, Widget, label, row
from TopoLabSlicerLib.state.corrections import Corrections
from TopoLabSlicerLib.state.wording import DOMINANCE_TITLES, counted, segment_summary
from TopoLabSlicerLib.state.workspace import Workspace


def _standing(standing: str) -> Callable[[Case, int], bool]:
    return lambda case, segment: case.tree.segments[segment].standing == standing


# Each edit of the tree: its menu entry, and where it makes sense.
TREE_EDITS: dict[str, tuple[str, Callable[[Case, int], bool]]] = {
    "ostium": ("The ostium is here", lambda *_: True),
    "split": ("Split the segment here", lambda *_: True),
    "exclude": ("Exclude this branch (vein, artefact)", lambda *where: not _standing("excluded")(*where)),
    "include": ("Include this branch again", _standing("excluded")),
    "bridge": ("Bridge this piece to the nearest vessel", _standing("loose")),
    "unbridge": ("Remove the bridge", lambda case, segment: bool(case.bridges_in(segment))),
    "cut": ("Move the loop's cut here", lambda case, _: bool(case.graph.cuts)),
    "detach": ("Cut the vessel here", lambda *_: True),
}


class CorrectSection(Section):
    def __init__(self, workspace: Workspace, controls: Controls) -> None:
        self._workspace, self._controls = workspace, controls
        self._corrections = corrections = Corrections(workspace)
        self._next = self._keyed(
            "Next doubtful", "N", corrections.next_doubtful, "The least sure places first"
        )
        self._confirm = self._keyed("Confirm", "C", corrections.confirm, "Keep this label and go on")
        self._undo = self._keyed("Undo", "Z", corrections.undo, "Take back the last action")
        self._redo = self._keyed("Redo", "Y", corrections.redo, "Do it again")
        controls.key("Esc", lambda: workspace.current.stop_picking())
        controls.key("Ctrl+Z", corrections.undo)
        controls.key("Ctrl+Y", corrections.redo)
        self._selected = label(style="QLabel { font-weight: bold; }")
        self._name = qt.QLineEdit()
        self._name.setPlaceholderText("Name, e.g. OM1")
        self._name.setMaximumWidth(140)
        controls.connect(self._name.returnPressed, self._give_name)
        self._classes = ClassButtons(controls, corrections.label)
        self._trunk = self._keyed(
            "Main vessel continues here", "M", corrections.continue_trunk, "The trunk took the wrong limb"
        )
        self._mend = self._mend_menu()
        super().__init__(
            "Correct",
            row(self._next, self._confirm, self._undo, self._redo, stretch=0),
            row(self._selected, self._name, stretch=0),
            self._classes.widget,
            row(self._trunk, self._mend, self._mark_menu(), stretch=0),
        )

    def refresh(self) -> None:
        opened = self._workspace.opened
        self.widget.setVisible(opened is not None)
        self.widget.setEnabled(not self._workspace.tasks.busy)
        self._controls.enable_keys(opened is not None)
        if opened is None:
            return
        case, segment = opened.case, opened.selection.segment if opened.selection else None
        doubts = len(doubtful_segments(case))
        self._next.setText(f"[N] Next doubtful ({doubts})")
        self._next.setToolTip(f"{counted(doubts, 'place')} to check, major vessels and the least sure first")
        self._undo.setEnabled(opened.session.can_undo)
        self._redo.setEnabled(opened.session.can_redo)
        self._selected.setText(
            "Click a curve or a row." if segment is None else segment_summary(case, segment)
        )
        self._classes.show(case, segment)
        for widget in (self._confirm, self._name, self._classes.widget, self._trunk, self._mend):
            widget.setEnabled(segment is not None)
        for kind, entry in self._tree_edits.items():
            entry.setEnabled(segment is not None and TREE_EDITS[kind][1](case, segment))
        for tag, entry in self._tags.items():
            entry.setEnabled(segment is not None)
            entry.setChecked(segment is not None and tag in case.tags(segment))
        for dominance, entry in self._dominances.items():
            entry.setChecked(dominance == case.placed.dominance)
        self._unpin.setEnabled(segment in case.placed.labels)

    def _keyed(self, text: str, key: str, action: Callable[[], None], tip: str) -> Widget:
        self._controls.key(key, action)
        return self._controls.button(f"[{key}] {text}", action, tip)

    def _mend_menu(self) -> Widget:
        button, menu = _menu_button("Mend tree")
        self._tree_edits = {}
        for kind, (text, _) in TREE_EDITS.items():
            self._tree_edits[kind] = self._controls.entry(
                menu, text, partial(self._corrections.reshape, kind)
            )
            if kind == "bridge":
                text = "Bridge this piece to the next place I click"
                self._controls.entry(menu, text, self._corrections.bridge_to_next_click)
        return button

    def _mark_menu(self) -> Widget:
        button, menu = _menu_button("Mark")
        entry, corrections = self._controls.entry, self._corrections
        self._tags = {tag: entry(menu, tag.capitalize(), partial(self._toggle_tag, tag)) for tag in TAGS}
        menu.addSeparator()
        titles: dict[str | None, str] = {None: "Dominance follows the labels"}
        titles |= {dominance: DOMINANCE_TITLES[dominance] for dominance in DOMINANCES}
        self._dominances = {
            d: entry(menu, t, partial(corrections.set_dominance, d)) for d, t in titles.items()
        }
        for choice in (*self._tags.values(), *self._dominances.values()):
            choice.setCheckable(True)
        menu.addSeparator()
        self._unpin = entry(menu, "Give this label back to the model", corrections.unpin)
        return button

    def _toggle_tag(self, tag: str) -> None:
        self._corrections.tag(tag, self._tags[tag].isChecked())

    def _give_name(self) -> None:
        self._corrections.name(self._name.property("text"))
        self._name.clear()
        self._name.clearFocus()  # so that the keys label again


def _menu_button(text: str) -> tuple[Widget, Widget]:
    button = qt.QPushButton(text)
    menu = qt.QMenu(button)
    button.setMenu(menu)
    return button, menu
