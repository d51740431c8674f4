"""The selected place on a case, and the route along its vessel that the slider walks."""

from dataclasses import dataclass, replace

import numpy as np

from TopoLabLib.case.case import Case
from TopoLabLib.case.naming import Vessel, longest_path


@dataclass(frozen=True, eq=False)
class Selection:
    case: Case
    route: tuple[tuple[int, int], ...]  # the segment and the index of each point, from origin to tip
    step: int

    @classmethod
    def at(cls, case: Case, segment: int, index: int | None = None) -> "Selection":
        """A point of a segment; by default its middle."""
        tree, members = case.tree, case.vessel_of[segment].segments
        above = [s for s in tree.path_to(segment)[:-1] if s in members]
        below = longest_path(tree, [s for s in tree.subtree(segment) if s in members])
        route = tuple((s, i) for s in above + below for i in range(len(tree.segments[s].points)))
        count = len(tree.segments[segment].points)
        return cls(
            case, route, route.index((segment, count // 2 if index is None else min(index, count - 1)))
        )

    @property
    def segment(self) -> int:
        return self.route[self.step][0]

    @property
    def vessel(self) -> Vessel:
        return self.case.vessel_of[self.segment]

    @property
    def point(self) -> np.ndarray:
        segment, index = self.route[self.step]
        return self.case.tree.segments[segment].points[index]

    @property
    def from_ostium(self) -> list[int]:
        """The segments from the ostium, through the selected one, to the tip of its vessel."""
        return self.case.tree.path_to(self.route[-1][0])

    def walked_to(self, step: int) -> "Selection":
        return replace(self, step=step)

    def carried_to(self, case: Case) -> "Selection":
        """The same place in a later state of the case."""
        if case.tree is self.case.tree:
            return Selection.at(case, *self.route[self.step])
        segment = case.structure.locator.nearest(self.point)[0]
        distances = np.linalg.norm(case.tree.segments[segment].points - self.point, axis=1)
        return Selection.at(case, segment, int(distances.argmin()))
