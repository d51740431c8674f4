"""Draws balls as voxels, row by row, fast enough for many thousand masks. A tube is a row of balls."""

import numpy as np

from TopoLabLib.volume import Grid, expand_runs, groups


def grid_for(points: np.ndarray, index_to_lps: np.ndarray, margin_mm: float) -> Grid:
    """A grid that holds these points, and whose voxels are among those of this matrix."""
    lattice = Grid((1, 1, 1), index_to_lps)
    indices, margin = lattice.to_index(points), margin_mm / lattice.spacing
    low, matrix = np.floor(indices.min(axis=0) - margin), index_to_lps.copy()
    matrix[:3, 3] = lattice.to_lps(low)
    i, j, k = np.ceil(indices.max(axis=0) + margin - low).astype(int).tolist()
    return Grid((i, j, k), matrix)


def draw_balls(centres: np.ndarray, radii: np.ndarray, grid: Grid) -> np.ndarray:
    """The sorted keys of the grid's voxels in these balls, and of the voxel nearest to each centre.

    `centres` are (n, 3) indices of the grid, and `radii` are millimetres.
    """
    axes = grid.index_to_lps[:3, :3]
    # A step to another row moves along the rows too, if the grid is sheared.
    shear = axes[:, 0] @ axes[:, 1:] / grid.spacing[0] ** 2
    across = axes[:, 1:] - np.outer(axes[:, 0], shear)
    nearest = np.rint(centres).astype(int)
    runs = [_runs_inside(nearest[:, 0], nearest[:, 0], nearest[:, 1:], grid)]
    reaches = np.ceil(radii / np.linalg.norm(across, -2) + 0.5).astype(int)
    for alike in groups(reaches):
        reach = reaches[alike[0]]
        rows = nearest[alike, None, 1:] + np.argwhere(np.ones((2 * reach + 1,) * 2)) - reach
        offsets = rows - centres[alike, None, 1:]
        room = radii[alike, None] ** 2 - ((offsets @ across.T) ** 2).sum(axis=2)
        ball, row = np.nonzero(room >= 0)
        middles = centres[alike[ball], 0] - offsets[ball, row] @ shear
        halves = np.sqrt(room[ball, row]) / grid.spacing[0]
        runs.append(
            _runs_inside(np.ceil(middles - halves), np.floor(middles + halves), rows[ball, row], grid)
        )
    return _union_of_runs(*np.hstack(runs))


def keys_of(voxels: np.ndarray, grid: Grid) -> np.ndarray:
    """Flat indices in which a row along i is a run."""
    return np.ravel_multi_index(tuple(voxels.T[::-1]), grid.size[::-1], mode="clip")


def voxels_of(keys: np.ndarray, grid: Grid) -> np.ndarray:
    return np.column_stack(np.unravel_index(keys, grid.size[::-1])[::-1])


def _runs_inside(firsts: np.ndarray, lasts: np.ndarray, rows: np.ndarray, grid: Grid) -> np.ndarray:
    """(2, n) the key at which each run starts and the key after its end, as far as it is in the grid."""
    starts, ends = np.maximum(firsts, 0).astype(int), np.minimum(lasts + 1, grid.size[0]).astype(int)
    j, k = rows.T
    inside = (starts < ends) & (j >= 0) & (j < grid.size[1]) & (k >= 0) & (k < grid.size[2])
    return (np.array([starts, ends]) + (k * grid.size[1] + j) * grid.size[0])[:, inside]


def _union_of_runs(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    order = np.argsort(starts)
    starts, reached = starts[order], np.maximum.accumulate(ends[order])
    starts = np.maximum(starts, np.append(0, reached)[:-1])
    return expand_runs(starts, np.maximum(reached - starts, 0))
