"""Voxels in patient space: a mask, held sparsely, and a CT image."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np


def transform_points(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(..., 3) points through a 4 x 4 affine matrix."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def expand_runs(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """All the integers of the runs `start, start + 1, ...`, run after run."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def groups(labels: np.ndarray) -> list[np.ndarray]:
    """The places of each label that occurs, in the labels' order."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(labels) else []


def sorted_unique(keys: np.ndarray) -> np.ndarray:
    """Many times faster than np.unique on flat indices that are mostly in order already."""
    keys = np.sort(keys, kind="stable")
    return keys[np.diff(keys, prepend=-1) > 0]


@dataclass(frozen=True, eq=False)
class Grid:
    size: tuple[int, int, int]  # voxels along i, j, k
    index_to_lps: np.ndarray  # 4 x 4, from (i, j, k) to the voxel's centre

    @property
    def spacing(self) -> np.ndarray:
        return np.linalg.norm(self.index_to_lps[:3, :3], axis=0)

    @property
    def voxel_mm3(self) -> float:
        return float(abs(np.linalg.det(self.index_to_lps[:3, :3])))

    def to_lps(self, indices: np.ndarray) -> np.ndarray:
        return transform_points(self.index_to_lps, indices)

    def to_index(self, points: np.ndarray) -> np.ndarray:
        return transform_points(np.linalg.inv(self.index_to_lps), points)

    def contains(self, points: np.ndarray) -> np.ndarray:
        """For each LPS point, whether it lies in some voxel."""
        indices = self.to_index(points)
        return np.all((indices >= -0.5) & (indices <= np.array(self.size) - 0.5), axis=-1)


@dataclass(frozen=True, eq=False)
class Mask:
    """Arteries fill under 0.1% of a scan, so only their voxels are kept."""

    grid: Grid
    voxels: np.ndarray  # (n, 3) integer i, j, k

    @property
    def points(self) -> np.ndarray:
        return self.grid.to_lps(self.voxels)

    @cached_property
    def digest(self) -> str:
        indices = np.sort(np.ravel_multi_index(tuple(self.voxels.T), self.grid.size))
        return hashlib.sha256(indices.astype("<i8").tobytes()).hexdigest()


@dataclass(frozen=True, eq=False)
class Image:
    grid: Grid
    values: np.ndarray  # Hounsfield units, indexed [k, j, i]

    @cached_property
    def digest(self) -> str:
        """Of the values alone, whatever their type, axis order and file format."""
        axes = self.grid.index_to_lps[:3, 2::-1] / self.grid.spacing[::-1]
        nearest = np.abs(axes).argmax(axis=0)
        values = np.flip(self.values, tuple(np.flatnonzero(axes[nearest, range(3)] < 0)))
        values = values.transpose(np.argsort(-nearest))
        digest = hashlib.sha256(str(values.shape).encode())
        for plane in values:
            with np.errstate(invalid="ignore"):
                short = np.ascontiguousarray(plane, "<i2")
            digest.update(
                (short if np.array_equal(short, plane) else np.ascontiguousarray(plane, "<f4")).data
            )
        return digest.hexdigest()
