"""Turns the finished skeleton into a smooth, compact VesselGraph."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from TopoLabLib.centerline.skeleton import Skeleton
from TopoLabLib.core.graph import Link, VesselGraph

SMOOTHING_MM = 0.7


def assemble(skeleton: Skeleton, ostia: list[int], cuts: list[Link]) -> VesselGraph:
    nodes, bridges = sorted(skeleton.graph), skeleton.bridges()
    number = {node: index for index, node in enumerate(nodes)}

    def renumbered(links: list[Link]) -> tuple[Link, ...]:
        return tuple(sorted((number[a], number[b]) for a, b in links))

    # Pruning may have drawn a cut's two sides back until they meet.
    cuts = [(a, b) for a, b in cuts if a != b and {a, b} <= number.keys() and b not in skeleton.graph[a]]
    return VesselGraph(
        _smoothed(skeleton, [*ostia, *(node for bridge in bridges for node in bridge)])[nodes],
        skeleton.radii[nodes],
        links=renumbered([(a, b) for a, b, bridge in skeleton.graph.edges(data="bridge") if not bridge]),
        ostia=tuple(number[node] for node in ostia),
        cuts=renumbered(cuts),
        bridges=renumbered(bridges),
    )


def _smoothed(skeleton: Skeleton, stops: list[int]) -> np.ndarray:
    """The points without the voxels' staircase, which adds a tenth to a length. Each branch's ends stay."""
    points = skeleton.points.copy()
    for branch in skeleton.branches(stops):
        if len(branch) > 2:
            sigma = max(1.0, SMOOTHING_MM * (len(branch) - 1) / skeleton.length(branch))
            chord = np.linspace(points[branch[0]], points[branch[-1]], len(branch))
            bow = points[branch] - chord
            # One period of an odd function, so that both ends stay where they are.
            bow = gaussian_filter1d(np.vstack([bow, -bow[-2:0:-1]]), sigma, axis=0, mode="wrap")
            points[branch[1:-1]] = (chord + bow[: len(branch)])[1:-1]
    return points
