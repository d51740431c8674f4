"""`topolab edit`. All that one command asks for is saved together, or not at all."""

import sys
from argparse import Namespace

from TopoLabLib.case.pin_kinds import PIN_KINDS, WHOLE_CASE, Label, Pin
from TopoLabLib.case.reshape_kinds import RESHAPE_KINDS
from TopoLabLib.core.errors import InputError
from TopoLabLib.io.volumes import read_image
from TopoLabLib.review.session import Session, changes_between, describe_changes
from TopoLabLib.workflow.case_folder import CaseFolder
from TopoLabLib.workflow.pipeline import load_scorer

_AT_A_POINT = (
    "reshape",
    "name",
    "trunk",
    "unpin",
    "untag",
    *(n for n, pin in PIN_KINDS.items() if pin.points),
)
_OF_THE_CASE = ("status", "note", "discard_unplaced", *(n for n, pin in PIN_KINDS.items() if not pin.points))


def run_edit(arguments: Namespace) -> int:
    asked = {name for name in _AT_A_POINT + _OF_THE_CASE if getattr(arguments, name) not in (None, False, [])}
    if not asked:
        raise InputError("say what to change, such as --at X Y Z --label LAD")
    if (arguments.at is None) != asked.isdisjoint(_AT_A_POINT):
        raise InputError("--at X Y Z and a change at that point, such as --label CLASS, go together")
    if arguments.to and not (arguments.reshape and "to" in RESHAPE_KINDS[arguments.reshape].points):
        raise InputError("--to goes with --bridge")
    folder = CaseFolder(arguments.case)
    before = folder.load()
    session = Session(before, arguments.reader)
    if arguments.reshape:
        _reshape(session, arguments)
    if arguments.at:
        _edit_segment(session, arguments)
    _edit_case(session, arguments)
    case = session.case
    folder.save(case)

    print(f"{folder.name}: {describe_changes(changes_between(before, case)) or 'no name changed'}")
    if arguments.at and case.segment_at(arguments.at) in case.labelling.variants:
        print(f"{folder.name}: this label breaks the usual rules, and is kept as a variant")
    if (folder.path / "vessels.csv").exists():
        print(f"{folder.name}: run `topolab export` again to bring the exported files up to date")
    for warning in case.warnings:
        print(f"{folder.name}: warning: {warning}", file=sys.stderr)
    return 0


def _reshape(session: Session, arguments: Namespace) -> None:
    case = session.case
    segment = case.segment_at(arguments.at)
    model = load_scorer(arguments.model, arguments.device)
    if arguments.model is None and model.identity["sha256"] != case.scoring.model.get("sha256"):
        name = case.scoring.model.get("name", "another checkpoint")
        raise InputError(f"this case was labelled with {name}; give that --model, or label it again first")
    image = read_image(case.source.image) if model.needs_image and case.source.image else None
    session.reshape(arguments.reshape, segment, model, arguments.at, arguments.to, image)


def _edit_segment(session: Session, arguments: Namespace) -> None:
    at = arguments.at
    segment = session.case.segment_at(at)
    if arguments.unpin:
        session.unpin(segment)
    if arguments.trunk:
        session.continue_trunk(segment, at)
    _pin(session, arguments, Label, segment)
    if arguments.name is not None:
        session.name(segment, arguments.name, at)
    for tag in arguments.untag:
        session.tag(segment, tag, False, at)
    for kind in PIN_KINDS.values():
        if kind.points and kind is not Label:
            _pin(session, arguments, kind, segment)


def _pin(session: Session, arguments: Namespace, kind: type[Pin], segment: int) -> None:
    for value in getattr(arguments, kind.kind) or ():
        session.pin(kind, segment, value, arguments.at)


def _edit_case(session: Session, arguments: Namespace) -> None:
    for kind in PIN_KINDS.values():
        if not kind.points:
            _pin(session, arguments, kind, WHOLE_CASE)
    if arguments.discard_unplaced:
        session.discard_unplaced()
    if arguments.status or arguments.note is not None:
        session.set_status((arguments.status or session.case.review.status).replace("-", " "), arguments.note)
