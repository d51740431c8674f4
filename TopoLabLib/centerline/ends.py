"""Where vessels end, and what it would cost to bridge from one place to another.

A bridge's cost is its length in millimetres, stretched by each bend that it needs.
"""

import numpy as np
from scipy.spatial import KDTree

from TopoLabLib.centerline.skeleton import Skeleton
from TopoLabLib.core.polyline import unit

STUMP_MM = 7.0
BEND_STRETCH = 2.0
TURN_COST = 3.0
SIDE_COST = 3.0  # for leaving a vessel anywhere but at its end; entering so costs double
SIDE_GAP_MM, SIDE_STRETCH = 6.0, 2.0  # any piece points at the side of some vessel, given room
WIDENING_COST = 8.0  # for each doubling of the radius from the bridge to the thick part of the piece
CALIBRE_NOISE = 0.4  # doublings


class Ends:
    """An end is a tip, or a stump: a thick vessel that stops while the skeleton runs on into a twig."""

    def __init__(self, skeleton: Skeleton) -> None:
        self._points, self._radii = skeleton.points, skeleton.radii
        self.pieces = skeleton.pieces()
        self.piece_of = skeleton.piece_numbers(self.pieces)
        self.inward = _stump_directions(skeleton, self.piece_of)  # from each end into its vessel
        self._calibre, self._thickest = skeleton.radii.copy(), np.zeros(len(skeleton.radii))
        for tip in skeleton.tips():
            path = skeleton.ahead(tip)
            self.inward[tip] = skeleton.heading(tip)
            self._calibre[tip] = skeleton.radii[path[len(path) // 2 :]].mean()  # a tip itself tapers
        for piece in self.pieces:
            self._thickest[piece] = np.percentile(skeleton.radii[piece], 90)
        self.is_end: np.ndarray = np.any(self.inward, axis=1)

    def costs(self, sources: np.ndarray, targets: np.ndarray, flow: np.ndarray) -> np.ndarray:
        """Of bridges on which blood leaves `sources`, where it runs along `flow`, for `targets`."""
        jumps = self._points[targets] - self._points[sources]
        along, onward = unit(jumps), self.inward[targets]
        from_end, to_end = self.is_end[sources], self.is_end[targets]
        gap = np.maximum(np.linalg.norm(jumps, axis=1) - self._radii[sources] - self._radii[targets], 0)
        # A side branch leaves at an angle, so there the first 60 degrees are free.
        leaving = np.maximum(np.where(from_end, 1, 0.5) - (flow * along).sum(axis=1), 0)
        entering = np.where(to_end, 1 - (onward * along).sum(axis=1), 0.3)
        turn = np.maximum(np.where(from_end, 0.7, 0.2) - (flow * onward).sum(axis=1), 0) * to_end
        neck = np.minimum(self._calibre[sources], self._calibre[targets])
        widening = np.maximum(np.log2(self._thickest[targets] / neck) - CALIBRE_NOISE, 0)
        return (
            gap
            + (gap + 1) * BEND_STRETCH * (leaving + entering)
            + TURN_COST * turn
            + SIDE_COST * (~from_end + 2 * ~to_end)
            + SIDE_STRETCH * np.maximum(gap - SIDE_GAP_MM, 0) * ~from_end
            + WIDENING_COST * widening
        )


def _stump_directions(skeleton: Skeleton, pieces: np.ndarray) -> np.ndarray:
    """At a stump, the thick vessel nearby lies all to one side. Elsewhere the direction is zero."""
    points, radii = skeleton.points, skeleton.radii
    pairs = KDTree(points).query_pairs(STUMP_MM, output_type="ndarray")
    pairs = pairs[(pieces[pairs[:, 0]] == pieces[pairs[:, 1]]) & (pieces[pairs[:, 0]] >= 0)]
    node, other = np.vstack([pairs, pairs[:, ::-1]]).T
    weights = radii[other] ** 4
    weights /= np.bincount(node, weights)[node]

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(node, weights * values, len(points))

    offsets = np.column_stack([mean(column) for column in (points[other] - points[node]).T])
    lopsided = np.linalg.norm(offsets, axis=1) * (radii >= 0.8 * mean(radii[other]))
    most_nearby = np.zeros(len(points))
    np.maximum.at(most_nearby, node, lopsided[other])
    stumps = (lopsided > STUMP_MM / 3.5) & (lopsided >= most_nearby)
    for tip in skeleton.tips():  # a tip stands for the thick end just behind it
        stumps[skeleton.ahead(tip, reach_mm=3.0)] = False
    return unit(offsets) * stumps[:, None]
