"""The undirected centreline graph of a mask, and the rooted tree that grows from it."""

from collections import deque
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from TopoLabLib.core.tree import Segment, Standing, Tree

Link = tuple[int, int]


@dataclass(frozen=True, eq=False)
class VesselGraph:
    """`links` and `bridges` together form a forest with at most one ostium in each piece."""

    points: np.ndarray  # (n, 3), smoothed, about a voxel apart
    radii: np.ndarray  # (n,)
    links: tuple[Link, ...]  # steps inside the mask
    ostia: tuple[int, ...]
    cuts: tuple[Link, ...] = ()  # steps inside the mask, left out to open a loop or to part two trees
    bridges: tuple[Link, ...] = ()  # straight jumps across a gap in the mask
    splits: tuple[int, ...] = ()  # a segment ends here although nothing forks
    excluded: tuple[
        int, ...
    ] = ()  # the segment that runs to or through this point is no artery, nor its subtree
    uncovered_mm3: float = 0.0  # mask volume that has no centreline, the aorta aside
    aorta_mm3: float = 0.0  # mask volume removed as aortic root
    warnings: tuple[str, ...] = ()

    def neighbours(self) -> list[list[int]]:
        neighbours: list[list[int]] = [[] for _ in self.points]
        for a, b in sorted((*self.links, *self.bridges)):
            neighbours[a].append(b)
            neighbours[b].append(a)
        return neighbours


def grow_tree(graph: VesselGraph) -> Tree:
    """Walk out from each ostium, then from the thickest end of each piece that has none."""
    neighbours = graph.neighbours()
    splits, excluded = set(graph.splits), set(graph.excluded)
    bridges = {*graph.bridges, *((b, a) for a, b in graph.bridges)}
    ends = sorted((i for i, near in enumerate(neighbours) if len(near) == 1), key=lambda i: -graph.radii[i])
    segments: list[Segment] = []
    seen: set[int] = set()
    for root in (*graph.ostia, *ends):
        if root in seen:
            continue
        seen.add(root)
        at_root: Standing = "attached" if root in graph.ostia else "loose"
        starts: deque[tuple[int, int, int | None]] = deque((root, first, None) for first in neighbours[root])
        while starts:
            fork, first, parent = starts.popleft()
            run = [fork, first]
            seen.add(first)
            while len(onward := [n for n in neighbours[run[-1]] if n not in seen]) == 1:
                if run[-1] in splits:
                    break
                run.append(onward[0])
                seen.add(onward[0])
            standing = at_root if parent is None else segments[parent].standing
            if not excluded.isdisjoint(run[1:]):
                standing = "excluded"
            starts.extend((run[-1], step, len(segments)) for step in onward)
            gaps = tuple(index for index, step in enumerate(pairwise(run)) if step in bridges)
            segments.append(Segment(parent, graph.points[run], graph.radii[run], standing, tuple(run), gaps))
    return Tree(tuple(segments))
