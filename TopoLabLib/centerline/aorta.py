"""Removes the aortic root, and any chamber with it: whatever is far thicker than a coronary artery."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import distance_transform_edt, map_coordinates
from scipy.spatial import KDTree

from TopoLabLib.centerline.voxels import VoxelSet, groups

THICK_MM = 6.0  # as a radius: the left main has 2 to 3 mm, the aortic root 12 to 20
COARSE_MM = 1.0
SKIN_MM = 0.8  # goes with the aorta, because the coarse grid blurs its wall
RIM_MM = 3.5  # a cut edge or a cusp stands out this far from the rounded aorta
STEM_MM = 4.5


@dataclass(frozen=True, eq=False)
class Parted:
    vessels: VoxelSet
    aorta_mm3: float
    contacts: np.ndarray  # (n, 3): the middle of each place where a vessel met the aorta


def remove_aorta(voxels: VoxelSet) -> Parted:
    outside = _distance_from_aorta(voxels)
    if outside is None:
        return Parted(voxels, 0.0, np.empty((0, 3)))
    keep = outside > SKIN_MM + RIM_MM
    near = np.flatnonzero((outside > SKIN_MM) & ~keep)
    beyond = voxels.select(keep & (outside < SKIN_MM + RIM_MM + STEM_MM))
    if len(beyond) and len(near):
        reach = KDTree(beyond.points).query(voxels.select(near).points, distance_upper_bound=STEM_MM)[0]
        keep[near[np.isfinite(reach)]] = True
    touching = voxels.select(keep & (outside < SKIN_MM + max(1.0, voxels.spacing.max())))
    contacts = [touching.points[part].mean(axis=0) for part in groups(touching.pieces())]
    return Parted(voxels.select(keep), float((~keep).sum() * voxels.voxel_mm3), np.reshape(contacts, (-1, 3)))


def _distance_from_aorta(voxels: VoxelSet) -> np.ndarray | None:
    """For each voxel, how far it lies outside all balls of radius THICK_MM that fit in the mask."""
    every = np.maximum(1, np.rint(COARSE_MM / voxels.spacing)).astype(int)
    spacing = every * voxels.spacing
    seeds = _deep_voxels(voxels)
    if not len(seeds):
        return None
    margin = np.ceil((THICK_MM + RIM_MM + STEM_MM + 4) / spacing).astype(int)
    low, high = seeds.min(axis=0) // every - margin, seeds.max(axis=0) // every + margin
    places = np.flatnonzero(
        np.all((voxels.indices >= low * every) & (voxels.indices <= high * every), axis=1)
    )
    indices = voxels.indices[places] - low * every
    solid = np.zeros(high - low + 1, bool)
    solid[tuple((indices[np.all(indices % every == 0, axis=1)] // every).T)] = True
    core = distance_transform_edt(solid, spacing) > THICK_MM
    if not core.any():
        return None
    outside = np.full(len(voxels), np.inf)
    outside[places] = map_coordinates(distance_transform_edt(~core, spacing), (indices / every).T, order=1)
    return outside - THICK_MM


def _deep_voxels(voxels: VoxelSet) -> np.ndarray:
    """The indices of a sample of the voxels that have the mask all round them, at nearly THICK_MM."""
    sample = voxels.keys[:: max(1, int(1 / voxels.voxel_mm3))]
    for direction in np.delete(np.argwhere(np.ones((3, 3, 3))) - 1, 13, axis=0):
        offset = np.trunc(direction / np.linalg.norm(direction) * (THICK_MM - 1) / voxels.spacing).astype(int)
        sample = sample[voxels.find(sample + offset @ voxels.strides) >= 0]
    return np.column_stack(np.unravel_index(sample, voxels.shape))
