"""Opens each loop, and parts trees that touch, where two vessels most likely only met.

Blood runs into a loop from both sides, up to the cut. A good cut is narrow, and leaves no flow that
widens or that turns back at a fork.
"""

from itertools import pairwise

import networkx as nx
import numpy as np

from TopoLabLib.centerline.skeleton import Skeleton
from TopoLabLib.core.graph import Link

CALIBRE_COST = 3.0  # for each doubling of the radius at the cut
BRIDGE_GAIN = 3.0  # for cutting where the mask has a gap anyway
TURN_COST = 1.0  # for a right angle at a fork
WIDENING_COST = 0.3  # a millimetre
INWARD_COST = 0.03  # for each millimetre that the flow comes nearer to its ostium


def open_loops(skeleton: Skeleton, ostia: list[int]) -> list[Link]:
    """Leave a forest with at most one ostium in each piece, and return the steps that were cut."""
    loose = [piece for piece in skeleton.pieces() if set(piece).isdisjoint(ostia)]
    roots = ostia + [piece[np.argmax(skeleton.radii[piece])] for piece in loose]
    cuts = skeleton.narrowest_cuts(roots)
    with skeleton.without(cuts):
        parents = {child: parent for root in roots for parent, child in nx.bfs_edges(skeleton.graph, root)}
    for _ in range(2):  # one cut changes the loops that share a vessel with it
        before = list(cuts)
        for index, (a, b) in enumerate(cuts):
            ways = _path_to(a, parents), _path_to(b, parents)
            with skeleton.without(cuts[:index] + cuts[index + 1 :]):
                cuts[index] = _best_cut(skeleton, *ways)
            _move_cut(parents, *ways, cuts[index])
        if cuts == before:
            break
    in_mask = [(a, b) for a, b in cuts if "bridge" not in skeleton.graph[a][b]]
    skeleton.graph.remove_edges_from(cuts)
    return in_mask


def _path_to(node: int, parents: dict[int, int]) -> list[int]:
    path = [node]
    while path[-1] in parents:
        path.append(parents[path[-1]])
    return path[::-1]


def _move_cut(parents: dict[int, int], one_way: list[int], other_way: list[int], cut: Link) -> None:
    """Turn the flow round between the old cut, where the two ways end, and the new one."""
    for way, feeder in ((one_way, other_way[-1]), (other_way, one_way[-1])):
        for index, step in enumerate(pairwise(way), 1):
            if set(step) == set(cut):
                parents.update(pairwise([*way[index:], feeder]))


def _best_cut(skeleton: Skeleton, one_way: list[int], other_way: list[int]) -> Link:
    """The two ways run from a root to the two ends of the step that closes the loop."""
    start = max(sum(a == b for a, b in zip(one_way, other_way)) - 1, 0)
    stem, loop = one_way[:start], one_way[start:] + other_way[start:][::-1]
    forward = _flow_costs(skeleton, stem + loop, start)
    backward = _flow_costs(skeleton, stem + loop[::-1], start)[::-1]
    radii = skeleton.radii[loop]
    costs = forward + backward + CALIBRE_COST * np.log2((radii[1:] + radii[:-1]) / 2)
    costs -= [BRIDGE_GAIN * ("bridge" in skeleton.graph.get_edge_data(a, b)) for a, b in pairwise(loop)]
    best = int(np.argmin(np.round(costs, 6)))
    return loop[best], loop[best + 1]


def _flow_costs(skeleton: Skeleton, way: list[int], start: int) -> np.ndarray:
    """For each step from `start` on: the cost of the flow along `way` up to it, if that step is cut."""
    points, radii = skeleton.points[way], skeleton.radii[way]
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)[start:]
    even = np.convolve(np.pad(radii, 2, mode="edge"), np.ones(5) / 5, "valid")[start:]
    widening = np.maximum(np.log(even / np.minimum.accumulate(even)) - 0.3, 0)[1:]
    inward = np.maximum(-np.diff(np.linalg.norm(points - points[0], axis=1)), 0)[start:]
    taken = WIDENING_COST * widening * steps + INWARD_COST * inward  # paid if the flow takes the step
    reached = np.zeros(len(steps))  # paid if the flow reaches the step's start
    for index in range(max(start, 1), len(way) - 1):
        before, node, after = way[index - 1 : index + 2]
        if len(limbs := list(skeleton.graph.neighbors(node))) > 2:
            inflow = -skeleton.heading(node, before)
            for limb in limbs:
                if limb != before and (index > start or limb == after):
                    turn = TURN_COST * (1 - inflow @ skeleton.heading(node, limb)) ** 2
                    (taken if limb == after else reached)[index - start] += turn
    return np.cumsum(reached) + np.cumsum(taken) - taken
