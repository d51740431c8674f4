"""Finds the masks in a folder, and the CT that belongs to each."""

import os
import re
import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from TopoLabLib.errors import InputError
from TopoLabLib.formats.tree_json import FILE_NAME
from TopoLabLib.formats.volumes import HEADER_READERS, VOLUME_EXTENSIONS
from TopoLabLib.limits import MAX_LABEL_VALUES
from TopoLabLib.review.case_names import absolute, stem

MAX_DEPTH = 5
IMAGE_WORDS = {
    "ct", "cta", "ccta", "img", "image", "images", "imagestr", "imagests", "volume", "volumes", "dicom",
    "scan", "scans",
}  # fmt: skip
MASK_WORDS = {
    "mask", "masks", "seg", "segs", "segmentation", "segmentations", "label", "labels", "labelstr",
    "labelsts", "gt", "pred", "prediction", "predictions", "coronary", "coronaries", "artery", "arteries",
    "vessel", "vessels",
}  # fmt: skip
NNUNET_CHANNEL = "0000"
Key = tuple[str, ...]


@dataclass(frozen=True)
class Pair:
    mask: Path
    image: Path | None = None
    problem: str = ""  # why it has no CT, if one was expected


def natural_order(path: Path) -> list[str | int]:
    """case2 before case10."""
    parts = re.split(r"([0-9]+)", str(path).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def find_pairs(masks: Path, images: Path | None = None) -> list[Pair]:
    """Without `images`, CTs that lie among the masks are used."""
    masks = absolute(masks)
    found = _scan(masks)
    images_among = _images_among(found, masks)
    mask_files = [path for path in found if path not in images_among]
    if not mask_files:
        raise InputError(f"{masks}: the folder holds no mask ({', '.join(VOLUME_EXTENSIONS)})")
    if images is None:
        return _pair(mask_files, masks, images_among, masks, expected=bool(images_among))
    return pair_with_images(mask_files, images, masks)


def pair_with_images(masks: Sequence[Path], images: Path, root: Path | None = None) -> list[Pair]:
    """`root` is the folder above the masks; names of folders below it may say whose a mask is."""
    masks, images = [absolute(mask) for mask in masks], absolute(images)
    found = [path for path in _scan(images) if path not in masks]
    if root is not None:
        return _pair(masks, root, found, images, expected=True)
    # Each file by its own name first, then with the names of the folders above it.
    pairs = [Pair(mask, problem=f"no CT in {images} matches it") for mask in masks]
    for index, mask in enumerate(masks):
        trials = (_pair([mask], above, found, images, expected=True)[0] for above in mask.parents[:3])
        pairs[index] = next((pair for pair in trials if pair.image), pairs[index])
    return _unshared(pairs)


def is_one_image(path: Path) -> bool:
    """A file or one DICOM series, as opposed to a folder of CTs."""
    return not path.is_dir() or path in _scan(path)


def _scan(root: Path) -> list[Path]:
    """Volume files and DICOM series folders, without hidden files and TopoLab's own exports."""
    if not root.is_dir():
        raise InputError(f"{root}: no such folder")
    found = []
    for folder, subfolders, names in os.walk(root, followlinks=True):
        here = Path(folder)
        too_deep = len(here.relative_to(root).parts) >= MAX_DEPTH
        subfolders[:] = [name for name in subfolders if not name.startswith(".") and not too_deep]
        visible = sorted(name for name in names if not name.startswith("."))
        volumes = [name for name in visible if name.lower().endswith(VOLUME_EXTENSIONS)]
        exported = FILE_NAME in names
        found += [here / name for name in volumes if not (exported and _is_export(here, name))]
        slices = [name for name in visible if name not in volumes and name.upper() != "DICOMDIR"]
        if len(slices) > 1 and _is_dicom(here / slices[len(slices) // 2]):
            found.append(here)
    return sorted(found, key=natural_order)


def _is_export(folder: Path, name: str) -> bool:
    """Exports come in twos, which tells them from a user's own labels.nii.gz beside its result."""
    match = re.fullmatch(r"(labels(?:-vessel|-scct)?)\.(?:nii\.gz|seg\.nrrd)", name)
    return bool(match and all((folder / f"{match[1]}{end}").exists() for end in (".nii.gz", ".seg.nrrd")))


def _is_dicom(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(132)[128:] == b"DICM"
    except OSError:
        return False


def _is_ct(path: Path) -> bool:
    """From its first voxels. A file that cannot be read passes for a mask, and is refused as one."""
    read_header = next(read for end, read in HEADER_READERS.items() if path.name.lower().endswith(end))
    try:
        values = next(read_header(path).slabs())[1]
    except (InputError, OSError, EOFError, LookupError, ValueError, OverflowError, struct.error, zlib.error):
        return False
    return bool(values.min() < -1 or len(np.unique(values[values > 1])) > MAX_LABEL_VALUES)


def _words(path: Path, root: Path) -> list[str]:
    parts = [*path.relative_to(root).parts[:-1], stem(path)] if path != root else []
    return re.findall(r"[^\W_]+", " ".join(parts).casefold())


def _key(words: list[str]) -> Key:
    """What is left of a path without the words that say what kind of file it is."""
    kept = [word for word in words if word not in IMAGE_WORDS | MASK_WORDS]
    half = len(kept) // 2
    return tuple(kept[:half] if kept[:half] == kept[half:] else kept)  # p1/p1_mask


def _image_keys(path: Path, root: Path) -> list[Key]:
    words = _words(path, root)
    return [_key(words[:-1]), _key(words)] if words[-1:] == [NNUNET_CHANNEL] else [_key(words)]


def _images_among(found: list[Path], root: Path) -> list[Path]:
    """By content; or by name, if a file that is not so named is left to be its mask."""

    def named_as_image(path: Path) -> bool:
        kinds = [word for word in _words(path, root) if word in IMAGE_WORDS | MASK_WORDS | {NNUNET_CHANNEL}]
        return bool(kinds) and kinds[-1] not in MASK_WORDS

    others = {_key(_words(path, root)) for path in found if not named_as_image(path)}
    return [
        path
        for path in found
        if path.is_dir() or (named_as_image(path) and _image_keys(path, root)[0] in others) or _is_ct(path)
    ]


def _pair(
    masks: Sequence[Path], root: Path, images: list[Path], image_root: Path, expected: bool
) -> list[Pair]:
    keys = {image: _image_keys(image, image_root) for image in images}
    # A patient's folder may hold a mask and a CT under any names.
    homes = {image: _key(_words(_home(image, image_root), image_root)) for image in images}
    pairs = []
    for mask in masks:
        key, home = _key(_words(mask, root)), _key(_words(_home(mask, root), root))
        matches = (
            [image for image in images if keys[image][0] == key]
            or [image for image in images if key in keys[image]]
            or [image for image in images if home and homes[image] == home]
        )
        if len(matches) == 1:
            pairs.append(Pair(mask, matches[0]))
        elif matches:
            pairs.append(
                Pair(mask, problem=f"several CTs match it: {', '.join(m.name for m in matches[:3])}")
            )
        else:
            pairs.append(Pair(mask, problem=f"no CT in {image_root} matches it" if expected else ""))
    return pairs


def _home(path: Path, root: Path) -> Path:
    """The first folder, or else file, below the root whose name says more than the kind of its content."""
    steps = [*reversed([parent for parent in path.parents if root in parent.parents]), path]
    return next((step for step in steps if _key(_words(step, root))), root)


def _unshared(pairs: list[Pair]) -> list[Pair]:
    """A CT that masks in several folders all match says nothing of whose it is."""
    folders = {pair.image: {p.mask.parent for p in pairs if p.image == pair.image} for pair in pairs}
    return [
        Pair(pair.mask, problem=f"other masks match the CT {pair.image.name} too")
        if pair.image and len(folders[pair.image]) > 1
        else pair
        for pair in pairs
    ]
