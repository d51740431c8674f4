"""The tree of a label map. It follows from the voxels' classes alone.

If a network chose its ostia or the ends of its segments, it would be scored against its own opinion, and
would learn that opinion back.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from TopoLabLib.centerline.arborescence import ROOT, best_arcs
from TopoLabLib.centerline.assemble import assemble
from TopoLabLib.centerline.flow import ARTERY, Flow
from TopoLabLib.centerline.forest import LONGEST_GAP_MM, NO_LINK
from TopoLabLib.centerline.outline import Outline, outline_of
from TopoLabLib.core.graph import grow_tree
from TopoLabLib.core.polyline import arc_lengths
from TopoLabLib.core.scheme import Scheme
from TopoLabLib.core.skeleton_nodes import KINDS, WALL, Evidence, SkeletonNodes
from TopoLabLib.core.tree import Segment, Tree
from TopoLabLib.volume import Mask
from training.heart import Heart

SHORTEST_RUN_MM = 3.0  # a shorter run of one class is a ragged border, or a vessel that crosses
BESIDE_MM = 12.0
# Costs, in millimetres of gap.
FORK_COST, UNLABELLED_COST, VARIANT_COST, BRIDGE_COST = 1.0, 2.0, 4.0, 5.0
UPSTREAM_COST, LOOSE_BRANCH_COST, ODD_OSTIUM_COST, NEVER = 12.0, 20.0, 30.0, 1e3
HEIGHT_MM = 50.0  # lying so much higher counts as much as e times the calibre, for being a trunk's start

Classes = Sequence[str | None]


def reference_tree(mask: Mask, classes: Classes, scheme: Scheme) -> Heart:
    """`classes` has one for each voxel, or None for artery without a class."""
    outline, voxels = outline_of(mask), KDTree(mask.points)

    def classes_at(points: np.ndarray) -> list[str | None]:
        return [classes[voxel] for voxel in voxels.query(points + outline.voxels.origin)[1]]

    nodes, zeros = outline.nodes, np.zeros(len(outline.nodes))
    silent = Evidence(np.zeros((len(nodes), len(KINDS))), zeros, zeros, zeros, zeros, zeros, zeros)
    codes = _node_codes(outline, classes_at(outline.skeleton.points), scheme)
    graph = assemble(outline, silent, _flow(nodes, codes, scheme))
    along = classes_at(graph.points)
    graph = replace(graph, points=graph.points + outline.voxels.origin, beads=(), opinions=None)

    labels, splits = dict[int, str | None](), list[int]()  # by the second point of each segment
    for segment, runs in _runs(grow_tree(graph), along, scheme):
        labels |= {segment.nodes[first + 1]: label for first, label in runs}
        splits += [segment.nodes[first] for first, _ in runs[1:]]
    tree = grow_tree(replace(graph, splits=tuple(splits)))
    return Heart(tree, tuple(labels[segment.nodes[1]] for segment in tree.segments))


def _node_codes(outline: Outline, along: Classes, scheme: Scheme) -> np.ndarray:
    """Each node's class, or -1. Of the vessels that meet there, it is the one that feeds the others."""
    codes = np.array([-1 if name is None else scheme.index(name) for name in along])
    meeting: list[list[int]] = [[] for _ in outline.node_points]
    for ends, path in zip(outline.nodes.links, outline.paths):
        for node in ends:
            meeting[node].append(Counter(codes[path]).most_common(1)[0][0])
    costs = _passing_costs(scheme)
    return np.array(
        [
            min(met, key=lambda code: costs[code, met].sum()) if met else codes[point]
            for met, point in zip(meeting, outline.node_points)
        ]
    )


def _flow(nodes: SkeletonNodes, codes: np.ndarray, scheme: Scheme) -> Flow:
    """The cheapest forest. Blood passes from class to class as the scheme allows, and by the wider way."""
    count, (own, other) = len(nodes), nodes.arcs.T
    is_wall = nodes.non_tubular & (codes < 0)
    is_trunk = np.array([c.trunk for c in scheme.classes] + [False])[codes]
    passing = _passing_costs(scheme)[codes[:, None], codes].T + NEVER * is_wall  # [child, parent]
    starts, ostium_costs = _starts(nodes, codes, scheme)

    # A trunk goes on beyond a gap at its own start, and a branch at any of its ends.
    tips = np.flatnonzero(np.where(is_trunk, starts, np.bincount(own, minlength=count) <= 1))
    pieces = _pieces(count, nodes.links)
    gaps = (
        cdist(nodes.points[tips], nodes.points) + 5 * passing[tips] + NEVER * (pieces[tips, None] == pieces)
    )
    nearest = np.argsort(gaps, axis=1)[:, :8]
    costs = [
        ostium_costs,
        np.where(np.isin(pieces, pieces[is_trunk]), LONGEST_GAP_MM, LOOSE_BRANCH_COST) - nodes.radii,
        passing[own, other] - 0.1 * np.tile(nodes.calibres[:, 0], 2),
        BRIDGE_COST + np.take_along_axis(gaps, nearest, axis=1).ravel(),
    ]
    children = np.concatenate([np.arange(count), np.arange(count), own, np.repeat(tips, nearest.shape[1])])
    parents = np.concatenate([np.full(2 * count, ROOT), other, nearest.ravel()])
    links = np.full(len(children), NO_LINK)
    links[2 * count : 2 * count + len(own)] = np.tile(np.arange(len(nodes.links)), 2)
    offered = np.flatnonzero((children != parents) & ~(is_wall[children] & (parents != ROOT)))
    chosen = offered[best_arcs(children[offered], parents[offered], -np.concatenate(costs)[offered].round(6))]
    return Flow(
        np.where(is_wall, WALL, ARTERY), parents[chosen], links[chosen], chosen < count, np.ones(count)
    )


def _passing_costs(scheme: Scheme) -> np.ndarray:
    """[parent, child], with a last row and column for artery without a class."""
    costs = np.full((len(scheme.classes) + 1,) * 2, VARIANT_COST)
    costs[-1] = costs[:, -1] = UNLABELLED_COST
    costs[:-1, [index for index, c in enumerate(scheme.classes) if c.trunk]] = UPSTREAM_COST
    costs[tuple(np.array(scheme.connections).T)] = FORK_COST
    np.fill_diagonal(costs, 0)
    return costs


def _starts(nodes: SkeletonNodes, codes: np.ndarray, scheme: Scheme) -> tuple[np.ndarray, np.ndarray]:
    """Whether a piece of one class would start at each node, and the cost of an ostium there.

    That is its higher and thicker end or, if it feeds other trunks, the point furthest from them.
    """
    pieces = _pieces(len(nodes), nodes.links[np.equal(*codes[nodes.links.T])])
    near = (nodes.distances < 15) & (codes[:, None] == codes)
    merits = near @ np.log(nodes.radii.clip(0.2)) / near.sum(axis=1) + nodes.points[:, 2] / HEIGHT_MM
    starts, costs = np.zeros(len(nodes), bool), np.full(len(nodes), 10 * NEVER)
    for code, kind in enumerate(scheme.classes):
        if not (kind.trunk or (kind.root and not kind.parents)):
            continue
        fed = np.isin(codes, [i for i, c in enumerate(scheme.classes) if c.trunk and kind.name in c.parents])
        found = []
        for piece in (np.flatnonzero(pieces == number) for number in np.unique(pieces[codes == code])):
            # Thin spurs have their trunk's class, and are none of its ends.
            thick = piece[nodes.radii[piece] >= 0.6 * np.median(nodes.radii[piece])]
            to_fed = nodes.distances[np.ix_(thick, fed)].min(axis=1, initial=np.inf)
            spans = nodes.distances[np.ix_(thick, thick)]
            ends = thick[list(np.unravel_index(spans.argmax(), spans.shape))]
            found.append(thick[to_fed.argmax()] if np.isfinite(to_fed[0]) else ends[merits[ends].argmax()])
        starts[found] = True
        feeders = np.isin(codes, [scheme.index(name) for name in kind.parents])
        is_fed = ((codes[nodes.arcs[:, 0]] == code) & feeders[nodes.arcs[:, 1]]).any()
        if found and kind.root and not is_fed:
            costs[found[merits[found].argmax()]] = ODD_OSTIUM_COST if feeders.any() else -NEVER
    return starts, costs


def _runs(
    tree: Tree, along: Classes, scheme: Scheme
) -> Iterator[tuple[Segment, list[tuple[int, str | None]]]]:
    """For each segment, the point at which each of its classes begins."""
    runs = [_own_runs(segment, [along[node] for node in segment.nodes]) for segment in tree.segments]
    for index, children in enumerate(tree.children):
        # A branch may run beside its trunk for a while, with the trunk's class, before the two part.
        trunk = runs[index][-1][1]
        alike = [child for child in children if trunk and scheme[trunk].trunk and runs[child][0][1] == trunk]
        for child in (child for child in alike if len(alike) > 1 and len(runs[child]) > 1):
            _, (first, label), *rest = runs[child]
            if arc_lengths(tree.segments[child].points)[first] < BESIDE_MM:
                runs[child] = [(0, label), *rest]
    return zip(tree.segments, runs)


def _own_runs(segment: Segment, classes: Classes) -> list[tuple[int, str | None]]:
    # A branch starts inside its parent's lumen, where the voxels have the parent's class.
    outside = np.linalg.norm(segment.points - segment.points[0], axis=1) > segment.radii[0]
    clear = range(int(outside.argmax()) if segment.parent is not None else 0, len(classes))
    arc, runs = arc_lengths(segment.points), list[tuple[int, str | None]]()
    for label, group in groupby(clear, key=classes.__getitem__):
        points = list(group)
        if arc[points[-1]] - arc[points[0]] >= SHORTEST_RUN_MM and (not runs or runs[-1][1] != label):
            runs.append((points[0] if runs else 0, label))
    return runs or [(0, Counter(classes[point] for point in clear).most_common(1)[0][0])]


def _pieces(count: int, links: np.ndarray) -> np.ndarray:
    return connected_components(coo_array((np.ones(len(links)), tuple(links.T)), (count, count)), False)[1]
