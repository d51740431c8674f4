"""Finds the left and the right ostium, or the only one.

An ostium need not be an end of the skeleton: a twig often leaves right there. So every thick place is
tried, to see from which the usual courses explain the mask best. The trunk is then followed upstream.
"""

from dataclasses import dataclass
from itertools import pairwise

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

from TopoLabLib.centerline.courses import TOWARDS_AORTA, Chords, Side, fit, mean_ostium
from TopoLabLib.centerline.skeleton import Skeleton
from TopoLabLib.polyline import unit

# Gains and costs are log odds.
THINNESS_COST = 4.0  # for each halving below the thick vessels of the same piece
CONTACT_GAIN = 2.0
FIT_GAIN = 12.0
STRAY_FIT = 0.09  # what a vessel fits by chance
REACHED_GAIN = 2.0  # for the share of the mask that lies in a piece with an ostium
ONE_PIECE_COST = 1.0  # for two ostia in one piece
ONE_TRUNK_COST = 4.0  # for two ostia with no narrow place between them
PAIR_SPREAD_MM = 11.0
FLIPPED_COST = 4.0
FLIPS = (
    (1, 1, 1),
    (-1, 1, 1),
    (1, -1, 1),
    (1, 1, -1),
    (-1, -1, 1),
)  # a wrong header; the last is RAS for LPS
APART_MM, CHORD_MM = 6.0, 8.0
MOST_CANDIDATES, MOST_PAIRED, MOST_CHORDS = 200, 40, 100


@dataclass(frozen=True, eq=False)
class _Candidates:
    nodes: np.ndarray
    scores: np.ndarray  # from the calibre and the aorta
    pieces: np.ndarray
    trunks: np.ndarray  # numbers the pieces that remain without the thin vessels
    shares: np.ndarray  # of the mask, that lies in the same piece


def find_ostia(skeleton: Skeleton, at_aorta: np.ndarray) -> dict[int, np.ndarray]:
    """One or two nodes near an ostium, each with the direction of the aorta.

    `at_aorta` says for each point whether it touched an aortic root."""
    candidates, chords = _candidates(skeleton, at_aorta), _chords(skeleton)
    choices = []
    for flip in FLIPS:
        flipped = Chords(chords.middles * flip, chords.directions * flip, chords.weights)
        points = skeleton.points[candidates.nodes] * flip
        score, chosen = _choose(
            candidates, points, fit(flipped, points, "left"), fit(flipped, points, "right"), chords.weights
        )
        choices.append((score - FLIPPED_COST * (min(flip) < 0), flip, chosen))
    _, flip, chosen = max(choices)
    return {node: TOWARDS_AORTA[side] * flip for side, node in chosen.items()}


def _choose(
    candidates: _Candidates, points: np.ndarray, left: np.ndarray, right: np.ndarray, weights: np.ndarray
) -> tuple[float, dict[Side, int]]:
    """The score and the nodes of the best pair or single ostium."""
    weights = (FIT_GAIN * weights / weights.sum()).astype(np.float32)
    own = candidates.scores + REACHED_GAIN * candidates.shares
    singles = np.log(STRAY_FIT + np.stack([left, right])) @ weights + own
    lefts, rights = np.argsort(-singles, axis=1, kind="stable")[:, :MOST_PAIRED]
    lefts = lefts[:, None]
    offsets = points[rights] - points[lefts] - (mean_ostium("right") - mean_ostium("left"))
    pairs = (
        np.log(STRAY_FIT + np.maximum(left[lefts], right[rights])) @ weights
        + own[lefts]
        + own[rights]
        - (ONE_PIECE_COST + REACHED_GAIN * candidates.shares[rights])
        * (candidates.pieces[lefts] == candidates.pieces[rights])
        - ONE_TRUNK_COST * (candidates.trunks[lefts] == candidates.trunks[rights])
        - 3 * np.log1p((offsets**2).sum(axis=2) / (6 * PAIR_SPREAD_MM**2))
    )
    if pairs.max() > singles.max():
        row, column = divmod(int(pairs.argmax()), len(rights))
        return float(pairs.max()), {
            "left": int(candidates.nodes[lefts[row, 0]]),
            "right": int(candidates.nodes[rights[column]]),
        }
    on_right, only = divmod(int(singles.argmax()), len(points))
    return float(singles.max()), {"right" if on_right else "left": int(candidates.nodes[only])}


def _candidates(skeleton: Skeleton, at_aorta: np.ndarray) -> _Candidates:
    pieces, radii = skeleton.piece_numbers(), skeleton.radii
    scores, volumes = np.full(len(radii), -np.inf), []
    for piece in skeleton.pieces():
        thick = 0.75 * np.percentile(radii[piece], 97)
        scores[piece] = (
            THINNESS_COST * np.minimum(np.log2(radii[piece] / thick), 0) + CONTACT_GAIN * at_aorta[piece]
        )
        volumes.append(radii[piece].sum())
    trunks = -np.arange(1, len(radii) + 1)
    for number, trunk in enumerate(
        nx.connected_components(skeleton.graph.subgraph(np.flatnonzero(scores > -THINNESS_COST / 2).tolist()))
    ):
        trunks[list(trunk)] = number
    finder, free = KDTree(skeleton.points), pieces >= 0
    nodes: list[int] = []
    for node in np.lexsort((-radii, -scores)).tolist():
        if free[node] and len(nodes) < MOST_CANDIDATES:
            nodes.append(node)
            near = np.array(finder.query_ball_point(skeleton.points[node], APART_MM))
            free[near[pieces[near] == pieces[node]]] = False
    return _Candidates(
        np.array(nodes),
        scores[nodes],
        pieces[nodes],
        trunks[nodes],
        np.sqrt(np.array(volumes)[pieces[nodes]] / sum(volumes)),
    )


def _chords(skeleton: Skeleton) -> Chords:
    """The main vessels in short stretches, weighed by length and calibre."""
    stretches = []
    for branch in skeleton.branches([piece[0] for piece in skeleton.pieces()]):
        count = max(1, min(round(skeleton.length(branch) / CHORD_MM), len(branch) // 2))
        ends = np.linspace(0, len(branch) - 1, count + 1).astype(int)
        stretches += [branch[first : last + 1] for first, last in pairwise(ends)]
    starts = skeleton.points[[stretch[0] for stretch in stretches]]
    steps = skeleton.points[[stretch[-1] for stretch in stretches]] - starts
    weights = np.linalg.norm(steps, axis=1) * [skeleton.radii[stretch].mean() for stretch in stretches] + 1e-6
    kept = np.argsort(-weights, kind="stable")[:MOST_CHORDS]
    return Chords((starts + steps / 2)[kept], unit(steps)[kept], weights[kept])
