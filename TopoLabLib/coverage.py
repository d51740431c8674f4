"""Whether a CT belongs under a tree."""

import numpy as np

from TopoLabLib.errors import InputError
from TopoLabLib.volume import Grid

MIN_COVERED = 0.98  # smoothing may push a tip just outside


def check_coverage(grid: Grid, points: np.ndarray, what: str = "the CT") -> None:
    """Refuse a CT's grid that leaves out some of these centreline points."""
    covered = grid.contains(points).mean()
    if covered < MIN_COVERED:
        raise InputError(
            f"{what} does not cover the mask: {1 - covered:.0%} of the centreline lies outside it"
        )
