"""The steps from a mask to its graph, in order."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from TopoLabLib.centerline.assemble import assemble
from TopoLabLib.centerline.flow import choose_flow
from TopoLabLib.centerline.forest import UNLIKELY
from TopoLabLib.centerline.lost_parts import uncovered_mm3
from TopoLabLib.centerline.outline import Outline, outline_of
from TopoLabLib.centerline.pda import pda_starts
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.graph import VesselGraph, grow_tree
from TopoLabLib.core.limits import NO_VESSEL
from TopoLabLib.core.skeleton_nodes import Evidence, Finder
from TopoLabLib.network.loading import load_finder
from TopoLabLib.volume import Mask

NOTABLE_SHARE = 0.2  # of the mask, loose or without a centreline, before it is worth a warning

Barred = Callable[[np.ndarray], np.ndarray]  # from the (n, 2, 3) LPS ends of bridges to which cannot be


def extract_graph(
    mask: Mask,
    progress: Callable[[str], None] | None = None,
    finder: Finder | None = None,
    barred: Barred | None = None,
) -> VesselGraph:
    """The centrelines of a mask of coronary arteries. `progress` is told each stage as it begins."""
    report = progress or (lambda stage: None)
    outline = outline_of(mask, report)

    report("Building the trees")
    evidence = (finder or load_finder()).weigh(outline.nodes)
    if barred:
        evidence = _without_barred_bridges(outline, evidence, barred)
    graph = assemble(outline, evidence, choose_flow(outline.nodes, evidence))
    if not graph.ostia:
        raise InputError(NO_VESSEL)
    tree = grow_tree(graph)

    aorta = sum(
        mm3 for middle, mm3 in outline.non_tubular_mm3.items() if middle not in outline.skeleton.graph
    )
    uncovered, warnings = uncovered_mm3(outline.voxels, graph.points, graph.radii), []
    if graph.cut_off:
        warnings.append(
            "The scan does not hold the start of every artery, so lengths from the ostium are short."
        )
    if len(graph.ostia) == 1:
        warnings.append("Only one coronary tree was found.")
    loose = sum(len(s.points) - 1 for s in tree.segments if s.standing in ("loose", "stray"))
    if (share := loose / len(graph.points)) > NOTABLE_SHARE:
        warnings.append(f"{share:.0%} of the centrelines could not be joined to an ostium.")
    if (share := uncovered / outline.voxels.volume_mm3) > NOTABLE_SHARE:
        warnings.append(f"{share:.0%} of the mask is specks or non-tubular regions without a centreline.")
    return replace(
        graph,
        points=graph.points + outline.voxels.origin,
        splits=pda_starts(graph, tree),
        uncovered_mm3=uncovered,
        aorta_mm3=float(aorta),
        warnings=tuple(warnings),
        finder=evidence.finder,
    )


def _without_barred_bridges(outline: Outline, evidence: Evidence, barred: Barred) -> Evidence:
    """The finder's belief in such a bridge, as through a heart chamber, goes to the piece being loose."""
    offered, bridges = np.argwhere(evidence.bridges > UNLIKELY), evidence.bridges.copy()
    bridges[*offered[barred(outline.nodes.points[offered] + outline.voxels.origin)].T] = 0
    return replace(evidence, bridges=bridges, loose=evidence.loose + (evidence.bridges - bridges).sum(axis=1))
