"""`topolab export`, `topolab compare` and `topolab cases`."""

import math
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from TopoLabLib.case.edits import format_point
from TopoLabLib.cli import refusal
from TopoLabLib.core.errors import InputError
from TopoLabLib.io.fields import naming_file
from TopoLabLib.io.tree_json import read_case
from TopoLabLib.workflow.case_folder import CaseFolder
from TopoLabLib.workflow.compare import Agreement, compare, readings_in
from TopoLabLib.workflow.export import export, load_current, own_mask
from TopoLabLib.workflow.worklist import Worklist, link_image


def run_export(arguments: Namespace) -> int:
    if isinstance(arguments.mask, Path) and len(arguments.cases) > 1:
        raise InputError("one mask is for one case; --mask by itself uses each case's own")
    status = 0
    for path in arguments.cases:
        try:
            _export_case(CaseFolder(path), arguments)
        except InputError as error:
            print(refusal(error), file=sys.stderr)
            status = 1
    return status


def _export_case(folder: CaseFolder, arguments: Namespace) -> None:
    case, mask = load_current(folder), arguments.mask
    if mask is True or (mask is None and arguments.by):
        mask = own_mask(case, folder)
    elif arguments.segment:
        case = case.with_source(replace(case.source, segments=tuple(arguments.segment)))
    written = export(case, folder.path, mask, arguments.by or "class")
    print(f"{folder.name}: wrote {', '.join(path.name for path in written)}")


def run_compare(arguments: Namespace) -> int:
    for path in (arguments.first, arguments.second):
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
    firsts, seconds = readings_in(arguments.first), readings_in(arguments.second)
    if firsts is None and seconds is None:
        _print_agreement("", compare(arguments.first, arguments.second))
        return 0
    if firsts is None or seconds is None:
        raise InputError("compare two cases, or two folders of cases, not one of each")
    if firsts.keys().isdisjoint(seconds):
        raise InputError(f"{arguments.first} and {arguments.second} have no case in common")
    agreements, status = [], 0
    for name in sorted(firsts | seconds):
        if name not in firsts or name not in seconds:
            print(f"{name}: only in {arguments.first if name in firsts else arguments.second}")
            continue
        try:
            with naming_file(firsts[name]):
                agreements.append(compare(firsts[name], seconds[name]))
            _print_agreement(f"{name}: ", agreements[-1])
        except InputError as error:
            print(refusal(error), file=sys.stderr)
            status = 1
    if agreements:
        _print_agreement(f"all {len(agreements)} compared: ", sum(agreements, Agreement()))
    return status


def _print_agreement(prefix: str, agreement: Agreement) -> None:
    unmatched = f"; {agreement.unmatched_mm:.0f} mm lie in one tree only" * (agreement.unmatched_mm >= 1)
    print(
        f"{prefix}kappa {agreement.kappa:.3f}, "
        f"the same class on {agreement.share:.1%} of {agreement.matched_mm:.0f} mm{unmatched}"
    )
    for item in agreement.differences:
        print(f"  {item.first} in A, {item.second} in B: {item.length:.1f} mm at {format_point(item.at)}")


def run_cases(arguments: Namespace) -> int:
    worklist = Worklist(
        arguments.masks, arguments.output, arguments.image, segments=arguments.segment, read_at_most=math.inf
    )
    for entry in worklist.entries:
        state = worklist.state(entry)
        problem = state.problem
        if state.labelled and entry.image and not problem:
            problem = link_image(entry, read_case(entry.folder))
        edits = f"edits: {state.edit_count}" if state.edit_count else ""
        print(
            f"{entry.name}: "
            + ", ".join(filter(None, (state.review.status, edits, state.review.note, problem)))
        )
    print(f"Wrote {worklist.write_table()}")
    return 0
