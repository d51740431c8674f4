"""Draws lines as voxels, row by row, fast enough for many thousand masks."""

import numpy as np

from TopoLabLib.centerline.voxels import groups
from TopoLabLib.volume import Grid, Mask, expand_runs
from training.finder.lines import Lines

MARGIN_MM = 65.0  # room for the veins of a heart of which little else is left


def grid_for(points: np.ndarray, index_to_lps: np.ndarray) -> Grid:
    """A grid that holds these points, and whose voxels are among those of this matrix."""
    lattice = Grid((1, 1, 1), index_to_lps)
    indices, margin = lattice.to_index(points), MARGIN_MM / lattice.spacing
    low, matrix = np.floor(indices.min(axis=0) - margin), index_to_lps.copy()
    matrix[:3, 3] = lattice.to_lps(low)
    i, j, k = np.ceil(indices.max(axis=0) + margin - low).astype(int).tolist()
    return Grid((i, j, k), matrix)


def draw_tubes(lines: Lines, grid: Grid, shown: np.ndarray | None = None) -> np.ndarray:
    """The keys (see `keys_of`) of the voxels in the tubes that lead to the points `shown`, or to all."""
    ends = np.arange(len(lines)) if shown is None else np.flatnonzero(shown)
    balls = np.column_stack([grid.to_index(lines.points), lines.radii])
    starts = np.where(lines.parents[ends] < 0, ends, lines.parents[ends])
    steps_mm = np.linalg.norm(lines.points[ends] - lines.points[starts], axis=1)
    counts = (
        np.ceil(steps_mm / np.maximum(0.6 * grid.spacing.min(), lines.radii[ends] / 3)).astype(int).clip(1)
    )
    shares = (expand_runs(np.zeros_like(counts), counts) / np.repeat(counts, counts))[:, None]
    # A branch leaves its parent with its own width.
    behind = np.column_stack([balls[starts, :3], np.minimum(balls[starts, 3], balls[ends, 3] + 0.5)])
    balls = np.repeat(balls[ends], counts, axis=0) * (1 - shares) + np.repeat(behind, counts, axis=0) * shares

    nearest = np.rint(balls[:, :3]).astype(int)
    firsts = [keys_of(nearest, grid)]  # however thin, a tube is one voxel wide
    lasts = list(firsts)
    reaches = np.ceil(balls[:, 3] / grid.spacing[1:].min() + 0.5).astype(int)
    for alike in groups(reaches):
        reach = reaches[alike[0]]
        rows = nearest[alike, None, 1:] + np.argwhere(np.ones((2 * reach + 1,) * 2)) - reach
        room = balls[alike, 3, None] ** 2 - (((rows - balls[alike, None, 1:3]) * grid.spacing[1:]) ** 2).sum(
            axis=2
        )
        ball, row = np.nonzero(room > 0)
        middles, halves = balls[alike[ball], 0], np.sqrt(room[ball, row]) / grid.spacing[0]
        for keys, columns in ((firsts, np.ceil(middles - halves)), (lasts, np.floor(middles + halves))):
            keys.append(keys_of(np.column_stack([columns.astype(int), rows[ball, row]]), grid))
    return _union_of_runs(np.concatenate(firsts), np.concatenate(lasts) + 1)


def keys_of(voxels: np.ndarray, grid: Grid) -> np.ndarray:
    """Flat indices in which a row along i is a run."""
    return np.ravel_multi_index(tuple(voxels.T[::-1]), grid.size[::-1], mode="clip")


def keys_in(mask: Mask, grid: Grid) -> np.ndarray:
    """Of a mask whose own grid differs only in its corner and size."""
    return keys_of(mask.voxels + np.rint(grid.to_index(mask.grid.index_to_lps[:3, 3])).astype(int), grid)


def voxels_of(keys: np.ndarray, grid: Grid) -> np.ndarray:
    return np.column_stack(np.unravel_index(keys, grid.size[::-1])[::-1])


def _union_of_runs(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    order = np.argsort(starts)
    starts, reached = starts[order], np.maximum.accumulate(ends[order])
    starts = np.maximum(starts, np.append(0, reached)[:-1])
    return expand_runs(starts, np.maximum(reached - starts, 0))
