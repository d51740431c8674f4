"""A heart as whole vessels with branches along them, the form in which its structure is easy to change."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from TopoLabLib.core.polyline import resample
from TopoLabLib.core.tree import Segment, Tree
from training.heart import Heart


@dataclass(eq=False)
class Branch:
    """Points lie about a millimetre apart, so a count of points serves as a length.

    Copies share their arrays: assign new ones, never write into them.
    """

    label: str | None
    points: np.ndarray
    radii: np.ndarray
    branches: list["Branch"] = field(default_factory=list)
    origin: int = 0  # the parent's point at which it leaves, at least 1
    variant: bool = False
    settled: bool = False  # its reader parted it from its parent against our reading rules, which let it be

    @property
    def last(self) -> int:
        return len(self.points) - 1

    def family(self) -> Iterator["Branch"]:
        """This vessel and all that hang from it, parents first."""
        yield self
        for branch in self.branches:
            yield from branch.family()

    def copy(self) -> "Branch":
        return replace(self, branches=[branch.copy() for branch in self.branches])

    def relabel(self, label: str) -> None:
        for vessel in self.family():
            vessel.label = label

    def displace(self, shift: Callable[[np.ndarray], np.ndarray]) -> None:
        for vessel in self.family():
            vessel.points = vessel.points + shift(vessel.points)

    def start_at(self, point: np.ndarray, reach_mm: float = 20.0) -> None:
        """Bend the first stretch so that it starts at a point; what lies far away stays."""
        start = self.points[0]
        self.displace(
            lambda p: (point - start) * np.exp(-np.linalg.norm(p - start, axis=1)[:, None] / reach_mm)
        )

    def attach(self, branch: "Branch", origin: int, reach_mm: float = 20.0) -> None:
        branch.origin, branch.settled = min(max(origin, 1), self.last), False
        branch.start_at(self.points[branch.origin], reach_mm)
        self.branches.append(branch)

    def nearest(self, point: np.ndarray) -> int:
        return int(np.linalg.norm(self.points - point, axis=1).argmin())

    def cut(self, last: int) -> "Branch":
        """End this vessel at a point, and return the rest with the branches beyond."""
        beyond = [
            replace(branch, origin=branch.origin - last) for branch in self.branches if branch.origin > last
        ]
        rest = Branch(self.label, self.points[last:], self.radii[last:], beyond, last)
        self.points, self.radii = self.points[: last + 1], self.radii[: last + 1]
        self.branches = [branch for branch in self.branches if branch.origin <= last]
        return rest

    def extend(self, onward: "Branch") -> None:
        """Carry on into a vessel that starts at this one's end."""
        self.branches = [branch for branch in self.branches if branch is not onward]
        self.branches += [replace(branch, origin=branch.origin + self.last) for branch in onward.branches]
        self.points = np.concatenate([self.points, onward.points[1:]])
        self.radii = np.concatenate([self.radii, onward.radii[1:]])


def all_vessels(roots: list[Branch]) -> list[Branch]:
    return [vessel for root in roots for vessel in root.family()]


def find(roots: list[Branch], label: str) -> Branch | None:
    return next((vessel for root in roots for vessel in root.family() if vessel.label == label), None)


def to_vessels(heart: Heart) -> list[Branch]:
    """The root vessels. At a fork, a vessel goes on in the longest child of its own class."""
    tree = heart.tree
    grown: dict[int, Branch] = {}
    for index in reversed(range(len(tree))):
        segment = tree.segments[index]
        vessel = Branch(heart.labels[index], *resample(segment.points, segment.radii, 1.0))
        vessel.variant = index in heart.variants
        vessel.branches = [replace(grown.pop(child), origin=vessel.last) for child in tree.children[index]]
        if alike := [b for b in vessel.branches if b.label == vessel.label and not b.variant]:
            vessel.extend(max(alike, key=lambda branch: branch.last))
        grown[index] = vessel
    return list(grown.values())[::-1]


def to_heart(roots: list[Branch]) -> Heart:
    segments: list[Segment] = []
    labels: list[str | None] = []
    variants: set[int] = set()

    def add(vessel: Branch, parent: int | None) -> None:
        if vessel.variant:
            variants.add(len(segments))
        first = 0
        for end in sorted({vessel.last, *(branch.origin for branch in vessel.branches)}):
            segments.append(Segment(parent, vessel.points[first : end + 1], vessel.radii[first : end + 1]))
            labels.append(vessel.label)
            first, parent = end, len(segments) - 1
            for branch in vessel.branches:
                if branch.origin == end:
                    add(branch, parent)

    for root in roots:
        add(root, None)
    return Heart(Tree(tuple(segments)), tuple(labels), frozenset(variants))
