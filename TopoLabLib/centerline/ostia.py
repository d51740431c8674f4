"""Finds roughly where the left and the right ostium are, or the only one.

An ostium need not be an end of the skeleton: a twig often leaves right there. So every thick place is
tried, to see from which the usual courses explain the mask best. Gains and costs are log odds.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

from TopoLabLib.centerline.atlas import TOWARDS_AORTA, Chords, Side, fit, mean_ostium
from TopoLabLib.centerline.skeleton import Skeleton
from TopoLabLib.core.limits import SHORTEST_TREE_MM
from TopoLabLib.core.polyline import unit

THINNESS_COST = 4.0  # for each halving below the thick vessels of the same piece
CONTACT_GAIN = 2.0
FIT_GAIN = 12.0
STRAY_FIT = 0.09  # what a vessel fits by chance
REACHED_GAIN = 2.0  # by the share of the mask that lies in a piece with an ostium
ONE_PIECE_COST = 1.0  # for two ostia in one piece
ONE_TRUNK_COST = 4.0  # for two ostia with no narrow place between them
PAIR_SPREAD_MM = 11.0
FLIPPED_COST = 4.0
# What a wrong header does to a heart. The last takes RAS for LPS.
FLIPS = ((1, 1, 1), (-1, 1, 1), (1, -1, 1), (1, 1, -1), (-1, -1, 1))
APART_MM, CHORD_MM = 6.0, 8.0
MOST_CANDIDATES, MOST_PAIRED, MOST_CHORDS = 200, 40, 100


@dataclass(frozen=True, eq=False)
class _Candidates:
    nodes: list[int]
    points: np.ndarray
    scores: np.ndarray  # from the calibre and the aorta
    reached: np.ndarray  # the gain for the size of the piece
    pieces: np.ndarray
    trunks: np.ndarray  # numbers the pieces that remain without the thin vessels


def find_ostia(skeleton: Skeleton, at_aorta: np.ndarray) -> dict[int, np.ndarray]:
    """One or two nodes, each with the direction of the aorta. `at_aorta` marks the points that touch one."""
    candidates, chords = _candidates(skeleton, at_aorta), _chords(skeleton)
    choices = []
    for flip in FLIPS:
        flipped = Chords(chords.middles * flip, chords.directions * flip, chords.weights)
        score, chosen = _choose(replace(candidates, points=candidates.points * flip), flipped)
        choices.append((score - FLIPPED_COST * (min(flip) < 0), flip, chosen))
    _, flip, chosen = max(choices)
    return {candidates.nodes[index]: TOWARDS_AORTA[side] * flip for side, index in chosen.items()}


def _choose(candidates: _Candidates, chords: Chords) -> tuple[float, dict[Side, int]]:
    """The score and the members of the best pair or single ostium."""
    points, own = candidates.points, candidates.scores + candidates.reached
    left, right = fit(chords, points, "left"), fit(chords, points, "right")
    weights = (FIT_GAIN * chords.weights / chords.weights.sum()).astype(np.float32)
    singles = np.log(STRAY_FIT + np.stack([left, right])) @ weights + own
    lefts, rights = np.ix_(*np.argsort(-singles, axis=1, kind="stable")[:, :MOST_PAIRED])
    offsets = points[rights] - points[lefts] - (mean_ostium("right") - mean_ostium("left"))
    one_piece = candidates.pieces[lefts] == candidates.pieces[rights]
    pairs = (
        np.log(STRAY_FIT + np.maximum(left[lefts], right[rights])) @ weights
        + (own[lefts] + own[rights])
        - (ONE_PIECE_COST + candidates.reached[rights]) * one_piece
        - ONE_TRUNK_COST * (candidates.trunks[lefts] == candidates.trunks[rights])
        - 3 * np.log1p((offsets**2).sum(axis=2) / (6 * PAIR_SPREAD_MM**2))  # a bell with heavy tails
    )
    if pairs.max() > singles.max():
        row, column = divmod(int(pairs.argmax()), len(pairs))
        return float(pairs.max()), {"left": lefts.flat[row], "right": rights.flat[column]}
    on_right, only = divmod(int(singles.argmax()), len(points))
    return float(singles.max()), {"right" if on_right else "left": only}


def _candidates(skeleton: Skeleton, at_aorta: np.ndarray) -> _Candidates:
    pieces, radii = skeleton.pieces(), skeleton.radii
    numbers = skeleton.piece_numbers(pieces)
    halvings, reached = np.full(len(radii), np.inf), np.zeros(len(radii))
    whole = radii[numbers >= 0].sum()
    for piece in pieces:
        if skeleton.total_length(piece, SHORTEST_TREE_MM) >= SHORTEST_TREE_MM:
            halvings[piece] = np.maximum(np.log2(0.75 * np.percentile(radii[piece], 97) / radii[piece]), 0)
            reached[piece] = REACHED_GAIN * np.sqrt(radii[piece].sum() / whole)
    scores = CONTACT_GAIN * at_aorta - THINNESS_COST * halvings

    thick = set(np.flatnonzero(halvings < 0.5).tolist())
    trunks = nx.Graph([(a, b) for a, b in skeleton.graph.edges(thick) if b in thick])
    trunk_numbers = -np.arange(1, len(radii) + 1)
    for number, trunk in enumerate(nx.connected_components(trunks)):
        trunk_numbers[list(trunk)] = number

    finder, free = KDTree(skeleton.points), np.isfinite(scores)
    nodes: list[int] = []
    for node in np.lexsort((-radii, -scores)).tolist():
        if free[node] and len(nodes) < MOST_CANDIDATES:
            nodes.append(node)
            near = np.array(finder.query_ball_point(skeleton.points[node], APART_MM))
            free[near[numbers[near] == numbers[node]]] = False
    columns = (skeleton.points, scores, reached, numbers, trunk_numbers)
    return _Candidates(nodes, *(column[nodes] for column in columns))


def _chords(skeleton: Skeleton) -> Chords:
    """The main vessels in short stretches, weighed by length and calibre."""
    stretches = []
    for branch in skeleton.branches():
        count = max(1, min(round(skeleton.length(branch) / CHORD_MM), len(branch) // 2))
        ends = np.linspace(0, len(branch) - 1, count + 1).astype(int)
        stretches += [branch[first : last + 1] for first, last in pairwise(ends)]
    starts = skeleton.points[[stretch[0] for stretch in stretches]]
    steps = skeleton.points[[stretch[-1] for stretch in stretches]] - starts
    calibres = [skeleton.radii[stretch].mean() for stretch in stretches]
    weights = np.linalg.norm(steps, axis=1) * calibres + 1e-6
    kept = np.argsort(-weights, kind="stable")[:MOST_CHORDS]
    return Chords((starts + steps / 2)[kept], unit(steps)[kept], weights[kept])
