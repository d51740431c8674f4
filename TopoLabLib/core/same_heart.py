"""Whether two masks or centrelines show one heart, judged by where the vessels lie and never by a name."""

import numpy as np
from scipy.spatial import KDTree

from TopoLabLib.volume import Mask

REACH_MM = 1.5
MIN_SHARE = 0.5
MAX_SAMPLES = 500


def same_heart(first: np.ndarray, second: np.ndarray) -> bool:
    """Each is (n, 3) LPS points, a millimetre or less apart: a centreline, or the voxels of a mask.

    Either may be only a part of the heart. The same heart in another position counts as another.
    """
    return share_near(first, KDTree(second)) >= MIN_SHARE or share_near(second, KDTree(first)) >= MIN_SHARE


def share_near(points: np.ndarray, others: KDTree) -> float:
    distances = others.query(samples_of(points, MAX_SAMPLES), distance_upper_bound=REACH_MM)[0]
    return float(np.isfinite(distances).mean())


def samples_of(points: np.ndarray, count: int) -> np.ndarray:
    return points[np.linspace(0, len(points) - 1, min(count, len(points))).astype(int)]


def same_voxels(first: Mask, second: Mask) -> bool:
    """Whether they fill the same places in the patient, in whatever axis order and crop they are stored."""
    if first is second:
        return True
    if len(first.voxels) != len(second.voxels):
        return False
    indices = second.grid.to_index(first.points)
    voxels = indices.round().astype(np.int64)
    on_grid = (
        np.abs(indices - voxels).max() < 0.05 and voxels.min() >= 0 and np.all(voxels < second.grid.size)
    )
    return bool(on_grid) and Mask(second.grid, voxels).digest == second.digest
