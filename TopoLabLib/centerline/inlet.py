"""Follows a trunk upstream from near its ostium to where it ends, or thins to a twig."""

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

from TopoLabLib.centerline.skeleton import HEADING_MM, SOURCE, Skeleton
from TopoLabLib.polyline import unit

REACH_MM = 20.0
THICK_SHARE = 0.8  # of the trunk's radius
THINNESS_COST = 12.0  # a millimetre, for each share below that


def find_inlets(skeleton: Skeleton, starts: dict[int, np.ndarray]) -> dict[int, np.ndarray]:
    """Move each node to its trunk's inlet. Each comes with the direction of the aorta, and keeps it."""
    forest = skeleton.narrowly_cut(starts)
    forest.remove_node(SOURCE)
    return {_follow_upstream(skeleton, forest, node, towards): towards for node, towards in starts.items()}


def _follow_upstream(skeleton: Skeleton, forest: nx.Graph, start: int, towards_aorta: np.ndarray) -> int:
    """The node that gains most in distance from the tree's volume and in nearness to the aorta."""
    steps = [
        (parent, child, forest[parent][child]["length"]) for parent, child in nx.bfs_edges(forest, start)
    ]
    volume, distance = np.zeros(len(skeleton.points)), np.full(len(skeleton.points), np.inf)
    distance[start] = 0
    for parent, child, length in steps:
        distance[child] = distance[parent] + length
    for parent, child, length in reversed(steps):
        volume[child] += length * skeleton.radii[child] ** 2
        volume[parent] += volume[child]
    share = skeleton.radii / np.percentile(skeleton.radii[distance <= REACH_MM], 90)
    thinness = THINNESS_COST * np.maximum(THICK_SHARE - share, 0)
    gains = {start: 0.0}
    for parent, child, length in steps:
        if distance[child] <= REACH_MM:
            left_behind = 1 - 2 * volume[child] / volume[start]
            nearer = (skeleton.points[child] - skeleton.points[parent]) @ towards_aorta
            # Towards the bulk of the tree, a thin stretch is a twig that the start lay on.
            gains[child] = (
                gains[parent] + nearer + length * (left_behind - np.sign(left_behind) * thinness[child])
            )
    best = max(gains, key=lambda node: round(gains[node], 6))
    # In a mask of one calibre throughout, nothing tells the trunk from a long twig at its ostium.
    return start if distance[best] > REACH_MM - 2 and np.ptp(share[list(gains)]) < 0.1 else best


def with_stem(skeleton: Skeleton, ostium: int, wall: KDTree) -> int:
    """Thinning swallows a short left main. If two thick vessels part at the ostium, lead it on up the lumen."""
    limbs = sorted(
        (skeleton.heading(ostium, first, HEADING_MM) for first in skeleton.graph[ostium]),
        key=lambda limb: -limb[1],
    )
    if len(limbs) < 2 or limbs[1][1] < 0.6 * limbs[0][1]:
        return ostium
    ahead = skeleton.points[ostium] - np.outer(np.arange(0.25, 8, 0.25), unit(limbs[0][0] + limbs[1][0]))
    steps = int(np.argmin(wall.query(ahead)[0] > max(0.7, 0.5 * skeleton.radii[ostium])))
    return skeleton.extend(ostium, ahead[steps - 1]) if steps >= 6 else ostium
