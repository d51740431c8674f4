"""A volume whose header has been read, and whose voxels have not."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from TopoLabLib.core.errors import InputError
from TopoLabLib.volume import Grid

SLAB_BYTES = 80_000_000  # SimpleITK holds what it reads twice
SMALL_SLAB_BYTES = 15_000_000  # memory of this size is reused, which is quicker than being given more
SMALL_FILE_BYTES = 1_000_000  # as a packed mask is; unpacking it again takes no time
MAX_SLABS = 12  # it unpacks a file from its start for each
CUT_SHORT = "the file is cut short or damaged; was it copied only in part?"
NO_ORIENTATION = "its header has no patient orientation, so left and right are unknown"


@dataclass(frozen=True)
class NamedSegment:
    name: str
    layer: int
    value: int


@dataclass(frozen=True, eq=False)
class StoredVolume:
    grid: Grid
    dtype: np.dtype
    planes: Callable[[], Iterator[np.ndarray]]  # slice after slice, [j, i] or [j, i, layer]
    segments: tuple[NamedSegment, ...] = ()


def make_grid(size: Sequence[int], axes: np.ndarray, origin: np.ndarray) -> Grid:
    """A grid from the LPS step along each axis, given as columns. A fourth axis must have length one."""
    shape = " x ".join(map(str, size))
    if len(size) < 3:
        raise InputError(f"it is a 2D image ({shape}), not a volume")
    if math.prod(size[3:]) > 1:
        raise InputError(f"it holds several volumes ({shape}); save the one to use by itself")
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = axes[:3, :3], origin[:3]
    return Grid((size[0], size[1], size[2]), matrix)


def slabs(grid: Grid, dtype: np.dtype, file_bytes: int) -> list[range]:
    """The slices to read at once, so that a mask of 64-bit floats needs no more memory than one of bytes."""
    columns, rows, slices = grid.size
    most = SMALL_SLAB_BYTES if file_bytes < SMALL_FILE_BYTES else SLAB_BYTES
    step = max(most // (columns * rows * dtype.itemsize), math.ceil(slices / MAX_SLABS))
    return [range(first, min(first + step, slices)) for first in range(0, slices, step)]
