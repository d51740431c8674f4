"""The header of a NIfTI-1 or NIfTI-2 file."""

import gzip
import struct
from pathlib import Path

import numpy as np

from TopoLabLib.core.errors import InputError
from TopoLabLib.io.voxel_files.stored import MAX_HEADER_BYTES, StoredVolume, make_grid, spatial_size

# By header size: each field's offset and struct format.
LAYOUTS = {
    348: {
        "dim": (40, "8h"),
        "datatype": (70, "h"),
        "pixdim": (76, "4f"),
        "offset": (108, "f"),
        "scale": (112, "2f"),
        "units": (123, "B"),
        "codes": (252, "2h"),
        "qform": (256, "6f"),
        "sform": (280, "12f"),
    },
    540: {
        "dim": (16, "8q"),
        "datatype": (12, "h"),
        "pixdim": (104, "4d"),
        "offset": (168, "q"),
        "scale": (176, "2d"),
        "units": (500, "i"),
        "codes": (344, "2i"),
        "qform": (352, "6d"),
        "sform": (400, "12d"),
    },
}
TYPES = {
    2: "u1",
    4: "i2",
    8: "i4",
    16: "f4",
    64: "f8",
    256: "i1",
    512: "u2",
    768: "u4",
    1024: "i8",
    1280: "u8",
}
MM_PER_UNIT = {1: 1000.0, 3: 0.001}
SCANNER_SPACE = 1
RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0])


def read_header(path: Path) -> StoredVolume:
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    with gzip.open(path) if packed else path.open("rb") as stream:
        header = stream.read(max(LAYOUTS))
    order, length = _byte_order_and_length(header)
    fields = {
        name: struct.unpack_from(order + form, header, at) for name, (at, form) in LAYOUTS[length].items()
    }
    size = spatial_size(list(fields["dim"][1 : 1 + fields["dim"][0]]))
    if fields["datatype"][0] not in TYPES:
        raise InputError("its voxels are not plain numbers (a colour picture?)")
    skip = max(int(fields["offset"][0]), length + 4)
    if skip > 16 * MAX_HEADER_BYTES:
        raise InputError("its header is damaged: it has no end")
    matrix = RAS_TO_LPS @ _index_to_ras(fields) * MM_PER_UNIT.get(fields["units"][0] & 7, 1.0)
    slope, intercept = np.nan_to_num(fields["scale"], posinf=0, neginf=0)
    return StoredVolume(
        make_grid(size, matrix[:, :3], matrix[:, 3]),
        np.dtype(order + TYPES[fields["datatype"][0]]),
        path,
        start=0,
        compression="gzip" if packed else "raw",
        skip=skip,
        slope=float(slope or 1.0),
        intercept=float(intercept if slope else 0.0),
    )


def _byte_order_and_length(header: bytes) -> tuple[str, int]:
    for order in "<>":
        (length,) = struct.unpack_from(order + "i", header)
        if length in LAYOUTS:
            if len(header) < length:
                raise EOFError
            return order, length
    raise InputError("it is not a NIfTI file")


def _index_to_ras(fields: dict[str, tuple]) -> np.ndarray:
    """A 3 x 4 matrix. Of the header's two, take the one that Slicer takes."""
    qform_code, sform_code = fields["codes"]
    if sform_code == SCANNER_SPACE or (sform_code > 0 and qform_code <= 0):
        return np.reshape(fields["sform"], (3, 4))
    if qform_code <= 0:
        raise InputError("its header has no orientation (no qform or sform), so left and right are unknown")
    vector = np.array(fields["qform"][:3])
    rest = 1 - vector @ vector
    scalar = np.sqrt(rest) if rest > 1e-7 else 0.0  # the standard's rule for a half turn
    cross = np.cross(np.eye(3), vector)
    rotation = np.eye(3) + 2 * (scalar * cross + cross @ cross) / (scalar**2 + vector @ vector)
    handedness, *spacing = fields["pixdim"]
    steps = np.abs(spacing) * [1, 1, -1 if handedness < 0 else 1]
    return np.column_stack([rotation * steps, fields["qform"][3:]])
