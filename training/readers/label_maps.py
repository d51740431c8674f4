"""Label maps whose values a table names: nnU-Net's dataset.json, or a segmentation's own header."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from TopoLabLib.centerline import extract_graph
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.graph import grow_tree
from TopoLabLib.core.scheme import Scheme
from TopoLabLib.io.fields import get, naming_file, parse_object, read_bytes
from TopoLabLib.io.volumes import (
    VOLUME_EXTENSIONS,
    is_segmentation,
    read_image,
    read_mask,
    read_segments,
    stem,
)
from TopoLabLib.volume import Mask
from training.heart import Heart
from training.readers.class_names import BACKGROUND, class_called
from training.readers.found_case import FoundCase, find_images

Table = Mapping[int, str | None]  # a voxel value's class; None for artery without one


def list_label_maps(folder: Path, scheme: Scheme) -> list[FoundCase]:
    maps, images = ("labelsTr", "imagesTr") if (folder / "labelsTr").is_dir() else ("labels", "images")
    files = sorted(f for f in (folder / maps).glob("[!.]*") if f.name.lower().endswith(VOLUME_EXTENSIONS))
    if doubles := [name for name, count in Counter(map(stem, files)).items() if count > 1]:
        raise InputError(f"{folder / maps}: several files are called {doubles[0]}")
    named_by_table = not all(map(is_segmentation, files))
    table = read_table(folder / "dataset.json", scheme) if named_by_table else {}

    def read(file: Path, image: Path | None) -> Heart:
        heart = _read_segmentation(file, scheme) if is_segmentation(file) else read_label_map(file, table)
        return replace(heart, name=stem(file), patient=stem(file), image=image)

    found = zip(files, find_images(files, folder / images))
    return [FoundCase(stem(file), partial(read, file, image)) for file, image in found]


def read_table(file: Path, scheme: Scheme) -> Table:
    """nnU-Net writes its labels as name: value, and before its version 2 as value: name."""
    table = {}
    with naming_file(file):
        for key, entry in get(parse_object(read_bytes(file)), "labels", dict).items():
            name, value = (str(entry), key) if key.isdecimal() else (key, str(entry))
            if not value.isdecimal():
                raise InputError(f"the label {name!r} must have one whole number as its value")
            if int(value) and name.casefold() != BACKGROUND:
                table[int(value)] = class_called(name, scheme)
    return table


def read_label_map(file: Path, table: Table) -> Heart:
    """Values that the table lacks are not artery."""
    mask = read_mask(file, ["all"])
    values = np.rint(read_image(file).values[tuple(mask.voxels.T[::-1])]).astype(int)
    named = np.isin(values, list(table))
    if not named.any():
        raise InputError("it holds none of the table's values")
    return label_centrelines(Mask(mask.grid, mask.voxels[named]), [table[value] for value in values[named]])


def _read_segmentation(file: Path, scheme: Scheme) -> Heart:
    parts = [(class_called(name, scheme), mask) for name, mask in read_segments(file).items()]
    if not parts:
        raise InputError("it names no segment")
    voxels, firsts = np.unique(np.vstack([mask.voxels for _, mask in parts]), axis=0, return_index=True)
    classes = [label for label, mask in parts for _ in mask.voxels]
    return label_centrelines(Mask(parts[0][1].grid, voxels), [classes[first] for first in firsts])


def label_centrelines(mask: Mask, classes: Sequence[str | None]) -> Heart:
    """The mask's tree, each segment with the class of most of the voxels along it."""
    graph = extract_graph(mask)
    tree = grow_tree(graph)
    nearest = KDTree(mask.grid.to_lps(mask.voxels)).query(graph.points)[1]
    labels = []
    for segment in tree.segments:
        # A branch starts inside its parent's lumen, where the voxels have the parent's class.
        clear = np.linalg.norm(segment.points - segment.points[0], axis=1) > segment.radii[0]
        nodes = np.array(segment.nodes)[clear] if clear.any() else segment.nodes
        labels.append(Counter(classes[nearest[node]] for node in nodes).most_common(1)[0][0])
    return Heart(tree, tuple(labels)).attached_part()
