"""Our own formats: reference trees, and the tree.json of exported cases."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from TopoLabLib.core.errors import InputError
from TopoLabLib.core.scheme import Scheme
from TopoLabLib.core.tree import Tree
from TopoLabLib.io.fields import get, get_list, read_bytes
from TopoLabLib.io.labelled_tree import labelled_tree
from TopoLabLib.io.tree_json import FILE_NAME, parse_tree
from TopoLabLib.io.volumes import stem
from training.heart import Heart
from training.readers.found_case import FoundCase, NotReviewed, find_images

_UNTRUSTED_TAGS = ("graft", "not evaluable")  # the class of such a segment says nothing about anatomy


def list_reference_trees(folder: Path, scheme: Scheme) -> list[FoundCase]:
    files = sorted(f for f in (folder / "trees").glob("[!.]*") if f.suffix.lower() == ".json")
    masks = {stem(mask): mask for mask in (folder / "masks").glob("*")}
    images = find_images([file.with_suffix("") for file in files], folder / "images")

    def read(file: Path, image: Path | None) -> Heart:
        heart = _heart(parse_tree(read_bytes(file)), file.stem, scheme)
        return replace(heart, image=image or heart.image, mask=masks.get(file.stem))

    return [FoundCase(file.stem, partial(read, file, image)) for file, image in zip(files, images)]


def list_exported_cases(folder: Path, scheme: Scheme, include_unreviewed: bool) -> list[FoundCase]:
    def read(file: Path) -> Heart:
        data = parse_tree(read_bytes(file))
        status = get(data, "review", dict, {}).get("status")
        if status == "skipped":
            raise InputError("its reader skipped it")
        if status != "done" and not include_unreviewed:
            raise NotReviewed("it is not marked done")
        return _heart(data, file.parent.name, scheme)

    return [
        FoundCase(file.parent.name, partial(read, file)) for file in sorted(folder.glob(f"*/{FILE_NAME}"))
    ]


def _heart(data: dict[str, Any], name: str, scheme: Scheme) -> Heart:
    stored = labelled_tree(get_list(data, "segments", dict))
    segments, labels = [], []
    for segment, label, row in zip(stored.tree.segments, stored.labels, stored.rows):
        segments.append(replace(segment, standing=row.get("standing", "attached")))
        trusted = not any(tag in _UNTRUSTED_TAGS for tag in get(row, "tags", list, []))
        labels.append(scheme[label].name if label is not None and trusted else None)
    source = get(data, "source", dict, {})
    image = get(source, "image", str, "")
    return Heart(
        Tree(tuple(segments)),
        tuple(labels),
        frozenset(index for index, row in enumerate(stored.rows) if row.get("variant")),
        name,
        patient=get(source, "patient", str, "") or name,
        image=Path(image) if image else None,
    ).attached_part()
