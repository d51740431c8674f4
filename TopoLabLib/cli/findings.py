"""`topolab findings`."""

import sys
from argparse import Namespace

from TopoLabLib.cli import refusal
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.rounding import format_point
from TopoLabLib.review.doubt import largest_first, to_check
from TopoLabLib.workflow.results.case_folder import CaseFolder


def run_findings(arguments: Namespace) -> int:
    status = 0
    for folder in map(CaseFolder, arguments.cases):
        try:
            case = folder.load()
        except InputError as error:
            print(refusal(error), file=sys.stderr)
            status = 1
            continue
        lines = [
            f"{finding.text}, at {format_point(finding.at)}" + " (accepted)" * finding.accepted
            for finding in dict.fromkeys([*to_check(case, arguments.all), *largest_first([*case.findings])])
        ]
        for line in lines or ["nothing to check"]:
            print(f"{folder.name}: {line}")
    return status
