"""The likeliest forest over the skeleton nodes, in which they can also have the classes that they seem to."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from TopoLabLib.centerline.arborescence import ROOT, best_arcs, parents_first
from TopoLabLib.core.scheme import load_scheme
from TopoLabLib.core.skeleton_nodes import ARTERY_KINDS, VEIN, Evidence, SkeletonNodes

NO_LINK = -1
TINY, DECISIVE = 1e-9, 1e3
UNLIKELY = 1e-3  # a bridge less likely than this is not offered
LEAST_AGREEMENT = 0.01  # a node beside a fork may have either vessel's class
SAME_PLACE_MM = 6.0  # two choices that near to each other make the same tree
LONGEST_GAP_MM = 70.0  # the finder has seen none that is longer
MOST_MISFIT = 10.0  # about two nodes that cannot have their class; beyond it, other ostia are tried
MISFIT_WEIGHT = 0.5  # neighbouring nodes repeat one opinion
OSTIA_TO_TRY = 6


@dataclass(frozen=True, eq=False)
class Forest:
    """Each array has a row for each node."""

    parents: np.ndarray  # or ROOT
    links: np.ndarray  # by which it hangs; NO_LINK across a gap
    is_ostium: np.ndarray
    misfit: float
    score: float  # its log probability, the misfit included
    bias: np.ndarray  # that made each node more or less of an ostium


def best_forest(nodes: SkeletonNodes, evidence: Evidence, ostium: int | None = None) -> Forest:
    """Arcs are chosen one by one, so a trunk may get two ostia, or hang from the other side's. Then one
    ostium at a time is dropped or added, while that gives a likelier whole."""
    children, parents, links, scores = _arcs_on_offer(nodes, evidence)
    if ostium is not None:
        scores[(parents == ROOT) & (np.arange(len(scores)) != ostium)] -= DECISIVE
        scores[ostium] = DECISIVE**2

    def forest_with(bias: np.ndarray) -> Forest:
        chosen = best_arcs(children, parents, scores + np.pad(bias, (0, len(scores) - len(bias))))
        misfit = _misfit(evidence, parents[chosen])
        score = scores[chosen].sum() - MISFIT_WEIGHT * misfit
        return Forest(parents[chosen], links[chosen], chosen < len(nodes), misfit, score, bias)

    forest = forest_with(np.zeros(len(nodes)))
    while forest.misfit > MOST_MISFIT:
        dropped = cdist(nodes.points[forest.is_ostium], nodes.points) < SAME_PLACE_MM
        added = np.argsort(-evidence.ostium * evidence.artery * ~forest.is_ostium)[:OSTIA_TO_TRY]
        changes = np.vstack([-1 * dropped, added[:, None] == np.arange(len(nodes))])
        best = max(map(forest_with, forest.bias + DECISIVE * changes), key=lambda trial: trial.score)
        if best.score <= forest.score:
            break
        forest = best
    return forest


def pieces_of(count: int, links: np.ndarray) -> np.ndarray:
    """For each node, the number of its connected piece."""
    return connected_components(coo_array((np.ones(len(links)), tuple(links.T)), (count, count)), False)[1]


def _arcs_on_offer(nodes: SkeletonNodes, evidence: Evidence) -> tuple[np.ndarray, ...]:
    """Their children, parents, links and scores, the ostia first. A node counts as far as it is an artery."""
    count, across = len(nodes), np.argwhere(evidence.bridges > UNLIKELY)
    across = across[np.linalg.norm(np.subtract(*nodes.points[across.T]), axis=1) <= LONGEST_GAP_MM]
    # A bridge may land on any of a few nodes, which would each look less likely than the bridge is.
    bridges, likeliest = evidence.bridges[*across.T], evidence.bridges.argmax(axis=1)[across[:, 0]]
    first = np.flatnonzero(across[:, 1] == likeliest)
    nearby = cdist(nodes.points[likeliest[first]], nodes.points) < SAME_PLACE_MM
    bridges[first] = (evidence.bridges[across[first, 0]] * nearby).sum(axis=1)
    # Blood does not come from a piece that gets none itself.
    pieces = pieces_of(count, nodes.links)
    bridges *= (1 - np.bincount(pieces, evidence.loose * evidence.artery**4)).clip(LEAST_AGREEMENT)[
        pieces[across[:, 1]]
    ]
    children = np.concatenate([np.arange(count), np.arange(count), nodes.arcs[:, 0], across[:, 0]])
    parents = np.concatenate([np.full(2 * count, ROOT), nodes.arcs[:, 1], across[:, 1]])
    links = np.full(len(children), NO_LINK)
    links[2 * count : 2 * count + len(nodes.arcs)] = np.tile(np.arange(len(nodes.links)), 2)
    chances = np.concatenate([evidence.ostium, evidence.loose, evidence.arcs, bridges])
    agreement = np.log(_agreement(evidence, children, parents) + LEAST_AGREEMENT)
    scores = (np.log(chances + TINY) + agreement) * (evidence.artery[children] + 0.01)
    return children, parents, links, scores.round(6)


def _agreement(evidence: Evidence, children: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """The probability that each parent is an artery of a class that its child's class may leave."""
    classes = evidence.kinds[:, :VEIN]
    feeds = classes @ _rules()[0]
    shares = (feeds[parents] * classes[children]).sum(axis=1) / (evidence.artery[children] + TINY)
    return np.where(parents == ROOT, 1, shares)


def _misfit(evidence: Evidence, parents: np.ndarray) -> float:
    """The log probability that the nodes lose by keeping to the rules, with no trunk starting twice.

    A loose piece counts as a tree, or cutting one loose would pass for a remedy.
    """
    allowed, is_trunk, is_root = _rules()
    chances = np.log(evidence.kinds[:, :VEIN] / (evidence.artery[:, None] + TINY) + LEAST_AGREEMENT)
    losses = (chances.max(axis=1, keepdims=True) - chances) * evidence.artery[:, None]
    barred, hangs = np.where(allowed, 0, np.inf), parents != ROOT
    firsts = hangs & ~hangs[parents]  # each vessel that leaves an ostium is a root
    for node in reversed(parents_first(parents)):
        if hangs[node]:
            losses[parents[node]] += (losses[node] + barred).min(axis=1)
    as_branch = losses[firsts][:, is_root & ~is_trunk].min(axis=1, keepdims=True)
    gains = np.maximum(as_branch - losses[firsts][:, is_trunk], 0)
    return float(as_branch.sum() - gains[linear_sum_assignment(gains, maximize=True)].sum())


@cache
def _rules() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Over ARTERY_KINDS: the allowed [parent, child], the trunks, and the roots."""
    classes = list(map(load_scheme().__getitem__, ARTERY_KINDS))
    allowed = [[parent is child or parent.name in child.parents for child in classes] for parent in classes]
    return np.array(allowed), np.array([c.trunk for c in classes]), np.array([c.root for c in classes])
