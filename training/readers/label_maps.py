"""Label maps whose values a table names: nnU-Net's dataset.json, or a segmentation's own header."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import repeat
from pathlib import Path

import numpy as np

from TopoLabLib.core.errors import InputError
from TopoLabLib.core.fields import get, naming_file, parse_object, read_bytes
from TopoLabLib.core.scheme import Scheme
from TopoLabLib.io.images.volumes import (
    VOLUME_EXTENSIONS,
    is_segmentation,
    mask_from_array,
    read_image,
    read_segments,
    stem,
)
from TopoLabLib.volume import Mask
from training.heart import Heart
from training.readers.class_names import BACKGROUND, IGNORE, ClassNames
from training.readers.found_case import FoundCase, find_images
from training.readers.reference_tree import reference_tree
from training.splits.split import Part


@dataclass(frozen=True)
class ValueTable:
    classes: Mapping[int, str | None]  # by a voxel's value; None for artery without one
    background: tuple[int, ...] = (0,)


@dataclass(frozen=True)
class Voxels:
    arteries: Mask
    classes: Sequence[str | None]  # of each voxel
    unlisted: Sequence[int] = ()  # the file's values that its table lacks


_LAYOUTS: list[dict[tuple[str, str], Part | None]] = [
    {("labelsTr", "imagesTr"): None, ("labelsTs", "imagesTs"): "test"},
    {("labels", "images"): None},
]


def list_label_maps(folder: Path, names: ClassNames) -> list[FoundCase]:
    layout = _LAYOUTS[0 if any((folder / maps).is_dir() for maps, _ in _LAYOUTS[0]) else 1]
    found: list[tuple[Path, Part | None, Path | None]] = []
    for (maps, images), part in layout.items():
        files = sorted(f for f in (folder / maps).glob("[!.]*") if f.name.lower().endswith(VOLUME_EXTENSIONS))
        found += zip(files, repeat(part), find_images([stem(file) for file in files], folder / images))
    if doubles := [name for name, count in Counter(stem(file) for file, *_ in found).items() if count > 1]:
        raise InputError(f"{folder}: several label maps are called {doubles[0]}")
    segmentations = {file for file, *_ in found if is_segmentation(file)}
    table, patients = (
        read_dataset(folder / "dataset.json", names) if len(segmentations) < len(found) else (None, {})
    )
    cases = [
        label_map_case(stem(file), file, names, None if file in segmentations else table, part, image)
        for file, part, image in found
    ]
    return [replace(case, patient=str(patients.get(case.name, ""))) for case in cases]


def label_map_case(
    name: str, file: Path, names: ClassNames, table: ValueTable | None, part: Part | None, image: Path | None
) -> FoundCase:
    """With a table of its values, or, for a segmentation, by the names in its header."""
    voxels = partial(_read_segmentation, file, names) if table is None else partial(_read_values, file, table)
    recipe = repr((names.recipe, names.scheme.classes, table))
    return FoundCase(
        name, file, partial(_heart, voxels, names.scheme), recipe, partial(_arteries, voxels), part, image
    )


def read_dataset(file: Path, names: ClassNames) -> tuple[ValueTable, Mapping[str, str]]:
    """The table and, if `topolab dataset` wrote the file, each case's patient.

    nnU-Net writes its labels as name: value, and before its version 2 as value: name.
    """
    regions = []
    with naming_file(file):
        data = parse_object(read_bytes(file))
        ours = get(data, "topolab", dict, {})
        for key, entry in get(data, "labels", dict).items():
            name, given = (str(entry), key) if key.isdecimal() else (key, entry)
            values = [str(value) for value in (given if isinstance(given, list) else [given])]
            if not values or not all(value.isdecimal() for value in values):
                raise InputError(
                    f"the label {name!r} must have a whole number, or a list of them, as its value"
                )
            stated = get(ours, "classes", dict, {}).get(name, name) or IGNORE
            regions.append((name if names.knows(name) else str(stated), set(map(int, values))))
        return table_of(_narrowest(regions), names), get(ours, "patients", dict, {})


def _narrowest(regions: Sequence[tuple[str, set[int]]]) -> dict[int, str]:
    """nnU-Net's regions may overlap, as the whole tree does with each vessel. The smallest names a value."""
    largest_first = sorted(regions, key=lambda region: -len(region[1]))
    return {value: name for name, values in largest_first for value in sorted(values)}


def table_of(called: Mapping[int, str], names: ClassNames) -> ValueTable:
    background = (
        0,
        *(value for value, name in called.items() if value and names.meaning(name) == BACKGROUND),
    )
    return ValueTable(
        {v: names.class_called(name) for v, name in called.items() if v not in background}, background
    )


def _heart(read: Callable[[], Voxels], scheme: Scheme) -> Heart:
    voxels = read()
    unlisted = ", ".join(map(str, voxels.unlisted))
    notice = unlisted and f"values without a name count as background ({unlisted})"
    return replace(reference_tree(voxels.arteries, voxels.classes, scheme), notice=notice)


def _arteries(read: Callable[[], Voxels]) -> Mask:
    return read().arteries


def _read_values(file: Path, table: ValueTable) -> Voxels:
    image = read_image(file)
    values = image.values if image.values.dtype.kind in "iu" else np.rint(image.values).astype(np.int16)
    named = np.isin(values, list(table.classes))
    if not named.any():
        raise InputError("it holds none of the table's values")
    mask = mask_from_array(named.view(np.uint8), image.grid)
    unlisted = np.setdiff1d(values[values != 0], [*table.classes, *table.background]).tolist()
    return Voxels(mask, [table.classes[value] for value in values[tuple(mask.voxels.T[::-1])]], unlisted)


def _read_segmentation(file: Path, names: ClassNames) -> Voxels:
    arteries = {name: mask for name, mask in read_segments(file).items() if names.meaning(name) != BACKGROUND}
    parts = [(names.class_called(name), mask) for name, mask in arteries.items()]
    if not parts:
        raise InputError("it names no artery")
    voxels, firsts = np.unique(np.vstack([mask.voxels for _, mask in parts]), axis=0, return_index=True)
    classes = [label for label, mask in parts for _ in mask.voxels]
    return Voxels(Mask(parts[0][1].grid, voxels), [classes[first] for first in firsts])
