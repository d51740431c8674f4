"""Draws a tree as a mask."""

import numpy as np

from TopoLabLib.core.polyline import resample
from TopoLabLib.core.tree import Tree
from TopoLabLib.tracing.balls import draw_balls, voxels_of
from TopoLabLib.volume import Grid, Mask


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
    return Mask(grid, voxels_of(draw_balls(centres, radii, grid), grid).astype(np.int32))
