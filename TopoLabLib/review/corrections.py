"""Each correction, as a function from a case to the corrected one."""

import getpass
import re
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
from numpy.typing import ArrayLike

from TopoLabLib.case.case import Case
from TopoLabLib.case.edits import DOMINANCES, STRUCTURE_KINDS, TAGS, Edit
from TopoLabLib.case.locating import as_point
from TopoLabLib.case.structure import Structure
from TopoLabLib.core.errors import InputError

MAX_NAME_LENGTH = 40
_ALREADY_SO = {
    "ostium": "the ostium is already there",
    "split": "a segment already ends there",
    "exclude": "this branch is already excluded",
    "include": "this branch is not excluded",
    "bridge": "these two vessels are already connected",
    "unbridge": "there is no bridge there",
    "cut": "the vessel is already cut there",
    "detach": "the vessel is already cut there",
}


def default_reader() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return ""


def new_edit(kind: str, by: str) -> Edit:
    return Edit(kind, by=by, time=datetime.now(UTC).isoformat(timespec="seconds"))


def anchored(edit: Edit, case: Case, segment: int, near: ArrayLike | None) -> Edit:
    clear_of_forks = edit.kind in ("exclude", "include") or edit.kind not in STRUCTURE_KINDS
    at, along = case.structure.locator.anchor(segment, near, clear_of_forks)
    return replace(edit, at=at, along=along)


def set_label(case: Case, segment: int, pin: Edit, label: str) -> Case:
    if case.tree.segments[segment].standing == "excluded":
        raise InputError("this branch is excluded; include it before labelling it")
    label = case.scheme[label].name
    earlier = case.placed.labels.get(segment)
    name = pin.name or (earlier.name if earlier and earlier.value == label else "")
    return case.with_pin(segment, replace(pin, value=label, name=name))


def confirm(case: Case, segment: int, pin: Edit) -> Case:
    return case if segment in case.placed.labels else set_label(case, segment, pin, _label_of(case, segment))


def set_name(case: Case, segment: int, pin: Edit, name: str) -> Case:
    """A name such as "om 1" sets the class too. Any other text names the vessel and keeps its class."""
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
        raise InputError(f"a vessel's name has 1 to {MAX_NAME_LENGTH} printable characters")
    for label in sorted(case.scheme.names, key=len, reverse=True):
        if match := re.fullmatch(re.escape(label) + r"(?:[ _-]?([1-9][0-9]?))?", name, re.IGNORECASE):
            name = label + (match[1] or "")
            break
    else:
        label = _label_of(case, segment)
    case = set_label(case, segment, replace(pin, name=name), label)
    # The vessel gives up its old name, and another vessel gives up this ordinal.
    vessel = _same_class_run(case, segment)
    outdated = [
        other
        for where, other in case.placed.labels.items()
        if where != segment and other.name and (where in vessel or other.name == name != label)
    ]
    return replace(case, pins=tuple(replace(p, name="") if p in outdated else p for p in case.pins))


def continue_trunk(case: Case, segment: int, pin: Edit) -> Case:
    """Lead the nearest trunk upstream into this segment, whatever was said of the other limbs."""
    path = case.tree.path_to(segment)
    trunks = [label for s in path if (label := case.labels[s]) and case.scheme[label].trunk]
    if not trunks:
        raise InputError("no main vessel leads to this segment")
    trunk, below = trunks[-1], set(case.tree.subtree(segment))
    fork = max(s for s in path if case.labels[s] == trunk)
    outdated = [
        other
        for where, other in case.placed.labels.items()
        if where not in below
        and fork in case.tree.path_to(where)
        and (other.value == trunk) != (where in path)
    ]
    return set_label(without_pins(case, outdated), segment, pin, trunk)


def set_tag(case: Case, segment: int, pin: Edit, tag: str, on: bool) -> Case:
    tag = _choice(tag, TAGS, "tag")
    place = case.structure.locator.place
    others = [p for p in case.pins if not (p.kind == "tag" and p.value == tag and place(p) == segment)]
    return replace(case, pins=(*others, replace(pin, value=tag)) if on else tuple(others))


def set_dominance(case: Case, pin: Edit, dominance: str | None) -> Case:
    others = tuple(p for p in case.pins if p.kind != "dominance")
    if dominance is None:
        return replace(case, pins=others)
    return replace(case, pins=(*others, replace(pin, value=_choice(dominance, DOMINANCES, "dominance"))))


def without_pins(case: Case, unwanted: list[Edit]) -> Case:
    return replace(case, pins=tuple(pin for pin in case.pins if pin not in unwanted))


def without_unplaced(case: Case) -> Case:
    unplaced = [item.edit for item in case.unplaced]
    edits = tuple(edit for edit in case.structure.edits if edit not in unplaced)
    return replace(without_pins(case, unplaced), structure=replace(case.structure, edits=edits, unplaced=()))


def propose_structure(case: Case, segment: int, edit: Edit, to: ArrayLike | None) -> Structure:
    if edit.kind == "bridge":
        edit = _aim_bridge(case, segment, edit, to)
    elif edit.kind == "unbridge" and (bridges := case.bridges_in(segment)):
        middles = case.graph.points[np.array(bridges)].mean(axis=1)
        edit = replace(edit, at=as_point(middles[np.linalg.norm(middles - edit.at, axis=1).argmin()]))
    structure = case.structure.edited(edit)
    if structure.graph is case.graph:
        raise InputError(_ALREADY_SO[edit.kind])
    return structure


def _aim_bridge(case: Case, segment: int, edit: Edit, to: ArrayLike | None) -> Edit:
    """From the end of the segment's piece that is nearest to `to`, or else to any other attached vessel."""
    tree, locator = case.tree, case.structure.locator
    piece = tree.subtree(tree.path_to(segment)[0])
    if to is not None:
        targets = np.array([locator.anchor(case.segment_at(to), to, clear=False)[0]])
    elif tree.segments[segment].standing == "attached":
        raise InputError("this vessel is already connected to an ostium; say where the bridge should end")
    else:
        targets = locator.points[np.isin(locator.owners, list(set(tree.attached) - set(piece)))]
    if not len(targets):
        raise InputError("there is no other vessel to bridge to")
    tips = [tree.segments[s].points[-1] for s in piece if not tree.children[s]]
    ends = np.array([tree.segments[piece[0]].points[0], *tips])
    gaps = np.linalg.norm(ends[:, None] - targets, axis=2)
    end, target = np.unravel_index(gaps.argmin(), gaps.shape)
    return replace(edit, at=as_point(ends[end]), along=None, to=as_point(targets[target]))


def _same_class_run(case: Case, segment: int) -> set[int]:
    """The segments that a path within one class reaches from this one."""
    label, run = case.labels[segment], {segment}
    for above in reversed(case.tree.path_to(segment)):
        if case.labels[above] != label:
            break
        run = {above}
    for below in case.tree.subtree(min(run))[1:]:
        if case.labels[below] == label and case.tree.parents[below] in run:
            run.add(below)
    return run


def _label_of(case: Case, segment: int) -> str:
    label = case.labels[segment]
    if label is None:
        raise InputError("this segment has no class yet; give it one first")
    return label


def _choice(text: str, choices: tuple[str, ...], what: str) -> str:
    choice = re.sub(r"[\s_-]+", " ", text.strip().casefold())
    if choice not in choices:
        raise InputError(f"{text!r} is no {what}; choose from {', '.join(choices)}")
    return choice
