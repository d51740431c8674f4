"""The header of a MetaImage file."""

from pathlib import Path

import numpy as np

from TopoLabLib.core.errors import InputError
from TopoLabLib.io.voxel_files.stored import StoredVolume, header_lines, make_grid, spatial_size

TYPES = {
    "MET_CHAR": "i1",
    "MET_UCHAR": "u1",
    "MET_SHORT": "i2",
    "MET_USHORT": "u2",
    "MET_INT": "i4",
    "MET_UINT": "u4",
    "MET_LONG": "i4",
    "MET_ULONG": "u4",
    "MET_LONG_LONG": "i8",
    "MET_ULONG_LONG": "u8",
    "MET_FLOAT": "f4",
    "MET_DOUBLE": "f8",
}
SYNONYMS = {
    "Position": "Offset",
    "Origin": "Offset",
    "Rotation": "TransformMatrix",
    "Orientation": "TransformMatrix",
    "ElementByteOrderMSB": "BinaryDataByteOrderMSB",
}


def read_header(path: Path) -> StoredVolume:
    fields, data_start = _read_fields(path)

    def numbers(name: str, default: np.ndarray) -> np.ndarray:
        return np.array(fields[name].split(), float).reshape(default.shape) if name in fields else default

    def is_set(name: str, default: str = "false") -> bool:
        return fields.get(name, default).lower() in ("true", "1")

    sizes = [int(size) for size in fields["DimSize"].split()][:8]
    size = spatial_size(sizes)
    if (channels := int(fields.get("ElementNumberOfChannels", 1))) != 1:
        raise InputError(f"it holds {channels} values for each voxel; save the volume to use by itself")
    if not is_set("BinaryData", "true") or int(fields.get("HeaderSize", 0)):
        raise InputError("its voxels are text or lie in another format's file; save it as one .mha file")
    spacing = numbers("ElementSpacing", numbers("ElementSize", np.ones(len(sizes))))[:3]
    axes = numbers("TransformMatrix", np.eye(len(sizes)))[:3, :3].T * spacing
    local = fields["ElementDataFile"].upper() == "LOCAL"
    return StoredVolume(
        make_grid(size, axes, numbers("Offset", np.zeros(len(sizes)))[:3]),
        np.dtype((">" if is_set("BinaryDataByteOrderMSB") else "<") + TYPES[fields["ElementType"]]),
        path if local else path.parent / fields["ElementDataFile"],
        start=data_start if local else 0,
        compression="zlib" if is_set("CompressedData") else "raw",
    )


def _read_fields(path: Path) -> tuple[dict[str, str], int]:
    fields = {}
    with path.open("rb") as file:
        for line in header_lines(file):
            key, _, value = (part.strip() for part in line.partition("="))
            fields[SYNONYMS.get(key, key)] = value
            if key == "ElementDataFile":
                return fields, file.tell()
    raise InputError("it is not a MetaImage file, or its header is cut short")
