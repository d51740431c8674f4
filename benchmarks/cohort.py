"""How long a project's tables, agreement and consensus take for a cohort.

    python -m benchmarks.cohort MASKS [--cases 200] [--segment 1]

The masks are labelled once and stored again and again under new names, as two readers' finished cases.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from TopoLabLib import Session, label, load_scorer
from TopoLabLib.case.case import Case
from TopoLabLib.io.tree_json import FILE_NAME, case_to_json
from TopoLabLib.study.agreement import compare_folders
from TopoLabLib.study.merge import merge
from TopoLabLib.study.tables import write_tables
from TopoLabLib.workflow.scanning import find_volumes


def reading(case: Case, reader: str) -> Case:
    """Reader B gives the last artery another class, so that each case has a difference."""
    session = Session(case, reader)
    if reader == "B":
        last = case.tree.attached[-1]
        session.label(last, "Other" if case.labels[last] != "Other" else "D")
    session.set_status("done")
    return session.case


def store(cases: list[Case], count: int, results: Path) -> None:
    for number, case in zip(range(count), cycle(cases)):
        (folder := results / f"case{number}").mkdir(parents=True)
        source = replace(case.source, patient=folder.name, origin=folder.name)
        (folder / FILE_NAME).write_text(case_to_json(case.with_source(source)))


def report(title: str, job: Callable[[], object]) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    job()
    print(f"| {title} | {time.perf_counter() - wall:.1f} | {time.process_time() - cpu:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("masks", type=Path)
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--segment", action="append", default=[])
    arguments = parser.parse_args()
    model = load_scorer()
    cases = [label(mask, arguments.segment, model) for mask in find_volumes(arguments.masks)]
    with tempfile.TemporaryDirectory() as scratch:
        first, second, output = (Path(scratch) / name for name in ("A", "B", "out"))
        for results in (first, second):
            store([reading(case, results.name) for case in cases], arguments.cases, results)
        print(f"| {arguments.cases} cases | seconds | CPU seconds |\n|---|---|---|")
        report("`tables`", lambda: write_tables(first, output))
        report("`compare`", lambda: compare_folders(first, second).figures())
        report("`merge`", lambda: merge(first, second, output))


if __name__ == "__main__":
    main()
