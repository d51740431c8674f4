"""What the finder should say of the skeleton of a phantom."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from TopoLabLib.centerline.arborescence import ROOT, best_arcs, parents_first
from TopoLabLib.centerline.outline import Outline
from TopoLabLib.core.skeleton_nodes import KINDS, VEIN, SkeletonNodes
from TopoLabLib.network.finder import BRIDGE, CUT_OFF, LOOSE, OSTIUM
from TopoLabLib.volume import groups
from training.finder.lines import SOME_ARTERY, UNKNOWN, Lines
from training.finder.phantoms import TrainingPhantom

NONE = -1
# Costs in millimetres, by which the flow that is nearest to the truth is chosen.
START_COST, WRONG_LINK_COST, LOOSE_COST = 2.0, 25.0, 45.0
TWIG_START_COST = 8.0  # so that a twig shares its trunk's ostium, also where no node lies on that
FUSED_COST = 35.0  # of a bridge past a stretch whose skeleton went to something else
UPSTREAM_STEPS, NEAR_START_MM = 13, 14
_MAY_START = [KINDS.index(label) for label in ("LM", "LAD", "LCX", "RCA")]
_TRUNK_OF = {"D": "LAD", "S": "LAD", "OM": "LCX", "AM": "RCA"}


def answers(phantom: TrainingPhantom, outline: Outline) -> dict[str, np.ndarray]:
    """For each node its kind and one of `starts` or `via` (an arc); with a BRIDGE, the node `across` it.

    An artery's node is also `fused` with a vein or not.
    """
    heart, nodes = phantom.heart, outline.nodes
    points = nodes.points + outline.voxels.origin
    skeleton = KDTree(outline.skeleton.points[list(outline.skeleton.graph)] + outline.voxels.origin)
    off_skeleton, nearest = skeleton.query(heart.points)
    present = np.flatnonzero(phantom.present & (off_skeleton < heart.radii + 2.5))
    offsets = cdist(points, heart.points[present])
    matches = present[offsets.argmin(axis=1)]

    kinds = _kinds(points, offsets - heart.radii[present], heart.kinds[matches], phantom.others)
    # Where an artery has fused with a vein, the skeleton that they share is the artery's.
    claimed = KDTree(skeleton.data[nearest[present]]).query(points)[0] < 0.7
    is_artery = ((kinds < VEIN) & (kinds != UNKNOWN)) | (claimed & ~nodes.non_tubular)
    owners = np.full(len(heart), NONE)
    unlike = heart.kinds[matches, None] != heart.kinds[present]
    owners[present] = np.where(is_artery[:, None], offsets + 3 * unlike, np.inf).argmin(axis=0)
    is_artery |= _between_owners(heart, owners, nodes)
    kinds = np.where(is_artery & ((kinds >= VEIN) | (kinds == UNKNOWN)), heart.kinds[matches], kinds)
    is_stray = is_artery & ((offsets - heart.radii[present]).min(axis=1) > 6) & ~nodes.non_tubular

    before_gap, since_gap = _gaps_above(heart, owners)
    count, (own, other) = len(nodes), nodes.arcs.T
    entries = START_COST + since_gap[matches] + 1e3 * is_stray
    first_kinds = _kinds_at_start(heart, owners)
    for (
        branch,
        trunk,
    ) in _TRUNK_OF.items():  # one whose fork is lost with its trunk's start hangs from what is left
        if len(shown := np.intersect1d(heart.of_class(trunk), present)):
            before_gap[(before_gap == NONE) & (first_kinds == KINDS.index(branch))] = shown[0]
    has_gap = before_gap[matches] != NONE
    may_start = ~has_gap & (
        np.isin(first_kinds[matches], _MAY_START) | (_depths(heart)[matches] - since_gap[matches] < 4)
    )
    may_start &= since_gap[matches] < NEAR_START_MM
    is_twig = ~np.isin(heart.kinds[matches], _MAY_START)
    upstream = _next_owners(heart, owners)[matches]
    lost_ways = np.flatnonzero(is_artery & ~is_stray & (upstream != NONE))
    gapped = np.flatnonzero(has_gap & is_artery)
    costs = np.concatenate(
        [
            np.where(may_start & is_artery, entries + TWIG_START_COST * is_twig, 1e4),
            np.where(is_artery, LOOSE_COST + np.minimum(entries, 20), 0),
            _link_costs(heart, matches[own], matches[other]) + 1e4 * ~(is_artery[own] & is_artery[other]),
            entries[gapped] + 3,
            np.full(len(lost_ways), FUSED_COST),
        ]
    )
    children = np.concatenate([np.arange(count), np.arange(count), own, gapped, lost_ways])
    parents = np.concatenate(
        [np.full(2 * count, ROOT), other, owners[before_gap[matches[gapped]]], upstream[lost_ways]]
    )
    chosen = best_arcs(children, parents, -costs - 1e4 * (children == parents))

    by_link = (chosen >= 2 * count) & (chosen < 2 * count + len(own))
    starts = np.select([chosen < count, chosen < 2 * count, ~by_link], [OSTIUM, LOOSE, BRIDGE], NONE)
    for node in np.flatnonzero(starts == OSTIUM):
        if heart.points[heart.path_to(matches[node]), 2][0] > phantom.scanned[1]:
            starts[node] = CUT_OFF
    told = {
        "kinds": kinds,
        "starts": np.where(is_artery, starts, NONE),
        "via": np.where(is_artery & by_link, chosen - 2 * count, NONE),
        "across": np.where(is_artery & (starts == BRIDGE), parents[chosen], NONE),
        "fused": np.where(is_artery, _in_a_vein(points, offsets.min(axis=1), phantom.others), NONE),
    }
    # A whole piece that is nothing of the heart's, as a real segmentation has them, hangs from nothing.
    return with_loose_pieces(told, nodes, ~(np.isfinite(nodes.distances) & (kinds != UNKNOWN)).any(axis=1))


def with_loose_pieces(
    told: dict[str, np.ndarray], nodes: SkeletonNodes, loose: np.ndarray
) -> dict[str, np.ndarray]:
    """Each connected piece of the `loose` nodes becomes some artery, which starts at its thickest node."""
    arcs = nodes.arcs[loose[nodes.arcs].all(axis=1)]
    steps = csr_array((np.ones(len(arcs)), tuple(arcs.T.astype(np.int32))), (len(nodes),) * 2)
    for piece in groups(connected_components(steps)[1]):
        if loose[piece[0]]:
            root = piece[nodes.radii[piece].argmax()]
            parents = breadth_first_order(steps, root)[1]
            taken = np.flatnonzero(parents[nodes.arcs[:, 0]] == nodes.arcs[:, 1])
            told["kinds"][piece], told["starts"][root] = SOME_ARTERY, LOOSE
            told["via"][nodes.arcs[taken, 0]] = taken
    return told


def _kinds(points: np.ndarray, outside: np.ndarray, classes: np.ndarray, others: Lines) -> np.ndarray:
    """That of the tube in which each node lies deepest. An artery wins where two overlap."""
    from_artery = outside.min(axis=1)
    kinds = np.where(from_artery < 3, classes, UNKNOWN)
    if not len(others):
        return kinds
    from_others = cdist(points, others.points) - others.radii
    is_other = (from_artery > 0.4) & (from_others.min(axis=1) < np.minimum(from_artery, 3.5))
    return np.where(is_other, others.kinds[from_others.argmin(axis=1)], kinds)


def _in_a_vein(points: np.ndarray, from_artery: np.ndarray, others: Lines) -> np.ndarray:
    """Whether each node is about as near to a vein's axis as to an artery's, or nearer."""
    from_veins = cdist(points, others.points[others.kinds == VEIN]).min(axis=1, initial=np.inf)
    return (from_veins < from_artery + 0.5) & (from_artery > 0.8)


def _between_owners(heart: Lines, owners: np.ndarray, nodes: SkeletonNodes) -> np.ndarray:
    """The nodes by which the skeleton leads from one point of an artery to the next."""
    steps = np.flatnonzero((owners != NONE) & (heart.parents >= 0) & (owners[heart.parents] != NONE))
    distances = nodes.distances
    a, b = owners[steps], owners[heart.parents[steps]]
    a, b = (ends[(a != b) & (distances[a, b] < 18)] for ends in (a, b))
    return (distances[a] + distances[b] < distances[a, b, None] + 1e-6).any(axis=0)


def _depths(heart: Lines) -> np.ndarray:
    depths = [0] * (len(heart) + 1)
    for point, parent in enumerate(heart.parents.tolist()):
        depths[point] = depths[parent] + 1 if parent >= 0 else 0
    return np.array(depths[:-1])


def _gaps_above(heart: Lines, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each point the last one before the nearest gap upstream, or NONE, and the way since that gap."""
    before, since = np.full(len(heart), NONE), np.zeros(len(heart))
    shown = (owners != NONE).tolist()
    for point, parent in enumerate(heart.parents.tolist()):
        if parent >= 0:
            before[point] = parent if shown[parent] and not shown[point] else before[parent]
            since[point] = since[parent] + 1 if shown[parent] else 0
    return before, since


def _next_owners(heart: Lines, owners: np.ndarray) -> np.ndarray:
    """For each point, the first node upstream that is not its own, or NONE."""
    found = np.full(len(heart), NONE)
    for point, parent in enumerate(heart.parents.tolist()):
        if parent >= 0:
            found[point] = found[parent] if owners[parent] in (NONE, owners[point]) else owners[parent]
    return found


def _kinds_at_start(heart: Lines, owners: np.ndarray) -> np.ndarray:
    """For each point, the kind at the start of the unbroken stretch that it is on."""
    kinds = heart.kinds.copy()
    for point, parent in enumerate(heart.parents.tolist()):
        if parent >= 0 and owners[parent] != NONE:
            kinds[point] = kinds[parent]
    return kinds


def _link_costs(heart: Lines, below: np.ndarray, above: np.ndarray) -> np.ndarray:
    """Nothing for a link that runs downstream; else by how far it would have to go upstream first."""
    sizes, firsts, taken = (
        np.ones(len(heart) + 1, int),
        np.zeros(len(heart) + 1, int),
        np.zeros(len(heart) + 1, int),
    )
    order = parents_first(heart.parents)
    for point in reversed(order):
        sizes[heart.parents[point]] += sizes[point]
    for point in order:  # numbers the points so that all below one follow it
        parent = heart.parents[point]
        firsts[point] = firsts[parent] + taken[parent] + 1
        taken[parent] += sizes[point]
    depths, costs = _depths(heart), np.full(len(below), WRONG_LINK_COST)
    for step in range(UPSTREAM_STEPS):
        feeds = (firsts[above] <= firsts[below]) & (firsts[below] < firsts[above] + sizes[above])
        cost = 2 * step + np.maximum(depths[below] - depths[above] - 8, 0) / 2
        costs = np.where(feeds, np.minimum(costs, cost), costs)
        above = np.where(heart.parents[above] < 0, above, heart.parents[above])
    return costs
