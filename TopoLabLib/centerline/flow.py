"""The likeliest way for blood to reach every skeleton node, given the finder's evidence."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from TopoLabLib.centerline.arborescence import ROOT, parents_first
from TopoLabLib.centerline.forest import NO_LINK, SAME_PLACE_MM, TINY, best_forest, pieces_of
from TopoLabLib.core.skeleton_nodes import GRAFT, STRAY, VEIN, Evidence, SkeletonNodes

ARTERY = 0
GRAFT_REACH_MM = 10.0
FEWEST_NODES = 3  # of a vein, graft or stray


@dataclass(frozen=True, eq=False)
class Flow:
    """Each array has a row for each node."""

    kinds: np.ndarray  # ARTERY, VEIN, GRAFT, WALL or STRAY
    parents: np.ndarray  # the node that an artery hangs from, or ROOT
    links: np.ndarray  # the link by which it does; NO_LINK across a gap
    is_ostium: np.ndarray
    certainty: np.ndarray  # the probability of all that


def choose_flow(nodes: SkeletonNodes, evidence: Evidence) -> Flow:
    forest = best_forest(nodes, evidence)
    is_artery = _fed_arteries(forest.parents, evidence.artery)
    if not is_artery[forest.is_ostium].any():  # whatever the mask shows, the reader gets a tree to look at
        forest = best_forest(nodes, evidence, _likeliest_ostium(nodes, evidence))
        is_artery = _fed_arteries(forest.parents, np.maximum(evidence.artery, 0.6))
    parents, links, is_ostium = forest.parents, forest.links, forest.is_ostium
    is_artery |= evidence.artery > 0.5  # one that could hang only from a vein stays loose
    hanging = np.flatnonzero(is_artery & (parents != ROOT) & is_artery[parents])
    trees = pieces_of(len(nodes), np.column_stack([hanging, parents[hanging]]))
    kinds = _other_kinds(nodes, evidence, is_artery, np.isin(trees, trees[is_ostium & is_artery]))

    hangs = (kinds == ARTERY) & (parents != ROOT) & (kinds[parents] == ARTERY)
    parents, links = np.where(hangs, parents, ROOT), np.where(hangs, links, NO_LINK)
    is_ostium = is_ostium & is_artery
    of_kind = np.where(kinds == ARTERY, evidence.artery, evidence.kinds[np.arange(len(nodes)), kinds])
    of_source = np.where(kinds == ARTERY, _source_certainty(nodes, evidence, parents, is_ostium), 1)
    return Flow(kinds, parents, links, is_ostium, np.clip(of_kind * of_source, 0, 1))


def _likeliest_ostium(nodes: SkeletonNodes, evidence: Evidence) -> int:
    """In the piece of the most nodes."""
    pieces = pieces_of(len(nodes), nodes.links)
    return int(np.argmax((evidence.ostium + TINY) * (pieces == np.bincount(pieces).argmax())))


def _fed_arteries(parents: np.ndarray, artery: np.ndarray) -> np.ndarray:
    """The likeliest set of arteries in which each hangs from another, or from nothing."""
    gains = np.log(artery.clip(1e-4) / (1 - artery).clip(1e-4)).tolist()
    order, above = parents_first(parents), parents.tolist()
    for node in reversed(order):
        if above[node] != ROOT:
            gains[above[node]] += max(gains[node], 0)
    chosen = np.ones(len(parents) + 1, bool)
    for node in order:
        chosen[node] = chosen[above[node]] and gains[node] > 0
    return chosen[:-1]


def _other_kinds(
    nodes: SkeletonNodes, evidence: Evidence, is_artery: np.ndarray, is_fed: np.ndarray
) -> np.ndarray:
    """Each run between forks is of one kind. A crumb of any is more likely an artery's tip."""
    plain = ~is_artery & (np.bincount(nodes.links.ravel(), minlength=len(nodes)) <= 2)
    alike = nodes.non_tubular[nodes.links[:, 0]] == nodes.non_tubular[nodes.links[:, 1]]
    runs = pieces_of(len(nodes), nodes.links[plain[nodes.links].all(axis=1) & alike])
    votes = np.column_stack([np.bincount(runs, column) for column in evidence.kinds[:, VEIN:].T])
    kinds = np.where(is_artery, ARTERY, VEIN + votes.argmax(axis=1)[runs])
    if is_artery.any():  # a tube that comes near no artery feeds none, so it is no graft
        pieces = pieces_of(len(nodes), nodes.links[(kinds == GRAFT)[nodes.links].all(axis=1)])
        feeds = KDTree(nodes.points[is_artery]).query(nodes.points)[0] < GRAFT_REACH_MM
        kinds[(kinds == GRAFT) & (np.bincount(pieces, feeds)[pieces] == 0)] = STRAY
    # A piece that no ostium feeds is a stray as a whole if most of it is.
    pieces, is_stray = pieces_of(len(nodes), nodes.links), kinds == STRAY
    kinds[
        (2 * np.bincount(pieces, is_stray) > np.bincount(pieces))[pieces] & ~np.isin(pieces, pieces[is_fed])
    ] = STRAY
    is_other = np.isin(kinds, (VEIN, GRAFT, STRAY))
    pieces = pieces_of(len(nodes), nodes.links[is_other[nodes.links].all(axis=1)])
    return np.where(is_other & (np.bincount(pieces)[pieces] < FEWEST_NODES), ARTERY, kinds)


def _source_certainty(
    nodes: SkeletonNodes, evidence: Evidence, parents: np.ndarray, is_ostium: np.ndarray
) -> np.ndarray:
    """The probability that a node's blood comes from where it was chosen to, or from close by."""
    sources = np.where(parents == ROOT, np.arange(len(nodes)), parents)
    near = cdist(nodes.points[sources], nodes.points) < SAME_PLACE_MM
    own, other = nodes.arcs.T
    by_link = np.bincount(own, evidence.arcs * (near[own, other] & (parents[other] != own)), len(nodes))
    hanging = (
        by_link + (evidence.bridges * near).sum(axis=1) + evidence.ostium * near[:, is_ostium].any(axis=1)
    )
    return np.where(is_ostium, near @ evidence.ostium, np.where(parents == ROOT, evidence.loose, hanging))
