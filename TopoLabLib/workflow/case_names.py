"""Gives each mask its folder of results: the one that it had before, or one that no other file has."""

import hashlib
import os
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from TopoLabLib.core.errors import InputError
from TopoLabLib.io.tree_json import FILE_NAME, Header, read_header
from TopoLabLib.io.volumes import read_mask, stem
from TopoLabLib.workflow.pipeline import mask_digest

ANCESTORS = 3
MAX_NAME_BYTES = 255


@dataclass(frozen=True)
class Placement:
    mask: Path
    name: str
    header: Header | None = None  # of the result that is already there

    @property
    def patient(self) -> str:
        """Masks of one folder that are named after it are one patient's."""
        named_after_folder = self.name == f"{self.mask.parent.name}_{stem(self.mask)}"
        return self.mask.parent.name if named_after_folder else self.name


def absolute(path: Path | str) -> Path:
    """Without "..", but with links as they are, since a link's name is the one that the user knows."""
    return Path(os.path.normpath(Path(path).absolute()))


def place_masks(masks: Sequence[Path], output: Path, copies_match: bool = False) -> list[Placement]:
    """One placement for each distinct mask.

    A result also belongs to a mask with the same voxels if its own mask is gone or, with `copies_match`, not
    among these.
    """
    options = {mask: _possible_names(mask) for mask in dict.fromkeys(map(absolute, masks))}
    headers = _headers(output, {name for names in options.values() for name in names if name})
    placed: dict[Path, Placement] = {}
    taken: set[str] = set()

    def place(mask: Path, name: str) -> None:
        placed[mask] = Placement(mask, name, headers.get(name))
        taken.add(_folded(name))

    for by_voxels in (False, True):
        for mask, names in options.items():
            for name in names:
                if mask in placed or name not in headers or _folded(name) in taken:
                    continue
                header = headers[name]
                if _is_moved(mask, header, copies_match) if by_voxels else _is_same(mask, header):
                    place(mask, name)

    contenders = list(options)
    for level in range(ANCESTORS + 4):
        counts = Counter(_folded(options[mask][level]) for mask in contenders)
        for mask in contenders:
            name = options[mask][level]
            free = name not in headers and _folded(name) not in taken and not (output / name).is_file()
            if mask not in placed and name and free and counts[_folded(name)] == 1:
                place(mask, name)
        contenders = [m for m in contenders if m not in placed or placed[m].name != options[m][level]]
    for mask, names in options.items():
        if mask not in placed:
            raise InputError(f"{mask}: {output / names[-1]} holds the result of another file")
    return [placed[mask] for mask in options]


def _possible_names(mask: Path) -> list[str]:
    """From the plainest to one that is unique. They do not depend on the other masks."""
    folders = ([parent.name for parent in mask.parents] + [""] * ANCESTORS)[:ANCESTORS]
    unique = hashlib.sha256(os.fsencode(mask)).hexdigest()[:8]
    name = stem(mask)
    names = [name, *folders, f"{folders[0]}_{name}", mask.name.replace(".", "_"), f"{name[:50]}_{unique}"]
    # Windows drops a final dot or space, and ".." is no name.
    return [name.rstrip(". ") if len(os.fsencode(name)) <= MAX_NAME_BYTES else "" for name in names]


def _folded(name: str) -> str:
    """As Windows and macOS compare names."""
    return unicodedata.normalize("NFC", name).casefold()


def _headers(output: Path, names: set[str]) -> dict[str, Header]:
    """A damaged result is left out, so its mask is sent there and refused, and nothing in it is lost."""
    headers = {}
    for name in names:
        try:
            headers[name] = read_header(output / name / FILE_NAME)
        except InputError:
            continue
    return headers


def _is_same(mask: Path, header: Header) -> bool:
    return bool(header.source.mask) and os.path.realpath(header.source.mask) == os.path.realpath(mask)


def _is_moved(mask: Path, header: Header, copies_match: bool) -> bool:
    if not copies_match and Path(header.source.mask).is_file():
        return False
    try:
        return mask_digest(read_mask(mask, header.source.segments)) == header.source.digest
    except InputError:
        return False
