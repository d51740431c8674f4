"""Bridges the gaps of a mask that is in pieces, where the vessels on both sides line up.

A bridge's cost is its length in millimetres, stretched by each bend that it needs.
"""

import heapq
from collections.abc import Iterator

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

from TopoLabLib.centerline.skeleton import Skeleton
from TopoLabLib.polyline import unit

LONGEST_MM = 20.0
HEADING_MM = 5.0
BEND_STRETCH = 2.0
TURN_COST = 3.0
SIDE_COST = 3.0  # for leaving or entering a vessel anywhere but at its end
WIDENING_COST = 8.0  # for each doubling of the radius, beyond the noise
CALIBRE_NOISE = 0.4
INWARD_COST = 0.15
SURE_COST = 10.0
HIGHEST_COST = 30.0
BESIDE_OSTIUM_MM = 12.0
SHORTEST_OWN_OSTIUM_MM = 10.0


class _Ends:
    """Each tip's direction into its vessel (zero for other nodes), and each node's radius clear of a tip."""

    def __init__(self, skeleton: Skeleton) -> None:
        self.skeleton = skeleton
        self.tips = np.array(skeleton.tips(), int)
        self.is_tip = np.isin(np.arange(len(skeleton.points)), self.tips)
        self.inward, self.calibre = np.zeros_like(skeleton.points), skeleton.radii.copy()
        self.thickest = np.zeros_like(self.calibre)  # of each node's piece
        for piece in skeleton.pieces():
            self.thickest[piece] = np.percentile(skeleton.radii[piece], 90)
        for tip in self.tips:
            self.inward[tip], self.calibre[tip] = skeleton.heading(
                tip, next(iter(skeleton.graph[tip])), HEADING_MM
            )

    def costs(self, sources: np.ndarray, targets: np.ndarray, flow: np.ndarray) -> np.ndarray:
        """Of bridges on which blood leaves `sources`, where it runs along `flow`, for `targets`."""
        jumps = self.skeleton.points[targets] - self.skeleton.points[sources]
        along, onward = unit(jumps), self.inward[targets]
        from_tip, to_tip = self.is_tip[sources], self.is_tip[targets]
        gap = np.maximum(
            np.linalg.norm(jumps, axis=1) - self.skeleton.radii[sources] - self.skeleton.radii[targets], 0
        )
        leaving = np.maximum(np.where(from_tip, 1, 0.5) - (flow * along).sum(axis=1), 0)
        entering = np.where(to_tip, 1 - (onward * along).sum(axis=1), 0.3)
        turn = np.maximum(np.where(from_tip, 0.7, 0.2) - (flow * onward).sum(axis=1), 0) * to_tip
        neck = np.minimum(self.calibre[sources], self.calibre[targets])
        widening = np.maximum(np.log2(self.thickest[targets] / neck) - CALIBRE_NOISE, 0)
        return (
            gap
            + (gap + 1) * BEND_STRETCH * (leaving + entering)
            + TURN_COST * turn
            + SIDE_COST * (~from_tip + 2 * ~to_tip)
            + WIDENING_COST * widening
        )


def join_ends(skeleton: Skeleton) -> None:
    """Bridge the plain cases, which need no ostium to decide: two ends that face each other."""
    pieces = skeleton.piece_numbers()
    if pieces.max() < 1:
        return
    ends = _Ends(skeleton)
    a, b = ends.tips[KDTree(skeleton.points[ends.tips]).query_pairs(LONGEST_MM, output_type="ndarray")].T
    costs = np.minimum(ends.costs(a, b, -ends.inward[a]), ends.costs(b, a, -ends.inward[b]))
    joined = nx.utils.UnionFind()
    for cost, one, other in sorted(zip(costs.tolist(), a.tolist(), b.tolist())):
        free = skeleton.graph.degree[one] == skeleton.graph.degree[other] == 1
        if cost < SURE_COST and free and joined[pieces[one]] != joined[pieces[other]]:
            joined.union(pieces[one], pieces[other])
            skeleton.bridge(one, other)


def attach_pieces(skeleton: Skeleton, ostia: list[int]) -> None:
    """Grow the trees over their cheapest bridges, downstream. The skeleton must be a forest."""
    members, pieces = skeleton.pieces(), skeleton.piece_numbers()
    loose = set(range(len(members))) - set(pieces[ostia])
    if not loose:
        return
    ends = _Ends(skeleton)
    ends.is_tip[ostia] = False
    # A speck lines up with something by chance, so it must lie closer than a long vessel.
    limits = np.array([min(HIGHEST_COST, 8 + _length(skeleton, piece)) for piece in members])
    # A piece is mostly entered where it is nearest to the aorta.
    detours = np.linalg.norm(skeleton.points - skeleton.points[ostia].mean(axis=0), axis=1)
    for piece in members:
        detours[piece] -= detours[piece].min()

    def offers(root: int) -> Iterator[tuple[float, int, int]]:
        if not loose:
            return
        nodes, flow = _flow_from(skeleton, root)
        others = np.concatenate([members[piece] for piece in sorted(loose)])
        near = KDTree(skeleton.points[nodes]).sparse_distance_matrix(
            KDTree(skeleton.points[others]), LONGEST_MM, output_type="ndarray"
        )
        near = near[
            ends.is_tip[nodes[near["i"]]] | ends.is_tip[others[near["j"]]] | (near["v"] < LONGEST_MM * 0.6)
        ]
        sources, targets = nodes[near["i"]], others[near["j"]]
        costs = ends.costs(sources, targets, flow[near["i"]]) + INWARD_COST * detours[targets]
        cheap = costs < limits[pieces[targets]]
        yield from zip(costs[cheap].tolist(), sources[cheap].tolist(), targets[cheap].tolist())

    waiting = sorted(offer for ostium in ostia for offer in offers(ostium))
    while waiting and loose:
        _, source, target = heapq.heappop(waiting)
        if pieces[target] in loose:
            loose.remove(pieces[target])
            ends.is_tip[target] = False
            for offer in offers(target):
                heapq.heappush(waiting, offer)
            skeleton.bridge(source, target)


def _length(skeleton: Skeleton, piece: list[int]) -> float:
    return sum(length for _, _, length in skeleton.graph.edges(piece, data="length"))


def _flow_from(skeleton: Skeleton, root: int) -> tuple[np.ndarray, np.ndarray]:
    """The nodes of a root's piece, and the direction in which blood arrives at each."""
    upstream = np.arange(len(skeleton.points))
    nodes = [root]
    for parent, child in nx.bfs_edges(skeleton.graph, root):
        upstream[child] = parent
        nodes.append(child)
    behind = np.array(nodes)
    for _ in range(8):
        behind = upstream[behind]
    return np.array(nodes), unit(skeleton.points[nodes] - skeleton.points[behind])
