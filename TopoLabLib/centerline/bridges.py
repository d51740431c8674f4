"""Bridges the gaps of a mask that is in pieces, where the vessels on both sides line up."""

import heapq

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

from TopoLabLib.centerline.ends import Ends
from TopoLabLib.centerline.skeleton import Skeleton
from TopoLabLib.core.polyline import unit

LONGEST_MM = 20.0
SURE_COST = 10.0
HIGHEST_COST = 36.0
DETOUR_COST = 0.15  # for each millimetre by which a piece is entered further from the ostia than need be

Offer = tuple[float, int, int]  # cost, source, target


def join_ends(skeleton: Skeleton) -> None:
    """Bridge the plain cases, which need no ostium to decide: two ends that face each other."""
    ends = Ends(skeleton)
    nodes = np.flatnonzero(ends.is_end)
    a, b = nodes[KDTree(skeleton.points[nodes]).query_pairs(LONGEST_MM, output_type="ndarray")].T
    costs = np.minimum(ends.costs(a, b, -ends.inward[a]), ends.costs(b, a, -ends.inward[b]))
    joined = nx.utils.UnionFind()
    for cost, *bridge in sorted(zip(costs.tolist(), a.tolist(), b.tolist())):
        if cost >= SURE_COST:
            break
        one, other = ends.piece_of[bridge]
        if ends.is_end[bridge].all() and joined[one] != joined[other]:
            joined.union(one, other)
            ends.is_end[bridge] = False
            skeleton.bridge(*bridge)


def attach_pieces(skeleton: Skeleton, ostia: list[int]) -> None:
    """Grow the trees over their cheapest bridges, downstream. The skeleton must be a forest."""
    if nx.number_connected_components(skeleton.graph) == len(ostia):
        return
    ends, points = Ends(skeleton), skeleton.points
    pieces = ends.piece_of
    loose = set(range(len(ends.pieces))) - set(pieces[ostia].tolist())
    limits = np.array([_highest_cost(skeleton, piece) for piece in ends.pieces])
    detours = np.linalg.norm(points - points[ostia].mean(axis=0), axis=1)
    for piece in ends.pieces:
        detours[piece] -= detours[piece].min()

    def offers(root: int) -> list[Offer]:
        """The cheapest bridge from the root's piece to each loose one."""
        nodes, flow = _flow_from(skeleton, root)
        if root in ostia:  # the trunk may begin before a gap
            limbs = [skeleton.heading(root, n) * skeleton.radii[n] for n in skeleton.graph[root]]
            flow[0], ends.is_end[root] = -unit(sum(limbs, np.zeros(3))), True
        others = np.flatnonzero(np.isin(pieces, list(loose)))
        near = KDTree(points[nodes]).sparse_distance_matrix(KDTree(points[others]), LONGEST_MM, 2, "ndarray")
        at_an_end = ends.is_end[nodes[near["i"]]] | ends.is_end[others[near["j"]]]
        near = near[at_an_end | (near["v"] < LONGEST_MM / 3)]
        sources, targets = nodes[near["i"]], others[near["j"]]
        costs = ends.costs(sources, targets, flow[near["i"]]) + DETOUR_COST * detours[targets]
        order = np.lexsort((targets, sources, costs))
        best = order[np.unique(pieces[targets[order]], return_index=True)[1]]
        best = best[costs[best] < limits[pieces[targets[best]]]]
        return list(zip(costs[best].tolist(), sources[best].tolist(), targets[best].tolist()))

    waiting = sorted(offer for ostium in ostia for offer in offers(ostium))
    while waiting:
        _, source, target = heapq.heappop(waiting)
        if pieces[target] in loose:
            loose.remove(pieces[target])
            ends.is_end[target] = False
            for offer in offers(target):
                heapq.heappush(waiting, offer)
            skeleton.bridge(source, target)


def _highest_cost(skeleton: Skeleton, piece: list[int]) -> float:
    """A crumb lines up with something by chance, so it must lie closer than a long or thick vessel."""
    return min(HIGHEST_COST, 6 + skeleton.total_length(piece, HIGHEST_COST) + 5 * skeleton.radii[piece].max())


def _flow_from(skeleton: Skeleton, root: int) -> tuple[np.ndarray, np.ndarray]:
    """The nodes of a root's piece, the root first, and the direction in which blood arrives at each."""
    upstream = np.arange(len(skeleton.points))
    nodes = [root]
    for parent, child in nx.bfs_edges(skeleton.graph, root):
        upstream[child] = parent
        nodes.append(child)
    behind = np.array(nodes)
    for _ in range(8):
        behind = upstream[behind]
    return np.array(nodes), unit(skeleton.points[nodes] - skeleton.points[behind])
