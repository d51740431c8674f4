"""ImageCAS-X (doi:10.5281/zenodo.21887809), with its own split."""

from pathlib import Path
from typing import NoReturn

from TopoLabLib.core.errors import InputError
from training.readers.class_names import ClassNames
from training.readers.found_case import FoundCase
from training.readers.label_maps import label_map_case, table_of
from training.splits.split import PARTS

ENDING = ".coronary.nii.gz"
# Values 1 to 14. Its "Other" holds third and fourth diagonals and marginals, so it is not our Other.
NAMES = (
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


def list_imagecas_x(folder: Path, names: ClassNames) -> list[FoundCase]:
    table = table_of(dict(enumerate(NAMES, 1)), names)
    lists = {
        file.stem.lower(): file.read_text("utf-8-sig", "replace").split()
        for file in (folder / "filelist").glob("[!.]*.[tT][xX][tT]")
    }
    cases: dict[str, FoundCase] = {}
    excluded = set(lists.get("exclude", ()))
    for part, name in zip(PARTS, ("train", "val", "test")):
        for scan in (scan for scan in lists.get(name, ()) if scan not in excluded):
            if scan in cases and cases[scan].part != part:
                raise InputError(f"{folder / 'filelist'}: scan {scan} is in two lists")
            labels = folder / "segmentations" / f"{scan}{ENDING}"
            image = folder / "volumes" / f"{scan}.img.nii.gz"
            cases[scan] = label_map_case(scan, labels, names, table, part, image if image.is_file() else None)
    for labels in sorted((folder / "segmentations").glob(f"[!.]*{ENDING}")):
        if (scan := labels.name.removesuffix(ENDING)) not in cases and scan not in excluded:
            cases[scan] = FoundCase(scan, labels, _refuse_unlisted, "in no list")
    return list(cases.values())


def _refuse_unlisted() -> NoReturn:
    raise InputError("filelist/train.txt, val.txt and test.txt do not name it")
