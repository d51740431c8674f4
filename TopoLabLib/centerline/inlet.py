"""Follows a trunk upstream from near its ostium to where it ends, or thins to a twig."""

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

from TopoLabLib.centerline.skeleton import Skeleton
from TopoLabLib.core.polyline import unit

REACH_MM = 25.0
THICK_SHARE = 0.8  # of the trunk's radius
THINNESS_COST = 12.0  # a millimetre, for each share below that; a millimetre upstream gains up to 2
FLAT_COST, FLAT_TIP_GAIN = 1.6, 6.0
SHORTEST_STEM_MM = 1.5


def find_inlets(skeleton: Skeleton, starts: dict[int, np.ndarray]) -> dict[int, np.ndarray]:
    """Move each node to its trunk's inlet. Each comes with the direction of the aorta, and keeps it."""
    with skeleton.without(skeleton.narrowest_cuts(starts)):
        return {_follow_upstream(skeleton, node, towards): towards for node, towards in starts.items()}


def with_stem(skeleton: Skeleton, ostium: int, wall: KDTree) -> int:
    """Thinning swallows a short left main. Where two thick vessels part at the ostium, add it again."""
    firsts = np.array(list(skeleton.graph[ostium]))
    calibres = np.array([skeleton.radii[skeleton.ahead(ostium, first, 12.0)[-8:]].mean() for first in firsts])
    limbs = [skeleton.heading(ostium, first) for first in firsts[calibres > 0.6 * calibres.max()]]
    if len(limbs) < 2:
        return ostium
    lengths = np.arange(0, 8, 0.25)
    upstream = skeleton.points[ostium] - np.outer(lengths, unit(np.sum(limbs, axis=0)))
    in_lumen = wall.query(upstream)[0] > max(skeleton.voxel_mm, skeleton.radii[ostium] / 2)
    last = max(int(np.argmin(in_lumen)) - 1, 0)
    return skeleton.extend(ostium, upstream[last]) if lengths[last] >= SHORTEST_STEM_MM else ostium


def _follow_upstream(skeleton: Skeleton, start: int, towards_aorta: np.ndarray) -> int:
    """The node that gains most in distance from the tree's volume and in nearness to the aorta."""
    forest = skeleton.graph
    steps = [(a, b, forest.get_edge_data(a, b)["length"]) for a, b in nx.bfs_edges(forest, start)]
    distance = np.full(len(skeleton.points), np.inf)
    distance[start] = 0
    for parent, child, length in steps:
        distance[child] = distance[parent] + length
    near = distance <= REACH_MM
    share = skeleton.radii / np.percentile(skeleton.radii[near], 90) * near
    volume, share_beyond, areas = [0.0] * len(share), share.tolist(), (skeleton.radii**2).tolist()
    for parent, child, length in reversed(steps):
        volume[child] += length * areas[child]
        volume[parent] += volume[child]
        share_beyond[parent] = max(share_beyond[parent], share_beyond[child])

    gains, on_twig = {start: 0.0}, {start: share[start] < THICK_SHARE}
    for parent, child, length in steps:
        if not near[child]:
            continue
        left_behind = 1 - 2 * volume[child] / volume[start]
        on_twig[child] = on_twig[parent] and share[child] < THICK_SHARE
        if left_behind > 0:  # upstream, a thin stretch is a twig, unless the trunk goes on beyond a stenosis
            rate = left_behind - THINNESS_COST * max(THICK_SHARE - share_beyond[child], 0)
        else:  # downstream, a twig that the start lay on is worth leaving; a stenosis is not
            rate = left_behind + THINNESS_COST * (THICK_SHARE - share[child]) * on_twig[child]
        nearer = (skeleton.points[child] - skeleton.points[parent]) @ towards_aorta
        gains[child] = gains[parent] + nearer + length * rate
    if np.ptp(np.percentile(share[near], [10, 90])) < 0.1:
        # In a mask of one calibre throughout, a long twig would draw the ostium out along itself.
        for node in gains:
            gains[node] += FLAT_TIP_GAIN * (forest.degree[node] == 1) - FLAT_COST * distance[node]
    return max(gains, key=lambda node: round(gains[node], 6))
