from collections.abc import Callable

import networkx as nx

from TopoLabLib.centerline.coverage import restore, uncovered_mm3
from TopoLabLib.centerline.ostia import find_ostia
from TopoLabLib.centerline.skeleton import Skeleton
from TopoLabLib.centerline.thinning import thin
from TopoLabLib.centerline.voxels import VoxelSet
from TopoLabLib.errors import InputError
from TopoLabLib.graph import VesselGraph
from TopoLabLib.limits import check_grid, check_mask_size
from TopoLabLib.volume import Mask


def extract_graph(mask: Mask, progress: Callable[[str], None] | None = None) -> VesselGraph:
    """The centrelines of a mask of coronary arteries. `progress` is told each stage as it begins."""
    report = progress or (lambda stage: None)
    check_grid(mask.grid)
    check_mask_size(len(mask.voxels), mask.grid)
    if not len(mask.voxels):
        raise InputError("the mask is empty")
    report("Thinning")
    voxels = VoxelSet.from_mask(mask).filled()
    line = voxels.select(restore(voxels, thin(voxels)))
    report("Building the tree")
    skeleton = Skeleton.from_voxels(line, voxels.wall.query(line.points)[0])
    for a, b, edge in skeleton.graph.edges(data=True):
        edge["weight"] = -skeleton.radii[[a, b]].sum()
    forest = nx.minimum_spanning_tree(skeleton.graph)
    cuts = [edge for edge in skeleton.graph.edges if not forest.has_edge(*edge)]
    skeleton.graph = forest
    skeleton.prune(node for cut in cuts for node in cut)
    ostia = find_ostia(skeleton)
    nodes = sorted(skeleton.graph)
    number = {node: index for index, node in enumerate(nodes)}
    points, radii = skeleton.smoothed_points(ostia)[nodes], skeleton.radii[nodes]
    return VesselGraph(
        points + voxels.origin,
        radii,
        links=tuple((number[a], number[b]) for a, b in skeleton.graph.edges),
        ostia=tuple(number[node] for node in ostia),
        cuts=tuple((number[a], number[b]) for a, b in cuts),
        uncovered_mm3=uncovered_mm3(voxels, points, radii),
    )
