"""Reads masks and CT images in patient coordinates. Each refusal starts with the file's path."""

import gzip
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from TopoLabLib.core.errors import InputError
from TopoLabLib.core.limits import check_grid
from TopoLabLib.io.voxel_files import metaimage, nifti, nrrd
from TopoLabLib.io.voxel_files.labels import collect_labels, collect_mask
from TopoLabLib.io.voxel_files.stored import Slab, StoredVolume
from TopoLabLib.volume import Grid, Image, Mask

HEADER_READERS = {
    ".nii.gz": nifti.read_header,
    ".nii": nifti.read_header,
    ".seg.nrrd": nrrd.read_header,
    ".nrrd": nrrd.read_header,
    ".nhdr": nrrd.read_header,
    ".mha": metaimage.read_header,
    ".mhd": metaimage.read_header,
}
VOLUME_EXTENSIONS = tuple(HEADER_READERS)  # in lower case, a longer one before its own ending


def read_mask(path: Path | str, segments: Sequence[str] = ()) -> Mask:
    """The voxels of `segments`: values, names in a .seg.nrrd, or "all". A file with one value needs none."""
    with _refusing(path):
        volume = _open(Path(path))
        return collect_mask(volume.slabs(), volume.grid, segments, volume.segments)


def mask_from_array(values: np.ndarray, grid: Grid, segments: Sequence[str] = ()) -> Mask:
    """As `read_mask`, with the same checks, for a label map in memory, indexed [k, j, i]."""
    check_grid(grid)
    return collect_mask(_slices(values), grid, segments)


def label_values(values: np.ndarray) -> list[int]:
    """The non-zero values of a label map in memory. A CT or a probability map is refused."""
    return sorted(value for _, value in collect_labels(_slices(values)))


def read_grid(path: Path | str) -> Grid:
    """The grid of a file or a DICOM series folder, from the headers alone."""
    with _refusing(path):
        return _open_series(Path(path))[0] if Path(path).is_dir() else _open(Path(path)).grid


def read_image(path: Path | str) -> Image:
    """A CT from a file or a DICOM series folder."""
    with _refusing(path):
        if Path(path).is_dir():
            from TopoLabLib.io.voxel_files.dicom import series_values

            grid, files = _open_series(Path(path))
            return Image(grid, series_values(files).reshape(grid.size[::-1]))
        volume = _open(Path(path))
        if volume.layers > 1:
            raise InputError("it is a segmentation, not a CT")
        values = np.empty(
            volume.grid.size[::-1], np.float32 if volume.scaled else volume.dtype.newbyteorder("=")
        )
        for first, slab in volume.slabs():
            values.ravel()[first : first + len(slab)] = slab[:, 0]
        return Image(volume.grid, values)


def _slices(values: np.ndarray) -> Iterator[Slab]:
    return ((k * plane.size, plane.reshape(-1, 1)) for k, plane in enumerate(values))


def _open(path: Path) -> StoredVolume:
    if path.is_dir():
        raise InputError("it is a folder, not a mask file")
    if path.stat().st_size == 0:
        raise InputError("the file is empty")
    for extension, read_header in HEADER_READERS.items():
        if path.name.lower().endswith(extension):
            volume = read_header(path)
            check_grid(volume.grid)
            if not volume.data_path.is_file():
                raise InputError(f"its data file {volume.data_path.name!r} is missing")
            return volume
    raise InputError(f"its format is not one that can be read ({', '.join(VOLUME_EXTENSIONS)})")


def _open_series(folder: Path) -> tuple[Grid, list[str]]:
    from TopoLabLib.io.voxel_files import dicom  # SimpleITK is slow to load, and masks do without it

    files = dicom.longest_series(folder)
    grid = dicom.series_grid(files)
    check_grid(grid)
    return grid, files


@contextmanager
def _refusing(path: Path | str) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):  # a damaged file's numbers are refused by the checks, in one line
            yield
    except InputError as error:
        raise error.about(path) from error
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file") from error
    except (EOFError, struct.error) as error:
        raise InputError(f"{path}: the file is cut short; was it copied only in part?") from error
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: its compressed data is damaged or was copied only in part") from error
    except OSError as error:
        raise InputError(f"{path}: it cannot be read: {error.strerror or error}") from error
    except MemoryError as error:
        raise InputError(f"{path}: there is not enough memory to read it") from error
    except KeyError as error:
        raise InputError(f"{path}: its header is damaged or cut short, at {error}") from error
    except (ValueError, IndexError, OverflowError) as error:
        raise InputError(f"{path}: its header is damaged or cut short") from error
    except RuntimeError as error:
        raise InputError(f"{path}: a DICOM slice in it is damaged") from error
