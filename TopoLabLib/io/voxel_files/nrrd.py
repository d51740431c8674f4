"""The header of a NRRD file, with the segments that Slicer lists in a .seg.nrrd."""

import re
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from TopoLabLib.core.errors import InputError
from TopoLabLib.core.limits import MAX_LABEL_VALUES
from TopoLabLib.io.voxel_files.stored import (
    Compression,
    NamedSegment,
    StoredVolume,
    header_lines,
    make_grid,
    spatial_size,
)

TYPE_NAMES = {
    "i1": "signed char,int8",
    "u1": "uchar,unsigned char,uint8",
    "i2": "short,short int,signed short,signed short int,int16",
    "u2": "ushort,unsigned short,unsigned short int,uint16",
    "i4": "int,signed int,int32",
    "u4": "uint,unsigned int,uint32",
    "i8": "longlong,long long,long long int,signed long long,signed long long int,int64",
    "u8": "ulonglong,unsigned long long,unsigned long long int,uint64",
    "f4": "float",
    "f8": "double",
}
TYPES = {name: code for code, names in TYPE_NAMES.items() for name in names.split(",")}
ENCODINGS: dict[str, Compression] = {
    "raw": "raw",
    "gzip": "gzip",
    "gz": "gzip",
    "bzip2": "bzip2",
    "bz2": "bzip2",
}
SIGNS_TO_LPS = {
    "left-posterior-superior": (1, 1, 1),
    "lps": (1, 1, 1),
    "right-anterior-superior": (-1, -1, 1),
    "ras": (-1, -1, 1),
    "left-anterior-superior": (1, -1, 1),
    "las": (1, -1, 1),
}


def read_header(path: Path) -> StoredVolume:
    fields, notes, data_start = _read_fields(path)
    sizes = [int(size) for size in fields["sizes"].split()]
    spatial_size(sizes[:3])
    # ITK names no space when it writes a fourth axis.
    space = fields.get("space", "lps" if "spacedimension" in fields else "").lower().removesuffix("-time")
    if space not in SIGNS_TO_LPS or "spacedirections" not in fields:
        raise InputError("its header has no patient orientation, so left and right are unknown")
    directions = re.findall(r"none|\([^)]*\)", fields["spacedirections"].lower())
    layers = 1
    if directions[0] == "none":
        layers, sizes = sizes[0], sizes[1:]
    segments = _segments(notes)
    if layers != 1 and not (segments and 1 < layers <= MAX_LABEL_VALUES):
        raise InputError(f"it holds {layers} values for each voxel; save the volume to use by itself")
    size = spatial_size(sizes)
    signs = np.array(SIGNS_TO_LPS[space])
    axes = np.column_stack([_vector(text) * signs for text in directions if text != "none"][:3])
    encoding = fields["encoding"].lower()
    if encoding not in ENCODINGS:
        raise InputError(f"its encoding is {encoding!r}; save it as raw or gzip")
    if int(fields.get("byteskip", 0)) or int(fields.get("lineskip", 0)):
        raise InputError("its header points into another format's file; save it as one .nrrd file")
    order = ">" if fields.get("endian", "").lower() == "big" else "<"
    detached = fields.get("datafile")
    return StoredVolume(
        make_grid(size, axes, _vector(fields.get("spaceorigin", "(0,0,0)")) * signs),
        np.dtype(order + TYPES[fields["type"].lower().removesuffix("_t")]),
        path.parent / detached if detached else path,
        start=0 if detached else data_start,
        compression=ENCODINGS[encoding],
        layers=layers,
        segments=segments,
    )


def _read_fields(path: Path) -> tuple[dict[str, str], dict[str, str], int]:
    """The `field: value` lines, the `key:=value` lines, and where the header ends."""
    fields, notes = {}, {}
    with path.open("rb") as file:
        lines = header_lines(file)
        if not next(lines).startswith("NRRD"):
            raise InputError("it is not a NRRD file")
        for line in takewhile(bool, lines):
            key, _, value = line.partition(":")
            if value.startswith("="):
                notes[key] = value[1:]
            else:
                fields[key.lower().replace(" ", "")] = value.strip()
        return fields, notes, file.tell()


def _vector(text: str) -> np.ndarray:
    x, y, z = map(float, text.strip("()").split(",")[:3])
    return np.array([x, y, z])


def _segments(notes: dict[str, str]) -> tuple[NamedSegment, ...]:
    """Where a file names no layers, each segment has one to itself."""
    return tuple(
        NamedSegment(
            notes[f"Segment{number}_Name"],
            int(notes.get(f"Segment{number}_Layer", number)),
            int(notes.get(f"Segment{number}_LabelValue", 1)),
        )
        for number in takewhile(lambda number: f"Segment{number}_Name" in notes, count())
    )
