"""A volume as its header describes it, and the stream of its voxels."""

import bz2
import gzip
import io
import math
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np

from TopoLabLib.core.errors import InputError
from TopoLabLib.volume import Grid

SLAB_BYTES = 1 << 20  # stays in the processor's cache
MAX_HEADER_BYTES = 1 << 22

Compression = Literal["raw", "gzip", "zlib", "bzip2"]
Slab = tuple[int, np.ndarray]  # its first voxel's flat index, with i running fastest; (n, layers) values


@dataclass(frozen=True)
class NamedSegment:
    name: str
    layer: int
    value: int


@dataclass(frozen=True, eq=False)
class StoredVolume:
    grid: Grid
    dtype: np.dtype
    data_path: Path
    start: int  # where the data begins in the file
    compression: Compression
    skip: int = 0  # bytes before the first voxel, once unpacked
    layers: int = 1  # values for each voxel, stored side by side
    slope: float = 1.0
    intercept: float = 0.0
    segments: tuple[NamedSegment, ...] = ()

    @property
    def scaled(self) -> bool:
        return (self.slope, self.intercept) != (1, 0)

    def slabs(self) -> Iterator[Slab]:
        total = math.prod(self.grid.size)
        voxel_bytes = self.layers * self.dtype.itemsize
        step = max(1, SLAB_BYTES // voxel_bytes)
        with ExitStack() as stack:
            file = stack.enter_context(self.data_path.open("rb"))
            file.seek(self.start)
            stream = stack.enter_context(_unpacked(file, self.compression))
            _read_exactly(stream, self.skip)
            for first in range(0, total, step):
                data = _read_exactly(stream, min(step, total - first) * voxel_bytes)
                values = np.frombuffer(data, self.dtype).reshape(-1, self.layers)
                yield first, values * self.slope + self.intercept if self.scaled else values
            stream.read(1)  # a packed stream verifies its checksum at its end


def make_grid(size: list[int], axes: np.ndarray, origin: np.ndarray) -> Grid:
    """A grid from the LPS step along each axis, given as columns."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = axes, origin
    return Grid((size[0], size[1], size[2]), matrix)


def spatial_size(sizes: list[int]) -> list[int]:
    """The three sizes in space. Any further axis must have length one."""
    if not sizes or min(sizes) < 1:
        raise InputError("its header is damaged: an axis has no voxels")
    shape = " x ".join(map(str, sizes))
    if len(sizes) < 3:
        raise InputError(f"it is a 2D image ({shape}), not a volume")
    if max(sizes[3:], default=1) > 1:
        raise InputError(f"it holds several volumes ({shape}); save the one to use by itself")
    return sizes[:3]


def header_lines(file: IO[bytes]) -> Iterator[str]:
    """The lines of a text header, leaving the file just behind the last one taken."""
    while line := file.readline(MAX_HEADER_BYTES):
        if file.tell() > MAX_HEADER_BYTES:
            raise InputError("its header is damaged: it has no end")
        yield line.decode("utf-8", errors="replace").rstrip("\r\n")
    yield ""


def _read_exactly(stream: Any, count: int) -> bytes:
    data: bytes = stream.read(count)
    if len(data) < count:
        raise EOFError
    return data


def _unpacked(file: IO[bytes], compression: Compression) -> Any:
    if compression == "gzip":
        return gzip.GzipFile(fileobj=file)
    if compression == "bzip2":
        return bz2.BZ2File(file)
    return io.BufferedReader(_ZlibReader(file)) if compression == "zlib" else file


class _ZlibReader(io.RawIOBase):
    """The standard library has no file object for a bare zlib stream."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)  # MetaImage allows a gzip wrapper too

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._unpacker.eof:
            packed = self._unpacker.unconsumed_tail or self._file.read(io.DEFAULT_BUFFER_SIZE)
            if data := self._unpacker.decompress(packed, len(buffer)):
                buffer[: len(data)] = data
                return len(data)
            if not packed:
                raise EOFError
        return 0
