"""Finds the left and the right ostium, or the only one.

An ostium is where the thick vessels end, which need not be an end of the skeleton: a twig often leaves right
there. Among such places, the ostia are those from which the usual courses explain the mask best.
"""

from dataclasses import dataclass, replace

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

from TopoLabLib.centerline.courses import Chords, fit, mean_ostium
from TopoLabLib.centerline.skeleton import Skeleton
from TopoLabLib.polyline import arc_lengths, unit

# Scores are log odds.
NEIGHBOURHOOD_MM = 25.0  # in which a vessel counts as thick or thin
THICK_SHARE = 0.55  # of the largest radius in that neighbourhood
THINNESS_COST = 8.0
MIDWAY_COST = 1.5
TIP_GAIN = 0.5
CONTACT_GAIN = 4.0
FIT_GAIN = 12.0
STRAY_FIT = 0.02  # what a vessel fits by chance
PAIR_SPREAD_MM = 9.0
SECOND_OSTIUM_GAIN = 1.0
TOUCHING_COST = 1.5
FLIPPED_COST = 4.0
FLIPS = (
    (1, 1, 1),
    (-1, 1, 1),
    (1, -1, 1),
    (1, 1, -1),
    (-1, -1, 1),
)  # a wrong header; the last is RAS for LPS
MOST_CANDIDATES, MOST_CHORDS = 60, 150


@dataclass(frozen=True, eq=False)
class _Candidates:
    points: np.ndarray
    scores: np.ndarray
    pieces: np.ndarray


def find_ostia(skeleton: Skeleton, at_aorta: list[int]) -> list[int]:
    """One or two nodes. `at_aorta` are the nodes that touched an aortic root."""
    scores = _end_scores(skeleton)
    scores[at_aorta] += CONTACT_GAIN
    nodes = _best_apart(skeleton.points, scores)
    candidates = _Candidates(skeleton.points[nodes], scores[nodes], skeleton.piece_numbers()[nodes])
    chords = _chords(skeleton)
    choices = []
    for flip in FLIPS:
        flipped = Chords(chords.middles * flip, chords.directions * flip, chords.weights)
        score, chosen = _choose(replace(candidates, points=candidates.points * flip), flipped)
        choices.append((score - FLIPPED_COST * (min(flip) < 0), chosen))
    return [nodes[index] for index in max(choices)[1]]


def _choose(candidates: _Candidates, chords: Chords) -> tuple[float, list[int]]:
    """The score and the members of the best pair or single ostium."""
    left, right = fit(chords, candidates.points, "left"), fit(chords, candidates.points, "right")
    weights = (FIT_GAIN * chords.weights / chords.weights.sum()).astype(np.float32)
    singles = np.log(STRAY_FIT + np.stack([left, right])) @ weights + candidates.scores
    offsets = candidates.points - candidates.points[:, None] - (mean_ostium("right") - mean_ostium("left"))
    pairs = (
        np.log(STRAY_FIT + left[:, None] + right) @ weights
        + candidates.scores[:, None]
        + candidates.scores
        + SECOND_OSTIUM_GAIN
        - 3 * np.log1p((offsets**2).sum(axis=2) / (6 * PAIR_SPREAD_MM**2)) * 2
        - TOUCHING_COST * (candidates.pieces[:, None] == candidates.pieces)
    )
    np.fill_diagonal(pairs, -np.inf)
    if pairs.max() > singles.max():
        return float(pairs.max()), [int(index) for index in divmod(pairs.argmax(), len(pairs))]
    return float(singles.max()), [int(singles.max(axis=0).argmax())]


def _end_scores(skeleton: Skeleton) -> np.ndarray:
    """For each point: about 0 where a thick vessel ends, and less where it is thin or thick both ways."""
    nodes = np.array(skeleton.graph)
    calibre = np.zeros(len(skeleton.points))
    calibre[nodes] = skeleton.radii[nodes]
    for tip in skeleton.tips():  # the skeleton of a blunt end runs on towards the wall
        path = skeleton.ahead(tip, next(iter(skeleton.graph[tip])), 3.0)
        path = path[: len(skeleton.walk(tip, path[1])) - 1]
        calibre[path] = np.maximum.accumulate(calibre[path][::-1])[::-1]
    sample = nodes[::4]
    near = np.linalg.norm(skeleton.points[nodes, None] - skeleton.points[sample], axis=2) < NEIGHBOURHOOD_MM
    share = np.zeros_like(calibre)
    share[nodes] = calibre[nodes] / np.maximum((near * calibre[sample]).max(axis=1), calibre[nodes])
    thickness = np.maximum(share - THICK_SHARE, 0) / (1 - THICK_SHARE)
    behind = _second_limbs(skeleton, thickness)
    scores = np.full(len(calibre), -np.inf)
    scores[nodes] = (
        -THINNESS_COST * np.maximum(0.75 - share[nodes], 0)
        + 2 * np.minimum(np.log(calibre[nodes] / (0.6 * calibre.max())), 0)
        - MIDWAY_COST * np.log1p(np.minimum(behind[nodes], 15) / 2)
    )
    scores[skeleton.tips()] += TIP_GAIN
    return scores


def _second_limbs(skeleton: Skeleton, thickness: np.ndarray) -> np.ndarray:
    """For each point, the thick length that hangs from it apart from its main limb."""
    forest = skeleton.narrowly_cut()
    rest = np.zeros(len(thickness))
    for piece in skeleton.pieces():
        steps = list(nx.bfs_edges(forest, piece[0]))
        below, heaviest = dict.fromkeys(piece, 0.0), dict.fromkeys(piece, 0.0)
        for parent, child in reversed(steps):
            limb = below[child] + forest[parent][child]["length"] * min(thickness[parent], thickness[child])
            below[parent] += limb
            heaviest[parent] = max(heaviest[parent], limb)
        total = below[piece[0]]
        rest[piece] = [total - max(heaviest[node], total - below[node]) for node in piece]
    return rest


def _best_apart(points: np.ndarray, scores: np.ndarray) -> list[int]:
    """The best nodes that lie at least 4 mm from each other."""
    finder, free = KDTree(points), np.isfinite(scores)
    chosen: list[int] = []
    for node in np.argsort(-scores, kind="stable"):
        if free[node] and len(chosen) < MOST_CANDIDATES:
            chosen.append(int(node))
            free[finder.query_ball_point(points[node], 4.0)] = False
    return chosen


def _chords(skeleton: Skeleton) -> Chords:
    """The vessels in stretches of about 6 mm, weighed by their volume."""
    stretches = []
    for branch in skeleton.branches([piece[0] for piece in skeleton.pieces()]):
        count = max(1, min(round(arc_lengths(skeleton.points[branch])[-1] / 6), len(branch) // 2))
        ends = np.linspace(0, len(branch) - 1, count + 1).astype(int)
        stretches += [branch[first : last + 1] for first, last in zip(ends, ends[1:])]
    starts, steps = skeleton.points[[s[0] for s in stretches]], skeleton.points[[s[-1] for s in stretches]]
    steps -= starts
    weights = np.linalg.norm(steps, axis=1) * [skeleton.radii[s].mean() ** 2 for s in stretches] + 1e-6
    kept = np.argsort(-weights, kind="stable")[:MOST_CHORDS]
    return Chords((starts + steps / 2)[kept], unit(steps)[kept], weights[kept])
