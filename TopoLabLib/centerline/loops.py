"""Opens each loop, and parts trees that touch, where two vessels most likely only met.

Blood runs into a loop from both sides, up to the cut. A good cut is narrow, and leaves no flow that
widens or that turns back at a fork.
"""

from itertools import pairwise

import networkx as nx
import numpy as np

from TopoLabLib.centerline.skeleton import HEADING_MM, SOURCE, Skeleton
from TopoLabLib.graph import Link

CALIBRE_COST = 3.0  # for each doubling of the radius at the cut
TURN_COST = 1.0
WIDENING_COST = 0.3  # a millimetre
INWARD_COST = 0.03  # for each millimetre that the flow comes nearer to its ostium


def open_loops(skeleton: Skeleton, ostia: list[int]) -> list[Link]:
    """Leave a forest with at most one ostium in each piece, and return the steps that were cut."""
    loose = [piece for piece in skeleton.pieces() if set(piece).isdisjoint(ostia)]
    roots = ostia + [piece[np.argmax(skeleton.radii[piece])] for piece in loose]
    forest = skeleton.narrowly_cut(roots)
    cuts = [(a, b) for a, b in skeleton.graph.edges if not forest.has_edge(a, b)]
    for _ in range(2):  # one cut changes the loops that share a vessel with it
        for index, (a, b) in enumerate(cuts):
            parents = dict(nx.bfs_predecessors(forest, SOURCE))
            forest.add_edge(a, b)
            cuts[index] = _best_cut(skeleton, forest, _path_to(a, parents), _path_to(b, parents))
            forest.remove_edge(*cuts[index])
    in_mask = [(a, b) for a, b in cuts if "bridge" not in skeleton.graph[a][b]]
    skeleton.graph.remove_edges_from(cuts)
    return in_mask


def _path_to(node: int, parents: dict[int, int]) -> list[int]:
    path = [node]
    while parents[path[-1]] != SOURCE:
        path.append(parents[path[-1]])
    return path[::-1]


def _best_cut(skeleton: Skeleton, present: nx.Graph, one_way: list[int], other_way: list[int]) -> Link:
    """The two ways run from a root to the two ends of the step that closes the loop."""
    shared = sum(a == b for a, b in zip(one_way, other_way))
    stem, start = one_way[: max(shared - 1, 0)], max(shared - 1, 0)
    loop = one_way[start:] + other_way[start:][::-1]
    forward = _flow_costs(skeleton, present, stem + loop, start, shared > 0)
    backward = _flow_costs(skeleton, present, stem + loop[::-1], start, shared > 0)[::-1]
    radii = skeleton.radii[loop]
    costs = forward + backward + CALIBRE_COST * np.log2((radii[1:] + radii[:-1]) / 2)
    costs -= [3.0 * ("bridge" in skeleton.graph[a][b]) for a, b in pairwise(loop)]
    best = int(np.argmin(np.round(costs, 6)))
    return loop[best], loop[best + 1]


def _flow_costs(
    skeleton: Skeleton, present: nx.Graph, way: list[int], start: int, closed: bool
) -> np.ndarray:
    """For each step from `start` on: the cost of the flow along `way` up to it, if that step is cut."""
    points, radii = skeleton.points[way], skeleton.radii[way]
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)[start:]
    even = np.convolve(np.pad(radii, 2, mode="edge"), np.ones(5) / 5, "valid")[start:]
    widening = np.maximum(np.log(even / np.minimum.accumulate(even)) - 0.3, 0)[1:]
    inward = np.maximum(-np.diff(np.linalg.norm(points - points[0], axis=1)), 0)[start:]
    taken = WIDENING_COST * widening * steps + INWARD_COST * inward  # paid if the flow takes the step
    reached = np.zeros(len(steps))  # paid if the flow reaches the step's start
    for index in range(max(start, 1), len(way) - 1):
        node, before, after = way[index], way[index - 1], way[index + 1]
        if present.degree[node] > 2:
            inflow = -skeleton.heading(node, before, HEADING_MM)[0]
            for limb in present[node]:
                if limb not in (before, SOURCE) and (index > start or limb == after):
                    turn = TURN_COST * (1 - inflow @ skeleton.heading(node, limb, HEADING_MM)[0]) ** 2
                    (taken if limb == after else reached)[index - start] += turn
    return np.cumsum(reached) + np.cumsum(taken) - taken
