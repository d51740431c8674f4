"""ImageCAS-X (doi:10.5281/zenodo.21887809), with its own split."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from TopoLabLib.core.errors import InputError
from TopoLabLib.core.scheme import Scheme
from training.heart import Heart
from training.readers.class_names import class_called
from training.readers.found_case import FoundCase
from training.readers.label_maps import read_label_map

# Values 1 to 14. Its "Other" holds third and fourth diagonals and marginals, so it is not our Other.
_NAMES = (
    "LM",
    "LAD",
    "LCx",
    "D1",
    "D2",
    "OM1",
    "OM2",
    "IM",
    "RCA",
    "R-PDA",
    "R-PLA",
    "L-PDA",
    "L-PLA",
    "ignore",
)


def list_imagecas_x(folder: Path, scheme: Scheme) -> list[FoundCase]:
    table = {value: class_called(name, scheme) for value, name in enumerate(_NAMES, 1)}

    def listed(part: str) -> list[str]:
        file = folder / "filelist" / f"{part}.txt"
        return file.read_text("utf-8-sig", "replace").split() if file.is_file() else []

    def read(scan: str) -> Heart:
        heart = read_label_map(folder / "segmentations" / f"{scan}.coronary.nii.gz", table)
        image = folder / "volumes" / f"{scan}.img.nii.gz"
        return replace(heart, name=scan, patient=scan, image=image if image.is_file() else None)

    part_of: dict[str, str] = {}
    excluded = set(listed("exclude"))
    for part in ("train", "val", "test"):
        for scan in listed(part):
            if scan not in excluded and part_of.setdefault(scan, part) != part:
                raise InputError(
                    f"{folder / 'filelist'}: scan {scan} is in both {part_of[scan]}.txt and {part}.txt"
                )
    return [FoundCase(scan, partial(read, scan), part) for scan, part in part_of.items()]
