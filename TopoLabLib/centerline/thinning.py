"""3D thinning, tile by tile, so that the empty space between the vessels costs nothing."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from skimage.morphology import skeletonize

from TopoLabLib.centerline.voxels import VoxelSet, groups

TILE_MM = 24.0
HALO_MM = 3.0  # a cut end disturbs the thinning about as far as the vessel is thick
THREADS = 2  # scikit-image thins without holding the interpreter's lock


def thin(voxels: VoxelSet) -> np.ndarray:
    """For each voxel, whether it is on the skeleton. Where two tiles disagree, the skeleton may break."""
    tiles, sources, depths = _spread_tiles(voxels)
    parts = [part for part in groups(tiles.pieces) if depths[part].min() == 0]
    on_skeleton = np.zeros(len(voxels), bool)
    with ThreadPoolExecutor(THREADS) as pool:
        for part, kept in zip(parts, pool.map(_thin_box, [tiles.indices[part] for part in parts])):
            on_skeleton[sources[part[kept & (depths[part] <= 1)]]] = True
    return on_skeleton


def _spread_tiles(voxels: VoxelSet) -> tuple[VoxelSet, np.ndarray, np.ndarray]:
    """The tiles with their halos, moved apart; each voxel's place in `voxels`, and its depth in the halo."""
    indices, sources = voxels.indices, np.arange(len(voxels))
    depths = np.zeros(len(voxels), np.int64)
    for axis, spacing in enumerate(voxels.spacing):
        tile, halo = int(np.ceil(TILE_MM / spacing)), max(4, int(np.ceil(HALO_MM / spacing)))
        number, inside = np.divmod(indices[:, axis], tile)
        copies = [np.flatnonzero((inside < halo) & (number > 0)), np.flatnonzero(inside >= tile - halo)]
        copies.insert(1, np.arange(len(sources)))
        taken, shift = np.concatenate(copies), np.repeat([-1, 0, 1], [len(copy) for copy in copies])
        inside = inside[taken] - shift * tile
        indices, sources = indices[taken], sources[taken]
        indices[:, axis] = (number[taken] + shift) * (tile + 2 * halo + 1) + inside + halo + 1
        depths = np.maximum(depths[taken], np.maximum(-inside, inside - tile + 1))
    shape = tuple(indices.max(axis=0) + 2)
    keys = np.ravel_multi_index(tuple(indices.T), shape)
    order = np.argsort(keys, kind="stable")
    return replace(voxels, keys=keys[order], shape=shape), sources[order], depths[order]


def _thin_box(indices: np.ndarray) -> np.ndarray:
    at = tuple((indices - indices.min(axis=0)).T)
    box = np.zeros(np.ptp(indices, axis=0) + 1, bool)
    box[at] = True
    return skeletonize(box)[at]
