"""NIfTI, as one file or as a pair of .hdr and .img."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from TopoLabLib.core.errors import InputError
from TopoLabLib.core.limits import OFF_SQUARE, check_square, voxel_size
from TopoLabLib.io.images.itk import ImageHeader, takes_name
from TopoLabLib.io.images.stored import CUT_SHORT, NO_ORIENTATION, StoredVolume, make_grid, slabs
from TopoLabLib.io.images.whole import check_length, unpacked, verified
from TopoLabLib.volume import Grid

MM_PER_UNIT = {1: 1000.0, 3: 0.001}
RAS_TO_LPS = np.array([[-1.0], [-1.0], [1.0]])
SAME_PLACE_MM = 0.1


def open_nifti(path: Path) -> StoredVolume:
    # ITK trips over an extension in mixed case, and reads the voxels of x.nii when asked for x.nii.gz.
    has_twin = path.suffix.lower() == ".gz" and path.with_suffix("").exists()
    if has_twin or not takes_name(path) or not re.search(r"\.(nii(\.gz)?|NII(\.GZ)?)$", path.name):
        return _through_nibabel(path)
    try:
        header = ImageHeader(path, "NiftiImageIO")
    except RuntimeError:  # NIfTI-2, or axes that rounding has left off square
        return _through_nibabel(path)
    return _through_itk(header, path)


def open_pair(path: Path) -> StoredVolume:
    header, data = halves(path)
    for half in (header, data):
        if not half.is_file():
            raise InputError(f"its other half, {half.name!r}, is missing")
    return _through_itk(ImageHeader(header, "NiftiImageIO"), data)


def halves(path: Path) -> list[Path]:
    """The .hdr and the .img, either of which may be packed."""
    base, upper = re.sub(r"(?i)\.(hdr|img)(\.gz)?$", "", path.name), path.suffix.isupper()
    files = []
    for ending in (".hdr", ".img"):
        names = [base + (end.upper() if upper else end) for end in (ending, f"{ending}.gz")]
        files.append(next(filter(Path.is_file, map(path.with_name, names)), path.with_name(names[0])))
    return files


def _through_itk(header: ImageHeader, data: Path) -> StoredVolume:
    header.require_one_value()
    grid = header.grid
    if int(header.get("sform_code")) > 0:
        sform = np.array([header.get(f"srow_{axis}").split() for axis in "xyz"], float)
        _check_against_sform(grid, sform, int(header.get("xyzt_units")))
    elif int(header.get("qform_code")) <= 0:
        raise InputError(NO_ORIENTATION)

    def planes() -> Iterator[np.ndarray]:
        parts = slabs(grid, header.dtype, data.stat().st_size)
        return verified(
            (plane for slab in parts for plane in header.planes(slab)),
            data,
            math.prod(grid.size) * int(header.get("bitpix")) // 8,
            header_bytes=int(float(header.get("vox_offset"))),
        )

    return StoredVolume(grid, header.dtype, planes)


def _through_nibabel(path: Path) -> StoredVolume:
    import nibabel

    with unpacked(path) as stream:
        start = stream.read(nibabel.Nifti2Header.sizeof_hdr)
    kinds = [k for k in (nibabel.Nifti1Header, nibabel.Nifti2Header) if k.may_contain_header(start)]
    if not kinds:
        raise InputError("it is not a NIfTI file, or its header is cut short")
    header = kinds[0](start[: kinds[0].sizeof_hdr], check=False)
    try:
        dtype, (sform, sform_code) = header.get_data_dtype(), header.get_sform(coded=True)
        qform, qform_code = header.get_qform(coded=True)
        scaled = header.get_slope_inter() not in ((None, None), (1, 0))
    except nibabel.spatialimages.HeaderDataError as error:
        raise InputError(CUT_SHORT) from error
    if dtype.kind not in "iuf":
        raise InputError("its voxels are not plain numbers (a colour picture?)")
    if sform is None and qform is None:
        raise InputError(NO_ORIENTATION)
    units = int(header["xyzt_units"])
    # As Slicer does: the sform if it is the scanner's or the only one, and the voxel size from pixdim.
    chosen = _in_lps(sform if sform_code == 1 or not qform_code else qform, units)
    axes = chosen[:, :3] / np.linalg.norm(chosen[:, :3], axis=0) * np.abs(header["pixdim"][1:4])
    grid = make_grid(header.get_data_shape(), axes * MM_PER_UNIT.get(units & 7, 1.0), chosen[:, 3])
    if sform is not None:
        _check_against_sform(grid, sform, units)
    read_as = np.dtype(np.float32) if scaled else dtype.newbyteorder("=")

    def planes() -> Iterator[np.ndarray]:
        with unpacked(path) as stream:
            check_length(stream, header.get_data_offset() + math.prod(grid.size) * dtype.itemsize)
            voxels = nibabel.arrayproxy.ArrayProxy(stream, header, mmap=False).reshape(grid.size)
            for k in range(grid.size[2]):
                yield voxels[:, :, k].T.astype(read_as)

    return StoredVolume(grid, read_as, planes)


def _check_against_sform(shown: Grid, sform: np.ndarray, units: int) -> None:
    """Most programs go by the sform. Where Slicer does not, no export could lie on the file in both."""
    matrix = _in_lps(sform, units)
    other = make_grid(shown.size, matrix, matrix[:, 3])
    same_size = np.allclose(other.spacing, shown.spacing, rtol=OFF_SQUARE)
    unit_steps = np.allclose(np.linalg.norm(sform[:3, :3], axis=0), 1)
    if np.array_equal(sform[:3], np.eye(4)[:3]) or (unit_steps and not same_size):
        return  # a placeholder, left by a script that set only pixdim
    check_square(other)
    if not same_size:
        raise InputError(
            f"its header gives two voxel sizes, {voxel_size(shown)} in pixdim and {voxel_size(other)} in "
            "the sform; set both to the true one"
        )
    apart = np.abs(other.index_to_lps - shown.index_to_lps)[:3]
    if (apart[:, :3] / shown.spacing).max() > OFF_SQUARE or apart[:, 3].max() > SAME_PLACE_MM:
        raise InputError(
            "its qform and its sform put it in different places, so programs disagree on where it lies; "
            "set both to the true one, or load it in Slicer and save it again"
        )


def _in_lps(affine: np.ndarray, units: int) -> np.ndarray:
    return affine[:3] * RAS_TO_LPS * MM_PER_UNIT.get(units & 7, 1.0)
