"""The steps from a mask to its graph, in order."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from TopoLabLib.centerline.aorta import Aorta, remove_aorta
from TopoLabLib.centerline.bridges import attach_pieces, join_ends
from TopoLabLib.centerline.coverage import restore, uncovered_mm3
from TopoLabLib.centerline.extra_ostia import find_extra_ostia
from TopoLabLib.centerline.inlet import find_inlets, with_stem
from TopoLabLib.centerline.loops import open_loops
from TopoLabLib.centerline.ostia import find_ostia
from TopoLabLib.centerline.skeleton import SHORTEST_TWIG_MM, Skeleton
from TopoLabLib.centerline.thinning import thin
from TopoLabLib.centerline.voxels import VoxelSet
from TopoLabLib.errors import InputError
from TopoLabLib.graph import Link, VesselGraph
from TopoLabLib.limits import MAX_SEGMENTS, MAX_VESSEL_ML, SHORTEST_TREE_MM, check_grid, check_mask_size
from TopoLabLib.volume import Mask

NOTABLE_SHARE = 0.2  # of the mask, loose or without a centreline, before it is worth a warning
FLAT_VOXELS = 1000
NO_VESSEL = f"the mask holds no vessel: nothing in it is thin and at least {SHORTEST_TREE_MM} mm long"


def extract_graph(mask: Mask, progress: Callable[[str], None] | None = None) -> VesselGraph:
    """The centrelines of a mask of coronary arteries. `progress` is told each stage as it begins."""
    report = progress or (lambda stage: None)
    check_grid(mask.grid)
    check_mask_size(len(mask.voxels), mask.grid)
    if not len(mask.voxels):
        raise InputError("the mask is empty")
    if len(mask.voxels) > FLAT_VOXELS and np.ptp(mask.voxels, axis=0).min() == 0:
        raise InputError("the mask lies in a single slice; it must follow the arteries through the volume")

    report("Cleaning the mask")
    voxels, aorta = remove_aorta(VoxelSet.from_mask(mask).filled())
    vessels = voxels.without_specks(SHORTEST_TWIG_MM)

    report("Thinning")
    skeleton = _skeleton_of(vessels)

    report("Building the trees")
    graph = _root_and_join(skeleton, aorta, vessels.wall)
    uncovered = uncovered_mm3(voxels, graph.points, graph.radii)
    warnings = graph.warnings
    if uncovered > NOTABLE_SHARE * voxels.volume_mm3:
        warnings += (
            f"{uncovered / voxels.volume_mm3:.0%} of the mask is specks or lumps without a centreline.",
        )
    points = graph.points + vessels.origin
    return replace(
        graph, points=points, uncovered_mm3=uncovered, aorta_mm3=aorta.volume_mm3, warnings=warnings
    )


def _skeleton_of(vessels: VoxelSet) -> Skeleton:
    if not len(vessels):
        raise InputError(NO_VESSEL)
    if vessels.volume_mm3 > MAX_VESSEL_ML * 1000:
        raise InputError(
            f"the mask holds more than {MAX_VESSEL_ML} ml of vessels; coronary arteries fill about 10"
        )
    _check_segments(vessels.pieces().max() + 1)
    on_skeleton = thin(vessels)
    # Spurs are not pruned yet, and several voxels meet at each fork.
    _check_segments((np.bincount(vessels.select(on_skeleton).touching_pairs().ravel()) != 2).sum() // 10)
    line = vessels.select(restore(vessels, on_skeleton))
    skeleton = Skeleton.from_voxels(line, vessels.wall.query(line.points)[0])
    skeleton.prune()
    _check_segments(len(skeleton.branches()))
    lengths = [skeleton.total_length(piece) for piece in skeleton.pieces()]
    if max(lengths) < SHORTEST_TREE_MM:
        raise InputError(NO_VESSEL)
    for piece, length in zip(skeleton.pieces(), lengths):
        if length < SHORTEST_TWIG_MM / 2:
            skeleton.graph.remove_nodes_from(piece)
    return skeleton


def _check_segments(count: int) -> None:
    if count > MAX_SEGMENTS:
        raise InputError(f"the mask has more than {MAX_SEGMENTS} segments; a heart's arteries have about 60")


def _root_and_join(skeleton: Skeleton, aorta: Aorta, wall: KDTree) -> VesselGraph:
    at_aorta = aorta.touches(skeleton)
    join_ends(skeleton)
    inlets = find_inlets(skeleton, find_ostia(skeleton, at_aorta))
    cuts = open_loops(skeleton, list(inlets))
    extra = find_extra_ostia(skeleton, list(inlets), at_aorta)
    attach_pieces(skeleton, [*inlets, *extra])
    if skeleton.bridges():  # a trunk may begin before a gap
        inlets = find_inlets(skeleton, inlets)
    ostia = [aorta.reach(skeleton, node) or with_stem(skeleton, node, wall) for node in (*inlets, *extra)]
    forks = skeleton.prune(keep=ostia, spurious=aorta.on_rim(skeleton))
    cuts = [(forks.get(a, a), forks.get(b, b)) for a, b in cuts]

    warnings = []
    if len(inlets) == 1:
        warnings.append("Only one coronary tree was found.")
    loose = sum(len(piece) for piece in skeleton.pieces() if set(piece).isdisjoint(ostia)) / len(
        skeleton.graph
    )
    if loose > NOTABLE_SHARE:
        warnings.append(
            f"{loose:.0%} of the centrelines could not be joined to an ostium, and have no label."
        )
    return replace(_to_graph(skeleton, ostia, cuts), warnings=tuple(warnings))


def _to_graph(skeleton: Skeleton, ostia: list[int], cuts: list[Link]) -> VesselGraph:
    nodes, bridges = sorted(skeleton.graph), skeleton.bridges()
    number = {node: index for index, node in enumerate(nodes)}

    def renumbered(links: list[Link]) -> tuple[Link, ...]:
        return tuple((number[a], number[b]) for a, b in links)

    return VesselGraph(
        skeleton.smoothed_points([*ostia, *(node for bridge in bridges for node in bridge)])[nodes],
        skeleton.radii[nodes],
        links=renumbered([(a, b) for a, b, bridge in skeleton.graph.edges(data="bridge") if not bridge]),
        ostia=tuple(number[node] for node in ostia),
        cuts=renumbered([(a, b) for a, b in cuts if a != b and not skeleton.graph.has_edge(a, b)]),
        bridges=renumbered(bridges),
    )
