"""Removes the aortic root, and any chamber with it: whatever is far thicker than a coronary artery."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import distance_transform_edt, map_coordinates
from scipy.spatial import KDTree

from TopoLabLib.centerline.skeleton import Skeleton
from TopoLabLib.centerline.voxels import VoxelSet
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.limits import SOLID_BLOCK

THICK_MM = 6.0  # as a radius: the left main has 2 to 3 mm, the aortic root 12 to 20
COARSE_MM = 1.0
LARGEST_BOX = 20_000_000  # coarse voxels
VOXELS_AT_ONCE = 500_000
SKIN_MM = 0.8  # goes with the aorta, because the coarse grid blurs its wall
RIM_MM = 3.5  # a cut edge or a cusp stands out this far from the rounded aorta
STEM_MM = 4.5  # that near to a vessel which leads further out, the rim may be its stem


@dataclass(frozen=True, eq=False)
class Aorta:
    volume_mm3: float
    wall: KDTree  # empty if the mask holds no aorta

    def touches(self, skeleton: Skeleton) -> np.ndarray:
        """For each point, whether its vessel lay against the aorta."""
        return self._distances(skeleton) < skeleton.radii + 3 * SKIN_MM

    def on_rim(self, skeleton: Skeleton) -> np.ndarray:
        return self._distances(skeleton) < SKIN_MM + RIM_MM

    def reach(self, skeleton: Skeleton, ostium: int) -> int | None:
        """Thinning draws a vessel's end back. If the wall is near, go on to a new node on it."""
        distance, nearest = self.wall.query(skeleton.points[ostium])
        if distance > skeleton.radii[ostium] + RIM_MM:
            return None
        return skeleton.extend(ostium, self.wall.data[nearest])

    def _distances(self, skeleton: Skeleton) -> np.ndarray:
        return self.wall.query(skeleton.points, distance_upper_bound=2 * THICK_MM)[0]


def remove_aorta(voxels: VoxelSet) -> tuple[VoxelSet, Aorta]:
    outside = _distance_from_aorta(voxels)
    if outside is None:
        return voxels, Aorta(0.0, KDTree(np.empty((0, 3))))
    if outside.max() < SKIN_MM + RIM_MM + STEM_MM:
        raise InputError(SOLID_BLOCK)
    keep = outside > SKIN_MM + RIM_MM
    near = np.flatnonzero((outside > SKIN_MM) & ~keep)
    beyond = KDTree(voxels.select(keep & (outside < SKIN_MM + RIM_MM + STEM_MM)).points)
    keep[near] = np.isfinite(beyond.query(voxels.select(near).points, distance_upper_bound=STEM_MM)[0])
    wall = voxels.select((outside <= 0) & (outside > -COARSE_MM))
    return voxels.select(keep), Aorta(float((~keep).sum() * voxels.voxel_mm3), KDTree(wall.points))


def _distance_from_aorta(voxels: VoxelSet) -> np.ndarray | None:
    """For each voxel, how far it lies outside all balls of radius THICK_MM that fit in the mask."""
    seeds = _deep_voxels(voxels)
    if not len(seeds):
        return None
    every = np.maximum(1, np.rint(COARSE_MM / voxels.spacing)).astype(int)
    spacing = every * voxels.spacing
    margin = np.ceil((THICK_MM + RIM_MM + STEM_MM + 4) / spacing).astype(int)
    low, high = seeds.min(axis=0) // every - margin, seeds.max(axis=0) // every + margin
    if np.prod(high - low + 1) > LARGEST_BOX:
        raise InputError("the mask's solid parts spread over far more than a heart")

    def coarse_places() -> Iterator[np.ndarray]:
        for first in range(0, len(voxels), VOXELS_AT_ONCE):
            yield voxels.select(slice(first, first + VOXELS_AT_ONCE)).indices / every - low

    solid = np.zeros(high - low + 1, bool)
    for places in coarse_places():
        on_grid = np.all((places % 1 == 0) & (places >= 0) & (places < solid.shape), axis=1)
        solid[tuple(places[on_grid].astype(int).T)] = True
    core = distance_transform_edt(solid, spacing) > THICK_MM
    if not core.any():
        return None
    outside = distance_transform_edt(~core, spacing) - THICK_MM
    return np.concatenate(
        [map_coordinates(outside, at.T, np.float32, order=1, cval=1e3) for at in coarse_places()]
    )


def _deep_voxels(voxels: VoxelSet) -> np.ndarray:
    """The indices of a sample of the voxels that have the mask all round them, at nearly THICK_MM."""
    sample = voxels.keys[:: max(1, int(1 / voxels.voxel_mm3))]
    for direction in np.delete(np.argwhere(np.ones((3, 3, 3))) - 1, 13, axis=0):
        offset = np.trunc(direction / np.linalg.norm(direction) * (THICK_MM - 1) / voxels.spacing).astype(int)
        sample = sample[voxels.find(sample + offset @ voxels.strides) >= 0]
    return np.column_stack(np.unravel_index(sample, voxels.shape))
