"""The steps from a mask to its graph, in order."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from TopoLabLib.centerline.aorta import Aorta, remove_aorta
from TopoLabLib.centerline.assemble import assemble
from TopoLabLib.centerline.bridges import attach_pieces, join_ends
from TopoLabLib.centerline.extra_ostia import part_extra_ostia
from TopoLabLib.centerline.inlet import find_inlets, with_stem
from TopoLabLib.centerline.loops import open_loops
from TopoLabLib.centerline.lost_parts import restore, uncovered_mm3
from TopoLabLib.centerline.ostia import find_ostia
from TopoLabLib.centerline.skeleton import SHORTEST_TWIG_MM, Skeleton
from TopoLabLib.centerline.thinning import thin
from TopoLabLib.centerline.voxels import VoxelSet
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.graph import VesselGraph
from TopoLabLib.core.limits import NO_VESSEL, SHORTEST_TREE_MM, check_mask, check_segments, check_vessels
from TopoLabLib.volume import Mask

NOTABLE_SHARE = 0.2  # of the mask, loose or without a centreline, before it is worth a warning


def extract_graph(mask: Mask, progress: Callable[[str], None] | None = None) -> VesselGraph:
    """The centrelines of a mask of coronary arteries. `progress` is told each stage as it begins."""
    report = progress or (lambda stage: None)
    check_mask(mask)

    report("Cleaning the mask")
    voxels, aorta = remove_aorta(VoxelSet.from_mask(mask).filled())
    vessels = voxels.without_specks(SHORTEST_TWIG_MM)

    report("Thinning")
    skeleton = _skeleton_of(vessels)

    report("Building the trees")
    graph = _root_and_join(skeleton, aorta, vessels.wall)
    uncovered, warnings = uncovered_mm3(voxels, graph.points, graph.radii), graph.warnings
    if (share := uncovered / voxels.volume_mm3) > NOTABLE_SHARE:
        warnings += (f"{share:.0%} of the mask is specks or lumps without a centreline.",)
    return replace(
        graph,
        points=graph.points + vessels.origin,
        uncovered_mm3=uncovered,
        aorta_mm3=aorta.volume_mm3,
        warnings=warnings,
    )


def _skeleton_of(vessels: VoxelSet) -> Skeleton:
    """Each check comes before the step that a mask past its limit would make slow."""
    check_vessels(vessels.volume_mm3)
    check_segments(vessels.pieces.max() + 1)
    on_skeleton = thin(vessels)
    neighbours = np.bincount(vessels.select(on_skeleton).touching_pairs().ravel())
    check_segments((neighbours != 2).sum() // 10)  # generous: spurs count too, and a fork is several voxels
    line = vessels.select(restore(vessels, on_skeleton))
    skeleton = Skeleton.from_voxels(line, vessels.wall.query(line.points)[0])
    skeleton.prune()
    check_segments(len(skeleton.branches()))
    if all(skeleton.total_length(piece, SHORTEST_TREE_MM) < SHORTEST_TREE_MM for piece in skeleton.pieces()):
        raise InputError(NO_VESSEL)
    skeleton.drop_dots(thinner_than_mm=1.0)  # a thick one may be a short stretch of trunk between two gaps
    return skeleton


def _root_and_join(skeleton: Skeleton, aorta: Aorta, wall: KDTree) -> VesselGraph:
    at_aorta = aorta.touches(skeleton)
    join_ends(skeleton)
    inlets = find_inlets(skeleton, find_ostia(skeleton, at_aorta))
    cuts = open_loops(skeleton, list(inlets))
    extra = part_extra_ostia(skeleton, list(inlets), at_aorta)
    attach_pieces(skeleton, [*inlets, *extra])
    if skeleton.bridges():  # a trunk may begin before a gap
        inlets = find_inlets(skeleton, inlets)
    skeleton.drop_dots()
    starts = [node for node in (*inlets, *extra) if node in skeleton.graph]
    if not starts:
        raise InputError(NO_VESSEL)
    ostia = [aorta.reach(skeleton, node) or with_stem(skeleton, node, wall) for node in starts]
    forks = skeleton.prune(keep=ostia, spurious=aorta.on_rim(skeleton))
    graph = assemble(skeleton, ostia, [(forks.get(a, a), forks.get(b, b)) for a, b in cuts])

    warnings = ["Only one coronary tree was found."] if len(inlets) == 1 else []
    loose = sum(len(piece) for piece in skeleton.pieces() if set(piece).isdisjoint(ostia))
    if (share := loose / len(graph.points)) > NOTABLE_SHARE:
        warnings.append(f"{share:.0%} of the centrelines could not be joined to an ostium.")
    return replace(graph, warnings=tuple(warnings))
