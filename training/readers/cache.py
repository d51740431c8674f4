"""Keeps what is slow to read: each case's tree, the crop of its CT and the tree finder's samples.

Ranks and runs may share one. A file is named after all that went into it, so none is ever out of date.
"""

import hashlib
import io
import json
import re
import zipfile
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import TopoLabLib
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.tree import Segment, Tree
from TopoLabLib.io.atomic import write_atomically
from TopoLabLib.io.images.volumes import data_files
from TopoLabLib.study.likeness import Shape
from TopoLabLib.volume import Grid
from training.ct.crop import Crop
from training.heart import Heart
from training.readers.found_case import FoundCase

_SMALL_FIELDS = [field.name for field in fields(Segment) if field.name not in ("points", "radii", "nodes")]
_MADE_BY = {"trees": "training.readers", "scans": "training.readers", "crops": "training.ct.crop"}
_IMPORT = re.compile(r"^ *from ((?:TopoLabLib|training)[\w.]*) import (.*)", re.MULTILINE)


@dataclass(frozen=True)
class Cache:
    folder: Path

    def load(self, case: FoundCase) -> tuple[Heart, Shape] | None:
        try:
            with np.load(self._tree_file(case)) as stored:
                facts, course = json.loads(stored["facts"].tobytes()), stored["course"]
                shape = Shape(stored["dots"], stored["stretches"], facts["in_fingerprint"])
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return None
        segments = [
            Segment(points=part[:, :3], radii=part[:, 3], **dict(zip(_SMALL_FIELDS, map(_frozen, small))))
            for part, small in zip(np.split(course, facts["ends"]), facts["segments"])
        ]
        labels, variants = tuple(facts["labels"]), frozenset(facts["variants"])
        tree = Tree(tuple(segments))
        return Heart(tree, labels, variants, patient=facts["patient"], notice=facts["notice"]), shape

    def store(self, case: FoundCase, heart: Heart, shape: Shape) -> None:
        segments = heart.tree.segments
        facts = {
            "segments": [[getattr(segment, name) for name in _SMALL_FIELDS] for segment in segments],
            "ends": np.cumsum([len(segment.points) for segment in segments]),
            "labels": heart.labels,
            "variants": sorted(heart.variants),
            "patient": heart.patient,
            "notice": heart.notice,
            "in_fingerprint": shape.in_fingerprint,
        }
        buffer = io.BytesIO()
        np.savez(
            buffer,
            facts=np.frombuffer(json.dumps(facts, default=lambda array: array.tolist()).encode(), np.uint8),
            course=np.vstack([np.column_stack([segment.points, segment.radii]) for segment in segments]),
            dots=shape.points,
            stretches=shape.stretches,
        )
        write_atomically(self._tree_file(case), buffer.getvalue())

    def scan_at(self, case: FoundCase, scan: Path) -> tuple[str, Grid]:
        """The headers of a DICOM series take a second to read, and checking its voxels takes longer."""
        file = self._file("scans", (_stamp(scan), case.find_series and stamp_of(case)), ".json")
        if not file.exists():
            series, grid = case.scan_at(scan)
            facts = [series, list(map(int, grid.size)), grid.index_to_lps.tolist()]
            write_atomically(file, json.dumps(facts).encode())
        series, size, matrix = json.loads(file.read_bytes())
        return series, Grid(tuple(size), np.array(matrix))

    def crop(self, scan: Path, series: str, grid: Grid, window: tuple[float, float]) -> Crop:
        """It may be yet to be stored. Two readings of one scan mostly share theirs."""
        recipe = (_stamp(scan), series, grid.size, grid.index_to_lps.tolist(), window)
        return Crop(scan, self._file("crops", recipe, ".npy"), grid, window, series)

    def _tree_file(self, case: FoundCase) -> Path:
        return self._file("trees", stamp_of(case), ".npz")

    def _file(self, kind: str, recipe: Any, extension: str) -> Path:
        return self.path(kind, (code_behind(_MADE_BY[kind]), recipe)).with_suffix(extension)

    def path(self, kind: str, recipe: Any) -> Path:
        name = hashlib.sha256(repr(recipe).encode()).hexdigest()[:32]
        return self.folder / kind / name[:2] / name


def stamp_of(case: FoundCase) -> Any:
    return [_stamp(file) for file in (case.file, *case.other_files)], case.recipe


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _stamp(path: Path) -> list[tuple[str, int, int]]:
    """Of a file with those that its header names, or of all in and below a folder."""
    path = path.resolve()
    try:
        path.stat()
        files = sorted(path.rglob("*")) if path.is_dir() else data_files(path)
        stats = {file: file.stat() for file in files if file.is_file()}
    except OSError as error:
        cause = "no such file" if isinstance(error, FileNotFoundError) else error.strerror
        raise InputError(f"{path}: {cause}") from error
    return [(str(file), stat.st_size, stat.st_mtime_ns) for file, stat in stats.items()]


@cache
def code_behind(module: str, without: tuple[str, ...] = ()) -> str:
    """Changes with this module and with all of ours that it imports, other than `without`."""
    homes = {"TopoLabLib": Path(TopoLabLib.__file__).parents[1], "training": Path(__file__).parents[2]}
    names, digest = [module], hashlib.sha256()
    for name in names:
        path = homes[name.split(".")[0]].joinpath(*name.split("."))
        file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
        if file.exists():  # or else it is a name inside a module
            digest.update(source := file.read_bytes())
            for parent, members in _IMPORT.findall(source.decode()):
                found = [parent, *(f"{parent}.{member}" for member in re.findall(r"\w+", members))]
                names += [new for new in found if new not in names and not new.startswith(without)]
    return digest.hexdigest()
