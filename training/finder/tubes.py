"""The balls by which a training phantom's lines are drawn."""

import numpy as np

from TopoLabLib.tracing.balls import draw_balls, keys_of
from TopoLabLib.volume import Grid, Mask, expand_runs
from training.finder.lines import Lines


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
    return draw_balls(balls[:, :3], balls[:, 3], grid)


def keys_in(mask: Mask, grid: Grid) -> np.ndarray:
    """Of a mask whose own grid differs only in its corner and size."""
    return keys_of(mask.voxels + np.rint(grid.to_index(mask.grid.index_to_lps[:3, 3])).astype(int), grid)
