"""tree.json: a whole case, for other programs to read and for TopoLab to open again."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from TopoLabLib.case.case import Case, Review, Source
from TopoLabLib.case.pin_kinds import Confirm, Label, Pin
from TopoLabLib.case.scct import NONE, UNDETERMINED, Run, scct_runs
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.limits import MAX_SEGMENTS
from TopoLabLib.io import case_parts
from TopoLabLib.io.fields import damaged, get, get_list, naming_file, parse_object, read_bytes

FORMAT = 1
FILE_NAME = "tree.json"


@dataclass(frozen=True)
class Header:
    """What a list of cases shows. Reading it decodes nothing."""

    source: Source
    review: Review
    edit_count: int


def case_to_json(case: Case) -> str:
    """One line for each field, segment and edit, so that the file can be read and compared as text."""
    lines = []
    for key, value in _case_to_dict(case).items():
        if key in ("segments", "edits") and value:
            lines.append(f' "{key}": [\n  ' + ",\n  ".join(map(json.dumps, value)) + "\n ]")
        else:
            lines.append(f' "{key}": {json.dumps(value)}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def case_from_json(text: str | bytes) -> Case:
    data = parse_tree(text)
    if "graph" not in data:
        raise InputError("this tree holds no graph and no scores, so it cannot be edited or exported")
    header = _header(data)
    pins = tuple(edit for edit in case_parts.edits_from_dict(data) if isinstance(edit, Pin))
    structure, scoring = case_parts.structure_from_dict(data), case_parts.scoring_from_dict(data)
    stored = [segment.get("label") for segment in get_list(data, "segments", dict)]
    if not structure.tree.attached or not len(structure.tree) == len(stored) == len(
        scoring.scores.connections
    ):
        raise InputError("the graph, the scores and the segments do not match")
    if len(stored) > 2 * MAX_SEGMENTS:  # the user's splits may add to an extraction's
        raise InputError(f"{len(stored)} segments are more than any heart has")
    case = Case(structure, scoring, pins, header.source, header.review)
    for label, decoded, segment in zip(stored, case.labels, structure.tree.segments):
        if label is None and decoded and segment.standing == "attached":
            raise damaged("label")
        if label is not None and (not isinstance(label, str) or segment.standing == "excluded"):
            raise damaged("label")
    # The labels in the file are the last word, also if another program changed them.
    labels = {index: case.scheme[label].name for index, label in enumerate(stored) if label is not None}
    return case.holding(labels, Label, FILE_NAME)


def read_case(path: Path | str) -> Case:
    """The case in a tree.json, or in the folder that holds one."""
    file = tree_file(Path(path))
    with naming_file(file):
        return case_from_json(read_bytes(file))


def read_header(path: Path) -> Header:
    file = tree_file(path)
    with naming_file(file):
        return _header(parse_tree(read_bytes(file)))


def tree_file(path: Path) -> Path:
    return path / FILE_NAME if path.is_dir() else path


def parse_tree(text: str | bytes) -> dict[str, Any]:
    """The fields of a result or of a reference tree, which states no format."""
    data = parse_object(text)
    version = get(data, "format", int, FORMAT)
    if version > FORMAT:
        raise InputError(f"format {version} is newer than this TopoLab, which reads {FORMAT}; update TopoLab")
    if data.get("space", "LPS") != "LPS":
        raise InputError('the field "space" must be "LPS"')
    return data


def _header(data: dict[str, Any]) -> Header:
    source = case_parts.source_from_dict(get(data, "source", dict))
    return Header(
        source, case_parts.review_from_dict(get(data, "review", dict)), len(get(data, "edits", list))
    )


def _case_to_dict(case: Case) -> dict[str, Any]:
    graph, scoring = case.graph, case_parts.scoring_to_dict(case.scoring)
    return {
        "format": FORMAT,
        "space": "LPS",
        "source": asdict(case.source),
        "model": scoring["model"],
        "review": asdict(case.review),
        "warnings": case.warnings,
        "dominance": case.dominance,
        "uncovered_mm3": round(float(graph.uncovered_mm3), 1),
        "aorta_mm3": round(float(graph.aorta_mm3), 1),
        "cuts": [graph.points[list(cut)].tolist() for cut in graph.cuts],
        "bridges": [graph.points[list(bridge)].tolist() for bridge in graph.bridges],
        "edits": [edit.to_dict() for edit in case.edits],
        "segments": [_segment_to_dict(case, index, runs) for index, runs in enumerate(scct_runs(case))],
        "scheme": scoring["scheme"],
        "scores": scoring["scores"],
        "graph": case_parts.structure_to_dict(case.structure)["graph"],
    }


def _segment_to_dict(case: Case, index: int, runs: list[Run]) -> dict[str, Any]:
    segment, label = case.tree.segments[index], case.labels[index]
    pin = case.placed.labels.get(index) if label else None
    return {
        "id": index,
        "parent": segment.parent,
        "label": label,
        "name": case.vessel_of[index].name if label else None,
        "confidence": round(case.confidences[index], 4),
        "source": case.labelling.sources[index],
        "reader": pin.by if pin else None,
        "confirmed": isinstance(pin, Confirm),
        "variant": index in case.labelling.variants,
        "standing": segment.standing,
        "bridged": bool(case.bridges_in(index)),
        "tags": case.tags(index),
        "scct": [
            {**asdict(run), "number": "undetermined" if run.number == UNDETERMINED else run.number}
            for run in runs
            if run.number != NONE
        ],
        "points": segment.points.tolist(),
        "radii": segment.radii.tolist(),
    }
