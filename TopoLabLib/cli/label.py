"""`topolab label` and `topolab demo`."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from tqdm import tqdm

from TopoLabLib.case.case import Case
from TopoLabLib.cli import refusal
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.resources import resource
from TopoLabLib.workflow.batch import BatchItem, run_batch
from TopoLabLib.workflow.case_ct import CtChoice
from TopoLabLib.workflow.discovery.case_names import absolute
from TopoLabLib.workflow.discovery.pairing import Pair, find_pairs, is_one_image, pair_with_images
from TopoLabLib.workflow.pipeline import load_scorer
from TopoLabLib.workflow.pool import default_workers
from TopoLabLib.workflow.results.listing import Results
from TopoLabLib.workflow.results.matching import Matching
from TopoLabLib.workflow.results.patients import patients_of
from TopoLabLib.workflow.results.recognition import Preference

DEMO_MASK = "Demo/synthetic_heart.nii.gz"


def run_demo(arguments: Namespace) -> int:
    print("The demo's heart is synthetic: it was made by code from an atlas, and is no patient's.")
    items = _items([Pair(resource(DEMO_MASK))], arguments.output, (), CtChoice())
    status = _run(items, arguments, workers=0)
    if status == 0:
        print(f"Look at {items[0].folder / 'preview.png'}, or drag centerlines.mrk.json into 3D Slicer.")
    return status


def run_label(arguments: Namespace) -> int:
    if arguments.output.exists() and not arguments.output.is_dir():
        raise InputError(f"{arguments.output}: it is a file, not a folder for results")
    pairs, refused = _find_inputs(arguments.masks, arguments.image, arguments.segment)
    for error in refused:
        print(refusal(error), file=sys.stderr)
    if arguments.accept_ct and len(pairs) > 1:
        raise InputError("--accept-ct is for one mask at a time, since it would let any wrong CT pass")
    ct = CtChoice(None, arguments.series, arguments.accept_ct)
    items = _items(pairs, arguments.output, arguments.segment, ct, arguments.patients, arguments.prefer)
    workers = default_workers(len(items)) if arguments.workers is None else max(0, arguments.workers)
    return _run(items, arguments, workers) or int(bool(refused))


def summary(name: str, case: Case, stops: int) -> str:
    graph = case.graph
    loose = sum(segment.length for segment in case.tree.segments if segment.standing == "loose")
    facts = [
        _count(sum(vessel.label is not None for vessel in case.vessels), "vessel"),
        _count(len(case.tree), "segment"),
        f"dominance {case.dominance}",
        f"{stops} to check",
        _count(len(graph.bridges), "bridge"),
        _count(len(case.structure.loop_cuts), "cut"),
        _count(len(case.grafts), "graft"),
        _count(len(case.findings), "finding"),
        f"{loose:.0f} mm not connected" if loose else "",
        f"{graph.uncovered_mm3:.0f} mm3 without centreline" if graph.uncovered_mm3 >= 1 else "",
        _count(len(case.edits), "correction"),
    ]
    return f"{name}: {', '.join(filter(None, facts))}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number > 1)}" if number else ""


def _find_inputs(
    inputs: Sequence[Path], image: Path | None, segments: Sequence[str]
) -> tuple[list[Pair], list[InputError]]:
    pairs, refused = list[Pair](), list[InputError]()
    for path in inputs:
        try:
            found = find_pairs(path, segments=segments) if path.is_dir() else [Pair(path)]
            pairs += [Pair(pair.mask) for pair in found]
        except InputError as error:
            refused.append(error)
        except OSError as error:
            refused.append(InputError(f"{path}: {error.strerror}"))
    if image is None:
        return pairs, refused
    if not is_one_image(image):
        pairs = pair_with_images([pair.mask for pair in pairs], image)
        refused += [InputError(f"{pair.mask}: {pair.problem}") for pair in pairs if pair.problem]
        return [pair for pair in pairs if pair.image], refused
    if len(pairs) > 1:
        raise InputError(f"{image}: one CT is for one mask; for several, give a folder of CTs")
    return [Pair(pair.mask, image) for pair in pairs], refused


def _items(
    pairs: Sequence[Pair],
    output: Path,
    segments: Sequence[str],
    ct: CtChoice,
    table: Path | None = None,
    prefer: Preference | None = None,
) -> list[BatchItem]:
    images = {absolute(pair.mask): pair.image for pair in pairs}
    placements = Matching(list(images), Results(absolute(output)), segments).placements
    patients, items = patients_of(placements, table, output), []
    for mask, placed in placements.items():
        unlisted = f"{table} does not give its patient" if table and mask not in patients else ""
        for warning in filter(None, (placed.notice, unlisted)):
            print(f"{placed.name}: warning: {warning}", file=sys.stderr)
        chosen, own_ct = tuple(segments) or placed.segments, replace(ct, path=images[mask])
        items.append(BatchItem(mask, output / placed.name, chosen, patients.get(mask, ""), own_ct, prefer))
    return items


def _run(items: Sequence[BatchItem], arguments: Namespace, workers: int) -> int:
    status = 0
    outcomes = run_batch(items, partial(load_scorer, arguments.model, arguments.device), workers)
    tqdm.monitor_interval = 0  # that thread would keep the batch from forking
    # disable=None shows the bar on a terminal only.
    for item, outcome in tqdm(
        outcomes, total=len(items), unit="case", leave=False, disable=len(items) < 2 or None
    ):
        if isinstance(outcome, InputError):
            tqdm.write(refusal(outcome), file=sys.stderr)
            status = 1
            continue
        tqdm.write(summary(item.folder.name, outcome.case, outcome.stops))
        if outcome.ct_title:
            tqdm.write(f"{item.folder.name}: its CT is {outcome.ct_title}")
        for warning in (*outcome.case.warnings, *outcome.notices):
            tqdm.write(f"{item.folder.name}: warning: {warning}", file=sys.stderr)
    return status
