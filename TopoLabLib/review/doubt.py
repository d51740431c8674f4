"""Where a reader should look: the stops, by what each is expected to save."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from TopoLabLib.case.anatomy.finding import Finding
from TopoLabLib.case.case import Case
from TopoLabLib.case.confidence import given_the_tree
from TopoLabLib.case.consensus import Difference
from TopoLabLib.case.edits.pins import Confirm, Dominance, Label, Pin
from TopoLabLib.case.edits.structure import Structure
from TopoLabLib.case.labelling import label_tree
from TopoLabLib.decoding.pins import SURE
from TopoLabLib.scoring import Scoring

WORTH_A_STOP_MM = 6.0  # of vessel that is expected to be wrong


def to_check(case: Case, minor: bool = False, least_mm: float = WORTH_A_STOP_MM) -> list[Finding]:
    """The open findings and doubtful labels that are worth a stop, the largest first.

    `minor` adds every other finding, and every label that is not sure. In a consensus two readers have been
    through all those, and only their differences are left.
    """
    if case.consensus is not None:
        return [_disputed(case, difference) for difference in case.open_differences]
    findings = [f for f in case.findings if not f.accepted and (minor or f.saves_mm >= least_mm)]
    return largest_first([*findings, *_label_stops(case, minor, least_mm)])


def largest_first(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -finding.saves_mm)


def difference_of(case: Case, finding: Finding) -> Difference | None:
    """The open difference that a place to check stands for, if any."""
    return next((d for d in case.open_differences if (d.title, d.at) == (finding.subject, finding.at)), None)


def _disputed(case: Case, difference: Difference) -> Finding:
    segment = case.structure.locator.nearest(difference.at)[0]
    return Finding("difference", segment, difference.at, "{title}", {"title": difference.title})


def _label_stops(case: Case, minor: bool, least_mm: float) -> Iterator[Finding]:
    """They are planned at the last correction, and a confirmation can only strike some off.

    Doubt about the tree is left out here, since the findings list it once, at its own place.
    """
    pins = tuple(pin for pin in case.pins if isinstance(pin, Label | Dominance))
    corrected = max((n for n, pin in enumerate(pins, 1) if not isinstance(pin, Confirm)), default=0)
    for count in range(corrected, len(pins) + 1):  # after new scores, a confirmation may be a correction
        labels, doubts = _plan(case.structure, case.scoring, pins[:count], minor, least_mm)
        if labels == case.labels:
            break
    settled = {other for segment in case.placed.labels for other in _settled_with(case, segment)}
    return (_question(case, segment, saves_mm) for segment, saves_mm in doubts if segment not in settled)


@lru_cache(maxsize=4)
def _plan(
    structure: Structure, scoring: Scoring, pins: tuple[Pin, ...], minor: bool, least_mm: float
) -> tuple[tuple[str | None, ...], list[tuple[int, float]]]:
    """The labels, and each stop's segment and worth for a reader who confirms one after the other.

    The tree is decoded again after each, so that one doubt, as about both limbs of a fork, is one stop.
    """
    case, doubts = Case(structure, scoring, pins), list[tuple[int, float]]()
    placed, labelling = case.placed, case.labelling
    while True:
        chances = 1 - np.array(given_the_tree(case.tree, labelling))
        chances[[other for segment in placed.labels for other in _settled_with(case, segment)]] = 0
        waiting = [
            (saves_mm, segment)
            for segment, chance, saves_mm in _stakes(case, chances)
            if saves_mm >= least_mm or (minor and chance > 1 - SURE)
        ]
        if not waiting:
            return case.labels, doubts
        saves_mm, segment = max(waiting)
        doubts.append((segment, saves_mm))
        placed = replace(placed, labels={segment: Confirm(value=case.labels[segment] or "")} | placed.labels)
        labelling = label_tree(case.tree, scoring, placed)


def _stakes(case: Case, chances: np.ndarray) -> Iterator[tuple[int, float, float]]:
    """Each segment at which a label is decided, its chance to be wrong, and the expected wrong length.

    A branch has one class throughout, which is decided at its origin. A trunk may be lost at any fork.
    """
    lengths = np.array([segment.length for segment in case.tree.segments])
    for vessel in (vessel for vessel in case.vessels if vessel.label):
        own, along = chances[list(vessel.segments)], lengths[list(vessel.segments)]
        if case.scheme[vessel.label or ""].trunk:
            for place in np.flatnonzero(own):
                wrong_too = np.minimum(own[place:], own[place])
                yield vessel.segments[place], own[place], float(wrong_too @ along[place:])
        elif own.any():
            yield vessel.segments[0], own.max(), float(own @ along)


def _settled_with(case: Case, segment: int) -> tuple[int, ...]:
    """What a reader's label vouches for: all of a branch, or a trunk down to there."""
    vessel = case.vessel_of[segment]
    if vessel.label and case.scheme[vessel.label].trunk:
        return vessel.segments[: vessel.segments.index(segment) + 1]
    return vessel.segments


def _question(case: Case, segment: int, saves_mm: float) -> Finding:
    others = (case.scheme[name] for name, _ in case.likeliest(segment) if name != case.labels[segment])
    other = next(others, case.scheme.classes[0])
    return Finding(
        "label",
        segment,
        case.structure.locator.anchor(segment, case.tree.segments[segment].points[0])[0],
        "Is this {vessel} or {other} ({meaning})?",
        {"vessel": case.vessel_of[segment].name, "other": other.name, "meaning": other.title.lower()},
        saves_mm=saves_mm,
    )
