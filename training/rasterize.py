"""Draws a tree as a mask of tubes."""

import numpy as np

from TopoLabLib.core.polyline import resample
from TopoLabLib.core.tree import Tree
from TopoLabLib.volume import Grid, Mask

VOXELS_AT_ONCE = 1_000_000


def grid_around(tree: Tree, spacing: float | tuple[float, float, float], margin_mm: float = 5.0) -> Grid:
    """A grid along the LPS axes that holds the tree's tubes with a margin."""
    points = np.vstack([segment.points for segment in tree.segments])
    reach = max(segment.radii.max() for segment in tree.segments) + margin_mm
    steps = np.broadcast_to(spacing, 3)
    matrix = np.diag([*steps, 1.0])
    matrix[:3, 3] = points.min(axis=0) - reach
    i, j, k = np.ceil((np.ptp(points, axis=0) + 2 * reach) / steps).astype(int) + 1
    return Grid((int(i), int(j), int(k)), matrix)


def rasterize(tree: Tree, grid: Grid) -> Mask:
    """The voxels whose centres lie in a tube. A tube thinner than a voxel is drawn one voxel wide."""
    balls = [resample(segment.points, segment.radii, grid.spacing.min() / 2) for segment in tree.segments]
    centres = grid.to_index(np.vstack([points for points, _ in balls]))
    radii = np.concatenate([radii for _, radii in balls])
    nearest = np.rint(centres).astype(np.int64)
    axes = grid.index_to_lps[:3, :3]
    keys = [_keys_inside(nearest, grid)]
    size_classes = np.ceil(radii / grid.spacing.min())
    for size_class in np.unique(size_classes):
        members = np.flatnonzero(size_classes == size_class)
        reach = np.ceil(radii[members].max() / grid.spacing + 0.5).astype(int)
        offsets = np.argwhere(np.ones(2 * reach + 1, bool)) - reach
        offsets_mm = offsets @ axes.T
        for batch in np.array_split(members, 1 + len(members) * len(offsets) // VOXELS_AT_ONCE):
            shift = (nearest[batch] - centres[batch]) @ axes.T
            squared = (shift**2).sum(axis=1)[:, None] + 2 * shift @ offsets_mm.T + (offsets_mm**2).sum(axis=1)
            ball, offset = np.nonzero(squared <= radii[batch, None] ** 2)
            keys.append(_keys_inside(nearest[batch[ball]] + offsets[offset], grid))
    k, j, i = np.unravel_index(np.unique(np.concatenate(keys)), grid.size[::-1])
    return Mask(grid, np.column_stack([i, j, k]).astype(np.int32))


def _keys_inside(voxels: np.ndarray, grid: Grid) -> np.ndarray:
    i, j, k = voxels[np.all((voxels >= 0) & (voxels < grid.size), axis=1)].T
    return np.ravel_multi_index((k, j, i), grid.size[::-1])
