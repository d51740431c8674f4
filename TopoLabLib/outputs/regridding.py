"""A label map on the grid of its CT, which may be larger, finer or in another axis order than the mask's."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy import ndimage

from TopoLabLib.outputs.label_maps import LabelMap
from TopoLabLib.volume import Grid, transform_points


def on_grid(labels: LabelMap, grid: Grid) -> LabelMap:
    """Each voxel of `grid` takes the label of the mask's voxel in which its centre lies."""
    if labels.grid.size == grid.size and np.allclose(labels.grid.index_to_lps, grid.index_to_lps, atol=1e-4):
        return replace(labels, grid=grid)
    low, high = labels.voxels.min(axis=0), labels.voxels.max(axis=0)
    box = np.zeros(high - low + 1, labels.values.dtype)
    box[tuple((labels.voxels - low).T)] = labels.values

    corners = grid.to_index(labels.grid.to_lps(np.array(list(product(*zip(low - 1, high + 1))))))
    first = np.clip(np.floor(corners.min(axis=0)), 0, grid.size).astype(int)
    end = np.clip(np.ceil(corners.max(axis=0)) + 1, 0, grid.size).astype(int)
    to_mask = np.linalg.inv(labels.grid.index_to_lps) @ grid.index_to_lps
    offset = transform_points(to_mask, first) - low
    found = ndimage.affine_transform(box, to_mask[:3, :3], offset, end - first, order=0, mode="grid-constant")

    values = found[found > 0]
    present = set(np.unique(values).tolist())
    regions = [region for region in labels.regions if region.value in present]
    return LabelMap(grid, np.argwhere(found) + first, values, regions)
