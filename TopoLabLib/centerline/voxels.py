"""A sparse set of voxels in one fixed axis order. Each operation costs by the voxel, not by the grid."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from TopoLabLib.volume import Grid, Mask, expand_runs, sorted_unique

FINEST_MM = 0.28  # finer voxels are merged: they add time and surface noise, and no vessel
COARSEST_MM = 0.85  # coarser voxels are split: thinning them loses twigs and moves forks
PADDING = 2


@dataclass(frozen=True, eq=False)
class VoxelSet:
    """Axes 0, 1, 2 run towards superior, posterior and left. Positions are millimetres from `origin`."""

    keys: np.ndarray  # sorted flat indices into `shape`, none on its faces
    shape: tuple[int, ...]
    steps: np.ndarray  # row a: the LPS step along axis a
    origin: np.ndarray

    @classmethod
    def from_mask(cls, mask: Mask) -> "VoxelSet":
        """The same anatomy gives the same set, however its file ordered and flipped the axes."""
        mask = split_voxels(mask, np.ceil(mask.grid.spacing / COARSEST_MM - 1e-3).astype(int))
        axes = mask.grid.index_to_lps[:3, :3]
        cosines = np.round(axes / mask.grid.spacing, 3)[::-1]
        order = list(max(permutations(range(3)), key=lambda order: np.abs(cosines[range(3), order]).sum()))
        signs = np.where(cosines[range(3), order] < 0, -1, 1)
        merged = np.ceil(FINEST_MM / mask.grid.spacing[order] - 1e-3).astype(int)
        keys, shape, corner = np.zeros(len(mask.voxels), np.int64), [], np.zeros(3)
        for axis, sign, factor in zip(order, signs, merged):
            column = mask.voxels[:, axis].astype(np.int32) * np.int32(sign)
            low = int(column.min())
            shape.append((int(column.max()) - low) // int(factor) + 1 + 2 * PADDING)
            keys *= shape[-1]
            keys += (column - low) // np.int32(factor) + PADDING
            corner[axis] = sign * (low - PADDING * factor + (factor - 1) / 2)
        # Formats store the axes to different precision, which must not break ties differently.
        steps = np.round(axes[:, order].T * (signs * merged)[:, None], 5)
        keys.sort(kind="stable")
        firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
        voxels = cls(keys[firsts], tuple(shape), steps, mask.grid.to_lps(corner))
        # A merged voxel stays if it is half full, or part of a vessel too thin to fill any.
        solid = 2 * np.diff(firsts, append=len(keys)) >= merged.prod()
        return voxels if solid.all() else voxels.select(solid | voxels._around(~voxels._around(solid)))

    def __len__(self) -> int:
        return len(self.keys)

    def select(self, which: np.ndarray | slice) -> "VoxelSet":
        return replace(self, keys=self.keys[which])

    @cached_property
    def spacing(self) -> np.ndarray:
        return np.linalg.norm(self.steps, axis=1)

    @cached_property
    def voxel_mm3(self) -> float:
        return float(abs(np.linalg.det(self.steps)))

    @property
    def volume_mm3(self) -> float:
        return len(self) * self.voxel_mm3

    @cached_property
    def indices(self) -> np.ndarray:
        return np.column_stack(np.unravel_index(self.keys, self.shape))

    @cached_property
    def points(self) -> np.ndarray:
        return self.indices @ self.steps

    @cached_property
    def strides(self) -> np.ndarray:
        return np.array([self.shape[1] * self.shape[2], self.shape[2], 1])

    @cached_property
    def wall(self) -> KDTree:
        """The background voxels that share a face with the set. The distance to them is the radius."""
        starts, ends = self._runs
        beside = [self.keys + sign * stride for stride in self.strides[:2] for sign in (-1, 1)]
        keys = sorted_unique(np.concatenate([starts - 1, ends, *beside]))
        outside = replace(self, keys=keys[self.find(keys) < 0])
        return KDTree(outside.points, leafsize=32, balanced_tree=False, compact_nodes=False)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Each key's place in the set, or -1."""
        places = np.minimum(np.searchsorted(self.keys, keys), len(self) - 1)
        return np.where(self.keys[places] == keys, places, -1)

    def holds(self, points: np.ndarray) -> np.ndarray:
        """For each position inside the set's box, whether it lies in one of the voxels."""
        return self.find(np.rint(points @ np.linalg.inv(self.steps)).astype(np.int64) @ self.strides) >= 0

    def touching_pairs(self) -> np.ndarray:
        """(m, 2) places of the voxels that share a face, an edge or a corner, each pair once."""
        pairs = []
        for offset in (np.argwhere(np.ones((3, 3, 3)))[14:] - 1) @ self.strides:
            found = self.find(self.keys + offset)
            pairs.append(np.column_stack([np.flatnonzero(found >= 0), found[found >= 0]]))
        return np.vstack(pairs)

    @cached_property
    def pieces(self) -> np.ndarray:
        """For each voxel, the number of its connected piece. Corners connect."""
        starts, ends = self._runs
        plane, row, _ = self.strides
        labels = _connect_runs(starts, ends, [row, plane - row, plane, plane + row], slack=1)
        return np.repeat(labels, ends - starts)

    def without_specks(self, smallest_mm: float) -> "VoxelSet":
        """Only the pieces whose box is at least this long, from corner to corner."""
        pieces = self.pieces
        order = np.argsort(pieces, kind="stable")
        firsts, indices = np.flatnonzero(np.diff(pieces[order], prepend=-1)), self.indices[order]
        extents = (np.maximum.reduceat(indices, firsts) - np.minimum.reduceat(indices, firsts)) * self.spacing
        large = np.linalg.norm(extents, axis=1) >= smallest_mm
        return self if large.all() else self.select(large[pieces])

    def filled(self) -> "VoxelSet":
        """The set with its enclosed cavities, which would thin to shells."""
        starts, ends = self._runs
        gap_starts, gap_ends = np.append(0, ends), np.append(starts, np.prod(self.shape))
        labels = _connect_runs(gap_starts, gap_ends, list(self.strides[:2]), slack=0)
        enclosed = labels != labels[0]
        cavities = expand_runs(gap_starts[enclosed], (gap_ends - gap_starts)[enclosed])
        return replace(self, keys=sorted_unique(np.concatenate([self.keys, cavities])))

    def _around(self, chosen: np.ndarray) -> np.ndarray:
        """For each voxel, whether it is chosen or touches one that is."""
        keys = self.keys[chosen]
        for stride in self.strides:
            keys = sorted_unique(np.concatenate([keys - stride, keys, keys + stride]))
        return np.isin(self.keys, keys, assume_unique=True, kind="sort")

    @cached_property
    def _runs(self) -> tuple[np.ndarray, np.ndarray]:
        """Each run of consecutive keys: its first, and the one after its last."""
        firsts = np.diff(self.keys, prepend=-2) > 1
        return self.keys[firsts], self.keys[np.roll(firsts, -1)] + 1


def split_voxels(mask: Mask, parts: np.ndarray) -> Mask:
    """The same mask, with each voxel in so many parts along each axis."""
    if parts.prod() == 1:
        return mask
    to_coarse = np.diag([*1 / parts, 1])
    to_coarse[:3, 3] = (1 / parts - 1) / 2
    i, j, k = (parts * mask.grid.size).tolist()
    voxels = (mask.voxels * parts)[:, None] + np.argwhere(np.ones(parts))
    return Mask(Grid((i, j, k), mask.grid.index_to_lps @ to_coarse), voxels.reshape(-1, 3))


def _connect_runs(starts: np.ndarray, ends: np.ndarray, shifts: list[int], slack: int) -> np.ndarray:
    """Number the runs, alike where one overlaps another after one of the shifts."""
    sources, targets = [], []
    for shift in shifts:
        first = np.searchsorted(ends, starts + shift - slack, side="right")
        counts = np.searchsorted(starts, ends + shift + slack) - first
        sources.append(np.repeat(np.arange(len(starts)), counts))
        targets.append(expand_runs(first, counts))
    source, target = np.concatenate(sources), np.concatenate(targets)
    overlaps = coo_array((np.ones(len(source), bool), (source, target)), shape=(len(starts),) * 2)
    return connected_components(overlaps, directed=False)[1]
