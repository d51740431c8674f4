"""3D thinning, tile by tile, so that the empty space between the vessels costs nothing."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from skimage.morphology import skeletonize

from TopoLabLib.centerline.voxels import VoxelSet
from TopoLabLib.volume import groups

TILE_MM = 24.0
HALO_MM = 3.0  # a cut end disturbs the thinning about as far as the vessel is thick
THREADS = 2  # scikit-image thins without holding the interpreter's lock


def thin(voxels: VoxelSet) -> np.ndarray:
    """For each voxel, whether it is on the skeleton. Where two tiles disagree, the skeleton may break."""
    tiles, sources, depths = _spread_tiles(voxels)
    parts = [part for part in groups(tiles.pieces) if depths[part].min() == 0]
    parts.sort(key=len, reverse=True)  # so that the threads end together
    indices = np.array(np.unravel_index(tiles.keys, tiles.shape))
    on_skeleton = np.zeros(len(voxels), bool)
    with ThreadPoolExecutor(THREADS) as pool:
        for part, kept in zip(parts, pool.map(_thin_box, [indices.take(part, axis=1) for part in parts])):
            on_skeleton[sources[part[kept & (depths[part] <= 1)]]] = True
    return on_skeleton


def _spread_tiles(voxels: VoxelSet) -> tuple[VoxelSet, np.ndarray, np.ndarray]:
    """The tiles with their halos, moved apart; each voxel's place in `voxels`, and its depth in the halo."""
    sources, shape = np.arange(len(voxels)), []
    keys, depths = np.zeros(len(voxels), np.int64), np.zeros(len(voxels), np.int32)
    for axis, spacing in enumerate(voxels.spacing):
        tile, halo = int(np.ceil(TILE_MM / spacing)), max(4, int(np.ceil(HALO_MM / spacing)))
        number, inside = np.divmod(voxels.indices[:, axis].astype(np.int32)[sources], tile)
        before, after = np.flatnonzero((inside < halo) & (number > 0)), np.flatnonzero(inside >= tile - halo)
        taken = np.concatenate([before, np.arange(len(sources)), after])
        shift = np.repeat(np.array([-1, 0, 1], np.int32), [len(before), len(sources), len(after)])
        inside = inside[taken] - shift * tile
        moved = (number[taken] + shift) * (tile + 2 * halo + 1) + inside + halo + 1
        shape.append(int(moved.max()) + 2)
        keys, sources = keys[taken] * shape[-1] + moved, sources[taken]
        depths = np.maximum(depths[taken], np.maximum(-inside, inside - tile + 1))
    order = np.argsort(keys, kind="stable")
    return replace(voxels, keys=keys[order], shape=tuple(shape)), sources[order], depths[order]


def _thin_box(indices: np.ndarray) -> np.ndarray:
    """For (3, n) voxels, whether each is on their skeleton."""
    indices = indices - indices.min(axis=1, keepdims=True)
    box = np.zeros(indices.max(axis=1) + 1, bool)
    at = np.ravel_multi_index(tuple(indices), box.shape)
    box.put(at, True)
    return skeletonize(box).take(at)
