"""`topolab edit`. All that one command asks for is saved together, or not at all."""

import sys
from argparse import Namespace
from pathlib import Path

from TopoLabLib.case.case import Case
from TopoLabLib.case.edits.pins import (
    PIN_KINDS,
    WHOLE_CASE,
    Decision,
    Dominance,
    Label,
    MarkLesion,
    Pin,
    Trace,
)
from TopoLabLib.case.edits.reshapes import RESHAPE_KINDS
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.rounding import format_point
from TopoLabLib.io.blinding import check_reader
from TopoLabLib.review.corrections import default_reader, without_edit
from TopoLabLib.review.doubt import to_check
from TopoLabLib.review.session import Session, changes_between, describe_changes
from TopoLabLib.scoring import Scorer
from TopoLabLib.study.consensus.adjudication import adjudicate, difference_at, needs_network
from TopoLabLib.volume import Image
from TopoLabLib.workflow.case_ct import read_ct
from TopoLabLib.workflow.pipeline import load_scorer
from TopoLabLib.workflow.results.case_folder import CaseFolder
from TopoLabLib.workflow.traces import latest_trace, remade, traced

SHIPPED_NAME = "topolab"  # a case of earlier shipped weights goes on with today's
_AT_A_POINT = (
    "reshape",
    "trace_to",
    "name",
    "trunk",
    "unpin",
    "tag",
    "scct_tag",
    "untag",
    *(n for n, pin in PIN_KINDS.items() if pin.points),
)
_OF_THE_CASE = (
    "status",
    "note",
    "remove",
    "discard_unplaced",
    *(n for n, pin in PIN_KINDS.items() if not pin.points),
)


def run_edit(arguments: Namespace) -> int:
    asked = {name for name in _AT_A_POINT + _OF_THE_CASE if getattr(arguments, name) not in (None, False, [])}
    if not arguments.lesion and (arguments.grade is not None or arguments.plaque):
        raise InputError("--grade and --plaque go with --lesion")
    if not asked and not arguments.list:
        raise InputError("say what to change, such as --at X Y Z --label LAD")
    if (arguments.at is None) != asked.isdisjoint(_AT_A_POINT):
        raise InputError("--at X Y Z and a change at that point, such as --label CLASS, go together")
    if arguments.take and len(asked.intersection(_AT_A_POINT)) > 1:
        raise InputError("--take goes with no other change at that point")
    bridges = bool(arguments.reshape and "to" in RESHAPE_KINDS[arguments.reshape].points)
    if arguments.to and not (bridges or arguments.lesion):
        raise InputError("--to goes with --bridge or --lesion")
    if arguments.relabel and not arguments.dominance:
        raise InputError("--relabel goes with --dominance")
    folder = CaseFolder(arguments.case)
    check_reader(
        folder.path.resolve().parent, default_reader() if arguments.reader is None else arguments.reader
    )
    before = folder.load()
    if asked:
        _change(folder, before, arguments)
    if arguments.list:
        _list(folder.load() if asked else before)
    return 0


def _list(case: Case) -> None:
    lost = {item.edit for item in case.unplaced}
    for number, edit in enumerate(case.corrections, 1):
        place = f" at {format_point(edit.at)}" if edit.at else ""
        by, time = case.who_and_when(edit)
        facts = (edit.describe() + place, by and f"by {by}", time, "not applied" * (edit in lost))
        print(f"{number}. {', '.join(filter(None, facts))}")
    if not case.edits:
        print("The case has no corrections.")


def _change(folder: CaseFolder, before: Case, arguments: Namespace) -> None:
    session = Session(before, arguments.reader)
    _remove(session, arguments)
    if arguments.trace or arguments.trace_to:
        _trace(session, arguments)
    if arguments.reshape:
        _reshape(session, arguments)
    if arguments.take:
        _settle(session, arguments)
    elif arguments.at:
        _edit_segment(session, arguments)
    _edit_case(session, arguments)
    case = session.case
    folder.save(case)

    print(f"{folder.name}: {describe_changes(changes_between(before, case)) or 'no name changed'}")
    if case.cad_rads != before.cad_rads:
        print(f"{folder.name}: CAD-RADS {case.cad_rads or 'is empty again'}")
    if arguments.at and not arguments.take and case.segment_at(arguments.at) in case.labelling.variants:
        print(f"{folder.name}: this label breaks the usual rules, and is kept as a variant")
    if before.review.status == "done" != case.review.status and not arguments.status:
        print(f"{folder.name}: it was done by {before.review.reader}, and is now in progress again")
    if arguments.status == "done" and (count := len(to_check(case))):
        print(f"{folder.name}: done, with {count} of its places unchecked; `findings` lists those first")
    if arguments.status == "done" and any(lesion.lacks_grade for lesion in case.lesions):
        print(f"{folder.name}: done, but a stenosis has no grade, which CAD-RADS needs")
    for warning in (*case.warnings, *folder.notices):
        print(f"{folder.name}: warning: {warning}", file=sys.stderr)


def _remove(session: Session, arguments: Namespace) -> None:
    listed = session.case.corrections
    for number in dict.fromkeys(arguments.remove):
        if not 1 <= number <= len(listed):
            raise InputError(
                f"there is no correction {number}; --list shows the {len(listed)} that the case has"
            )
        edit = listed[number - 1]
        if edit in session.case.placed.of(Trace):
            session.apply(remade(without_edit(session.case, edit), *_network(session.case, arguments)))
        else:
            network = _network(session.case, arguments) if session.needs_scores(edit) else (None, None)
            session.remove(edit, *network)


def _trace(session: Session, arguments: Namespace) -> None:
    case = session.case
    ct, model = read_ct(case), _network(case, arguments)[0]
    session.apply(traced(case, ct, model, arguments.at, arguments.trace_to, session.reader))
    trace, segment = latest_trace(session.case)
    print(f"Traced {trace.length_mm:.0f} mm of {session.case.vessel_of[segment].name}")


def _reshape(session: Session, arguments: Namespace) -> None:
    segment = session.case.segment_at(arguments.at)
    model, image = _network(session.case, arguments)
    session.reshape(arguments.reshape, segment, model, arguments.at, arguments.to, image)


def _settle(session: Session, arguments: Namespace) -> None:
    case = session.case
    difference = difference_at(case, arguments.at)
    choice = dict(zip(Decision.option_choices, (*difference.sides, *Decision.choices)))[arguments.take[-1]]
    network = _network(case, arguments) if needs_network(case, difference, choice) else (None, None)
    session.apply(adjudicate(case, difference, choice, session.reader, *network))
    print(f"{difference.title}. Decided; {len(session.case.open_differences)} to go")


def _network(case: Case, arguments: Namespace) -> tuple[Scorer, Image | None]:
    model, name = (
        load_scorer(arguments.model, arguments.device),
        case.scoring.model.get("name", "another checkpoint"),
    )
    is_its_own = (
        model.identity["sha256"] == case.scoring.model.get("sha256") or Path(name).stem == SHIPPED_NAME
    )
    if arguments.model is None and not is_its_own:
        raise InputError(f"this case was labelled with {name}; give that --model, or label it again first")
    return model, read_ct(case) if model.needs_image and case.source.image else None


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
        if kind.points and kind not in (Label, MarkLesion, Trace):
            _pin(session, arguments, kind, segment)
    for tag in arguments.tag:
        session.tag(segment, tag, near=at)
    for tag in arguments.scct_tag:
        session.tag_scct(segment, tag, near=at)
    for word in arguments.lesion or ():
        session.mark_lesion(at, arguments.to, word, arguments.grade, arguments.plaque)


def _pin(session: Session, arguments: Namespace, kind: type[Pin], segment: int) -> None:
    for value in getattr(arguments, kind.kind) or ():
        session.pin(kind, segment, value, arguments.at)


def _edit_case(session: Session, arguments: Namespace) -> None:
    for kind in PIN_KINDS.values():
        if not kind.points and kind is not Dominance:
            _pin(session, arguments, kind, WHOLE_CASE)
    for side in arguments.dominance or ():
        session.set_dominance(side, arguments.relabel)
    if arguments.discard_unplaced:
        session.discard_unplaced()
    if arguments.status:
        session.set_status(arguments.status.replace("-", " "), arguments.note)
    elif arguments.note is not None:
        session.set_note(arguments.note)
