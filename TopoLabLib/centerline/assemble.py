"""Cuts and bridges the skeleton as the flow says, and turns it into a smooth, compact VesselGraph."""

import networkx as nx
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from TopoLabLib.centerline.arborescence import ROOT
from TopoLabLib.centerline.flow import ARTERY, Flow
from TopoLabLib.centerline.forest import NO_LINK
from TopoLabLib.centerline.fused import part_fused
from TopoLabLib.centerline.outline import Outline
from TopoLabLib.centerline.skeleton import Skeleton
from TopoLabLib.core.graph import Link, VesselGraph
from TopoLabLib.core.polyline import unit
from TopoLabLib.core.skeleton_nodes import GRAFT, KINDS, STRAY, VEIN, WALL, Evidence

SMOOTHING_MM = 0.7
SHORTEST_STEM_MM = 1.5


def assemble(outline: Outline, evidence: Evidence, flow: Flow) -> VesselGraph:
    """This changes the outline's skeleton."""
    skeleton, node_points = outline.skeleton, outline.node_points
    node_of = np.zeros(len(skeleton.points), int)  # the node that speaks for each point
    cuts = _part(outline, flow, node_of)
    for node in np.flatnonzero((flow.parents != ROOT) & (flow.links == NO_LINK)):
        ends = int(node_points[flow.parents[node]]), int(node_points[node])
        # Inside an aneurysm, or beside a vein, the skeleton may lack a way that the lumen has.
        if outline.whole.holds(np.linspace(skeleton.points[ends[0]], skeleton.points[ends[1]], 50)).all():
            node_of = np.append(node_of, np.full(len(skeleton.link(*ends)), node))
        else:
            skeleton.bridge(*ends)
    skeleton.graph.remove_nodes_from(np.flatnonzero(flow.kinds[node_of] == WALL).tolist())
    skeleton.drop_dots()

    ostia = []
    for node in np.flatnonzero(flow.is_ostium):
        if (point := int(node_points[node])) in skeleton.graph:
            if not (outline.nodes.non_tubular[node] or _feeds_both_sides(int(node), evidence, flow)):
                point = _with_stem(skeleton, point, outline.vessels.wall)
            ostia.append(point)
            node_of = np.pad(node_of, (0, len(skeleton.points) - len(node_of)), constant_values=node)
    forks = skeleton.prune(keep=[*ostia, *(point for bridge in skeleton.bridges() for point in bridge)])
    cuts = [(forks.get(a, a), forks.get(b, b)) for a, b in cuts]

    kept, bridges = sorted(skeleton.graph), skeleton.bridges()
    number = {point: index for index, point in enumerate(kept)}

    def renumbered(links: list[Link]) -> tuple[Link, ...]:
        return tuple(sorted((number[a], number[b]) for a, b in links))

    # Pruning may have drawn a cut's two sides back until they meet.
    cuts = [(a, b) for a, b in cuts if a != b and {a, b} <= number.keys() and b not in skeleton.graph[a]]
    kinds = flow.kinds[node_of[kept]]
    is_cut_off = 2 * evidence.cut_off > evidence.ostium
    heard = np.flatnonzero(np.isin(node_points, kept) & (flow.kinds == ARTERY))
    graph = VesselGraph(
        _smoothed(skeleton, [*ostia, *(point for bridge in bridges for point in bridge)])[kept],
        skeleton.radii[kept],
        links=renumbered([(a, b) for a, b, bridge in skeleton.graph.edges(data="bridge") if not bridge]),
        ostia=tuple(number[point] for point in ostia),
        cuts=renumbered(cuts),
        bridges=renumbered(bridges),
        veins=tuple(np.flatnonzero(kinds == VEIN).tolist()),
        grafts=tuple(np.flatnonzero(kinds == GRAFT).tolist()),
        strays=tuple(np.flatnonzero(kinds == STRAY).tolist()),
        cut_off=tuple(number[point] for point in ostia if is_cut_off[node_of[point]]),
        certainty=flow.certainty[node_of[kept]],
        beads=tuple(number[point] for point in node_points[heard].tolist()),
        opinions=evidence.kinds[heard, :VEIN],
    )
    arteries = np.flatnonzero(flow.kinds == ARTERY)
    nearest = arteries[KDTree(outline.nodes.points[arteries]).query(graph.points)[1]]
    return part_fused(graph, (kinds == ARTERY) & (evidence.fused[nearest] > 0.5), outline.vessels)


def _part(outline: Outline, flow: Flow, node_of: np.ndarray) -> list[Link]:
    """Cut every link that no blood takes, and fill in `node_of`."""
    skeleton, nodes = outline.skeleton, outline.nodes
    degrees, kinds = np.bincount(nodes.links.ravel(), minlength=len(nodes)), flow.kinds
    fed = {link: node for node, link in enumerate(flow.links.tolist())}
    joined, cuts = nx.utils.UnionFind(), []
    # The thickest first, so that a vein's loop opens where it is thin.
    for link in np.argsort(-nodes.calibres[:, 0], kind="stable").tolist():
        (a, b), path = nodes.links[link], outline.paths[link]
        if link in fed:
            node_of[path] = fed[link]
        elif WALL in kinds[[a, b]]:
            node_of[path] = a if kinds[a] == WALL else b
        elif kinds[a] == kinds[b] != ARTERY and joined[a] != joined[b]:
            joined.union(a, b)
            node_of[path] = a
        else:
            step = _step_to_cut(skeleton.radii[path], degrees[a] > 2, degrees[b] > 2)
            node_of[path[: step + 1]], node_of[path[step + 1 :]] = a, b
            cuts.append((path[step], path[step + 1]))
    node_of[outline.node_points] = np.arange(len(nodes))
    skeleton.graph.remove_edges_from(cuts)
    return cuts


def _step_to_cut(radii: np.ndarray, starts_at_fork: bool, ends_at_fork: bool) -> int:
    """A vessel that only meets another goes on to the other's middle. Otherwise, the narrowest step."""
    if starts_at_fork == ends_at_fork:
        return int(np.argmin(radii[1:] + radii[:-1]))
    return 0 if starts_at_fork else len(radii) - 2


def _feeds_both_sides(ostium: int, evidence: Evidence, flow: Flow) -> bool:
    """As a single coronary artery does. A stem there could be only one side's, and unname the other."""
    below = np.flatnonzero(flow.parents == ostium)
    for _ in range(2):  # the first nodes beyond a fork may have either class
        below = np.flatnonzero(np.isin(flow.parents, below))
    classes = {KINDS[kind] for kind in evidence.kinds[below].argmax(axis=1)}
    return "RCA" in classes and not classes.isdisjoint(("LM", "LAD", "LCX"))


def _with_stem(skeleton: Skeleton, ostium: int, wall: KDTree) -> int:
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
    if lengths[last] < SHORTEST_STEM_MM:
        return ostium
    start = skeleton.add_point(upstream[last], skeleton.radii[ostium])
    skeleton.link(start, ostium)
    return start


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
