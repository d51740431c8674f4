"""The steps from a mask to its graph, in order."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from TopoLabLib.centerline.aorta import Aorta, remove_aorta
from TopoLabLib.centerline.bridges import attach_pieces, join_ends
from TopoLabLib.centerline.coverage import restore, uncovered_mm3
from TopoLabLib.centerline.inlet import find_inlets
from TopoLabLib.centerline.loops import open_loops
from TopoLabLib.centerline.ostia import find_ostia
from TopoLabLib.centerline.skeleton import SHORTEST_TWIG_MM, Skeleton
from TopoLabLib.centerline.thinning import thin
from TopoLabLib.centerline.voxels import VoxelSet
from TopoLabLib.errors import InputError
from TopoLabLib.graph import Link, VesselGraph
from TopoLabLib.limits import check_grid, check_mask_size
from TopoLabLib.volume import Mask


def extract_graph(mask: Mask, progress: Callable[[str], None] | None = None) -> VesselGraph:
    """The centrelines of a mask of coronary arteries. `progress` is told each stage as it begins."""
    report = progress or (lambda stage: None)
    check_grid(mask.grid)
    check_mask_size(len(mask.voxels), mask.grid)
    if not len(mask.voxels):
        raise InputError("the mask is empty")

    report("Cleaning the mask")
    voxels, aorta = remove_aorta(VoxelSet.from_mask(mask).filled())
    vessels = voxels.without_specks(SHORTEST_TWIG_MM)

    report("Thinning")
    skeleton = _skeleton_of(vessels)

    report("Building the trees")
    graph = _root_and_join(skeleton, aorta)
    return replace(
        graph,
        points=graph.points + vessels.origin,
        uncovered_mm3=uncovered_mm3(voxels, graph.points, graph.radii),
        aorta_mm3=aorta.volume_mm3,
    )


def _skeleton_of(vessels: VoxelSet) -> Skeleton:
    line = vessels.select(restore(vessels, thin(vessels)))
    skeleton = Skeleton.from_voxels(line, vessels.wall.query(line.points)[0])
    skeleton.prune()
    skeleton.graph.remove_nodes_from([piece[0] for piece in skeleton.pieces() if len(piece) == 1])
    return skeleton


def _root_and_join(skeleton: Skeleton, aorta: Aorta) -> VesselGraph:
    join_ends(skeleton)
    inlets = find_inlets(skeleton, find_ostia(skeleton, aorta.touches(skeleton)))
    ostia = list(inlets)
    cuts = open_loops(skeleton, ostia)
    attach_pieces(skeleton, ostia)
    ostia = [aorta.reach(skeleton, ostium) for ostium in find_inlets(skeleton, inlets)]
    aorta.trim_rim(skeleton, ostia)
    return _to_graph(skeleton, ostia, cuts)


def _nearest_nodes(skeleton: Skeleton, points: np.ndarray) -> tuple[list[int], np.ndarray]:
    nodes = np.array(skeleton.graph)
    distances, nearest = KDTree(skeleton.points[nodes]).query(points)
    return nodes[nearest].tolist(), distances


def _to_graph(skeleton: Skeleton, ostia: list[int], cuts: list[Link]) -> VesselGraph:
    nodes, bridges = sorted(skeleton.graph), skeleton.bridges()
    number = {node: index for index, node in enumerate(nodes)}
    cuts = [(a, b) for a, b in cuts if a in number and b in number]

    def renumbered(links: list[Link]) -> tuple[Link, ...]:
        return tuple((number[a], number[b]) for a, b in links)

    return VesselGraph(
        skeleton.smoothed_points([*ostia, *(node for bridge in bridges for node in bridge)])[nodes],
        skeleton.radii[nodes],
        links=renumbered([(a, b) for a, b, bridge in skeleton.graph.edges(data="bridge") if not bridge]),
        ostia=tuple(number[node] for node in ostia),
        cuts=renumbered(cuts),
        bridges=renumbered(bridges),
    )
