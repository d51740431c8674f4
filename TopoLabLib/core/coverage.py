"""Whether a CT belongs under a tree."""

import numpy as np

from TopoLabLib.core.errors import InputError
from TopoLabLib.volume import Grid

MIN_COVERED = 0.98  # smoothing may push a tip just outside


def covers(grid: Grid, points: np.ndarray) -> bool:
    return bool(grid.contains(points).mean() >= MIN_COVERED)


def check_coverage(grid: Grid, points: np.ndarray, what: str = "the CT") -> None:
    """Refuse a CT's grid that leaves out some of these centreline points."""
    if not covers(grid, points):
        outside = 1 - grid.contains(points).mean()
        raise InputError(f"{what} does not cover the mask: {outside:.0%} of the centreline lies outside it")
