"""One heart: its tree, the scores, the corrections, and all that follows from them. It never changes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from TopoLabLib.case.dominance import derive_dominance
from TopoLabLib.case.edits import Edit, Unplaced, format_point
from TopoLabLib.case.labelling import Labelling, label_tree, place_pins
from TopoLabLib.case.locating import as_point
from TopoLabLib.case.naming import REPORTABLE_MM, Vessel, find_vessels
from TopoLabLib.case.pin_kinds import Confirm, Label, Pin, PlacedPins
from TopoLabLib.case.structure import Structure
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.graph import Link, VesselGraph
from TopoLabLib.core.scheme import Scheme
from TopoLabLib.core.tree import Tree
from TopoLabLib.scoring import Scorer, Scoring
from TopoLabLib.volume import Image

STATUSES = ("new", "in progress", "done", "skipped")
UNLABELLED_COLOR = "#ffffff"
EXCLUDED_COLOR = "#2b2b2b"
MAX_CLICK_MM = 10.0


@dataclass(frozen=True)
class Source:
    """Where a case came from. Paths are absolute, or empty if unknown."""

    mask: str = ""
    segments: tuple[str, ...] = ()  # as given to --segment
    digest: str = ""  # of the mask's voxels, by which a moved file is known again
    image: str = ""
    patient: str = ""


@dataclass(frozen=True)
class Review:
    status: str = "new"
    reader: str = ""
    note: str = ""
    seconds: float = 0.0


@dataclass(frozen=True, eq=False)
class Case:
    structure: Structure
    scoring: Scoring
    pins: tuple[Pin, ...] = ()
    source: Source = field(default_factory=Source)
    review: Review = field(default_factory=Review)

    @property
    def graph(self) -> VesselGraph:
        return self.structure.graph

    @property
    def tree(self) -> Tree:
        return self.structure.tree

    @property
    def scheme(self) -> Scheme:
        return self.scoring.scheme

    @property
    def edits(self) -> tuple[Edit, ...]:
        return (*self.structure.edits, *self.pins)

    @cached_property
    def placed(self) -> PlacedPins:
        return place_pins(self.structure, self.scoring, self.pins)

    @cached_property
    def labelling(self) -> Labelling:
        return label_tree(self.tree, self.scoring, self.placed)

    @property
    def labels(self) -> tuple[str | None, ...]:
        return self.labelling.labels

    @cached_property
    def confidences(self) -> list[float]:
        """The probability of each segment's label; 0 where it has none."""
        rows = zip(self.labelling.probabilities, self.labels)
        return [float(row[self.scheme.names.index(label)]) if label else 0.0 for row, label in rows]

    @cached_property
    def vessels(self) -> list[Vessel]:
        names = {segment: pin.name for segment, pin in self.placed.labels.items() if pin.name}
        return find_vessels(self.tree, self.labels, self.scheme, names)

    @cached_property
    def vessel_of(self) -> dict[int, Vessel]:
        return {segment: vessel for vessel in self.vessels for segment in vessel.segments}

    @property
    def dominance(self) -> str:
        return self.placed.dominance or derive_dominance(self.labels)

    @property
    def unplaced(self) -> tuple[Unplaced, ...]:
        return (*self.structure.unplaced, *self.placed.unplaced)

    @property
    def warnings(self) -> list[str]:
        return [*self.graph.warnings, *self.scoring.scores.warnings, *map(str, self.unplaced)]

    def label_of(self, segment: int) -> str:
        if (label := self.labels[segment]) is None:
            raise InputError("this segment has no class yet; give it one first")
        return label

    def vessel_confidence(self, vessel: Vessel) -> float:
        """That of the least sure segment on its path."""
        return min(self.confidences[segment] for segment in vessel.path)

    def is_main(self, vessel: Vessel) -> bool:
        """Whether a picture should show its name: a trunk, or a branch that a report would mention."""
        if vessel.label is None:
            return False
        kind = self.scheme[vessel.label]
        if kind.trunk or vessel.name != vessel.label:
            return True
        anywhere = kind.root  # a class of branches that may start anywhere is the rest
        return vessel.length >= REPORTABLE_MM and not anywhere and not kind.numbered

    def color(self, segment: int) -> str:
        if label := self.labels[segment]:
            return self.scheme[label].color
        return EXCLUDED_COLOR if self.tree.segments[segment].standing == "excluded" else UNLABELLED_COLOR

    def tags(self, segment: int) -> list[str]:
        return self.placed.tags.get(segment, [])

    def bridges_in(self, segment: int) -> list[Link]:
        nodes = set(self.tree.segments[segment].nodes)
        return [bridge for bridge in self.graph.bridges if nodes.issuperset(bridge)]

    def likeliest(self, segment: int) -> list[tuple[str, float]]:
        """Every class with its probability, the likeliest first."""
        probabilities = self.labelling.probabilities[segment]
        order = np.argsort(-probabilities, kind="stable")
        return [(self.scheme.names[index], float(probabilities[index])) for index in order]

    def segment_at(self, point: ArrayLike) -> int:
        """The segment nearest to an LPS point."""
        segment, distance = self.structure.locator.nearest(point)
        if distance <= MAX_CLICK_MM:
            return segment
        as_ras = self.structure.locator.nearest(np.multiply(point, (-1, -1, 1)))[1] <= MAX_CLICK_MM
        hint = "; if the point is RAS, negate x and y" if as_ras else ""
        raise InputError(
            f"no vessel lies within {MAX_CLICK_MM:g} mm of {format_point(as_point(point))}{hint}"
        )

    def holding(self, labels: Mapping[int, str], kind: type[Label], by: str) -> "Case":
        """This case with as many pins added as it takes for these segments to have these labels."""
        case = self
        for _ in labels:
            segment = min((s for s, label in labels.items() if case.labels[s] != label), default=None)
            if segment is None:
                break
            at, along = case.structure.locator.anchor(segment)
            case = case.with_pin(segment, kind(at, along, value=labels[segment], by=by))
        return case

    def with_review(self, review: Review) -> "Case":
        """The same labels, not decoded again."""
        case = replace(self, review=review)
        vars(case).update(vars(self), review=review)
        return case

    def with_pin(self, segment: int, pin: Pin) -> "Case":
        """This case with a pin on a segment, and without the earlier pins that it replaces."""
        locator = self.structure.locator
        kept = (p for p in self.pins if not pin.replaces(p, p.segment(locator) == segment))
        return replace(self, pins=(*kept, pin))


def build_case(
    graph: VesselGraph,
    scorer: Scorer,
    image: Image | None = None,
    source: Source | None = None,
    previous: Case | None = None,
) -> Case:
    """Label a graph. The corrections and the review of `previous`, an earlier result, carry over."""
    structure = Structure.of(graph, previous.structure.edits if previous else ())
    if not structure.tree.attached:
        raise InputError("no artery with an ostium was found")
    case = Case(structure, Scoring.of(structure.tree, scorer, image), source=source or Source())
    if previous is None:
        return case
    case = replace(case, pins=previous.pins, source=source or previous.source, review=previous.review)
    if previous.review.status != "done":
        return case
    # A reader has accepted every label, so the network may not change one under the status "done".
    accepted = {segment: label for segment, label in enumerate(previous.labels) if label}
    if _same_tree(case.tree, previous.tree) and set(accepted.values()) <= set(case.scheme.names):
        return case.holding(accepted, Confirm, previous.review.reader)
    return replace(case, review=replace(case.review, status="in progress"))


def _same_tree(first: Tree, second: Tree) -> bool:
    return len(first) == len(second) and all(
        (a.parent, a.standing, a.points.shape) == (b.parent, b.standing, b.points.shape)
        and np.allclose(a.points, b.points, atol=0.01)
        for a, b in zip(first.segments, second.segments)
    )
