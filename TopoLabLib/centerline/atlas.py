"""How well vessels fit the usual coronary courses, given where an ostium is.

The courses are rounded from the means over 781 scans of ImageCAS-X (Bransby and Paulsen,
doi:10.5281/zenodo.21887809, CC BY 4.0), in LPS millimetres.
"""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist

from TopoLabLib.core.polyline import resample, unit

Side = Literal["left", "right"]

# The first course of a side starts at its ostium.
COURSES: dict[Side, dict[str, list[tuple[int, int, int]]]] = {
    "left": {
        "LM, LAD": [(-10, 18, 22), (-2, 18, 23), (16, 4, 20), (24, -14, 9), (27, -28, -8), (34, -34, -39)],
        "LCX": [(-2, 18, 23), (8, 26, 16), (15, 39, 7), (11, 46, -6), (3, 43, -20), (-6, 33, -31)],
        "D": [(13, 8, 21), (23, 6, 18), (34, 1, 10), (42, -1, 2)],
        "OM": [(12, 32, 13), (24, 35, 8), (32, 33, 1), (40, 33, -18)],
    },
    "right": {
        "RCA": [(-24, -8, 5), (-31, -14, 5), (-44, -18, -7), (-51, -17, -25), (-48, -8, -40), (-28, 15, -46)],
        "R-PDA": [(-28, 15, -46), (-11, 16, -50), (6, 7, -53)],
        "R-PLB": [(-28, 15, -46), (-15, 28, -41), (0, 32, -43)],
    },
}
TOWARDS_AORTA: dict[Side, np.ndarray] = {
    "left": unit(np.array([-1, 0, 0.3])),
    "right": unit(np.array([1, 1, 0.5])),
}
SPREAD_MM, SPREAD_GROWTH = 6.0, 0.17  # at the ostium, and for each millimetre from it
STEP_MM = 8.0


@dataclass(frozen=True, eq=False)
class Chords:
    """Short straight stretches of vessel."""

    middles: np.ndarray
    directions: np.ndarray  # of length 1, with either sign
    weights: np.ndarray


def mean_ostium(side: Side) -> np.ndarray:
    return np.array(next(iter(COURSES[side].values()))[0], float)


def fit(chords: Chords, ostia: np.ndarray, side: Side) -> np.ndarray:
    """(ostia, chords): about 1 where a chord lies on and along a course that starts there, falling to 0."""
    course = _course_chords(side)
    spread = SPREAD_MM + SPREAD_GROWTH * np.linalg.norm(course.middles, axis=1)
    along = (
        (0.15 + (chords.directions @ course.directions.T) ** 2) * course.weights * SPREAD_MM / spread**2 / 2.5
    )
    offsets = (chords.middles - ostia[:, None]).reshape(-1, 3)
    nearness = np.exp((cdist(offsets, course.middles, "sqeuclidean") / (-2 * spread**2)).astype(np.float32))
    return np.einsum("ocm,cm->oc", nearness.reshape(len(ostia), *along.shape), along.astype(np.float32))


@cache
def _course_chords(side: Side) -> Chords:
    lines = [resample(np.array(c, float), np.zeros(len(c)), STEP_MM)[0] for c in COURSES[side].values()]
    steps = np.vstack([np.diff(line, axis=0) for line in lines])
    middles = np.vstack([line[:-1] for line in lines]) + steps / 2 - mean_ostium(side)
    return Chords(middles, unit(steps), np.linalg.norm(steps, axis=1))
