"""Picks the chosen segments' voxels out of a stored label map."""

from collections.abc import Iterable, Sequence

import numpy as np

from TopoLabLib.core.errors import ArteriesNotChosen, InputError
from TopoLabLib.core.limits import MAX_LABEL_VALUES, check_mask_size
from TopoLabLib.io.voxel_files.stored import NamedSegment, Slab
from TopoLabLib.volume import Grid, Mask, expand_runs

ROUNDING = 0.01  # how far from a whole number resampling or scaling may have left a label

Label = tuple[int, int]  # layer, value


def collect_labels(slabs: Iterable[Slab]) -> set[Label]:
    present: set[Label] = set()
    for _, slab in slabs:
        for layer, stored in enumerate(slab.T):
            _note_labels(present, layer, _label_runs(stored)[2])
    return present


def collect_mask(
    slabs: Iterable[Slab], grid: Grid, segments: Sequence[str], known: Sequence[NamedSegment] = ()
) -> Mask:
    choices = [segment.strip() for segment in segments]
    take_all = any(choice.casefold() == "all" for choice in choices)
    wanted = {} if take_all else {choice: _labels_called(choice, known) for choice in choices}
    chosen = set().union(*wanted.values())
    present: set[Label] = set()
    keys, count = [], 0
    for first, slab in slabs:
        for layer, stored in enumerate(slab.T):
            starts, lengths, values = _label_runs(stored)
            _note_labels(present, layer, values)
            if wanted:
                keep = np.isin(values, [value for at, value in chosen if at == layer])
                starts, lengths = starts[keep], lengths[keep]
            elif len(present) > 1 and not take_all:
                continue  # will be refused; read on only to list the values
            count += int(lengths.sum())
            check_mask_size(count, grid)
            keys.append(expand_runs(first + starts, lengths).astype(np.uint32))
    if not present:
        raise InputError("the mask is empty")
    if not choices and len(present) > 1:
        raise ArteriesNotChosen(f"it holds {_listing(present, known)}")
    for choice, labels in wanted.items():
        if present.isdisjoint(labels):
            raise InputError(f"it has no voxel of segment {choice!r}; it holds {_listing(present, known)}")
    flat = np.unique(np.concatenate(keys)) if any(layer for layer, _ in present) else np.concatenate(keys)
    voxels = np.empty((len(flat), 3), np.int32)
    rows, voxels[:, 0] = np.divmod(flat, np.uint32(grid.size[0]))
    voxels[:, 2], voxels[:, 1] = np.divmod(rows, np.uint32(grid.size[1]))
    return Mask(grid, voxels)


def _note_labels(present: set[Label], layer: int, values: np.ndarray) -> None:
    present.update((layer, int(value)) for value in np.unique(values))
    if len(present) > MAX_LABEL_VALUES:
        raise InputError(
            f"it holds more than {MAX_LABEL_VALUES} different values: "
            "it is a CT or a probability map, not a mask"
        )


def _label_runs(stored: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The start, length and label of each run of equal voxels that is not background."""
    bounds = np.concatenate([[0], np.flatnonzero(stored[1:] != stored[:-1]) + 1, [len(stored)]])
    values = stored[bounds[:-1]].astype(float)
    values[np.isnan(values)] = 0
    labels = np.rint(values)
    if labels.min() < 0 or labels.max() > 2**32:
        extreme = labels.min() if labels.min() < 0 else labels.max()
        raise InputError(f"it holds values such as {extreme:g}: it is a CT or another image, not a mask")
    if (fractions := values[np.abs(values - labels) > ROUNDING]).size:
        raise InputError(
            f"it holds fractions such as {fractions[0]:.3g}: it is a probability map or an image, "
            "not a mask; threshold it first"
        )
    kept = np.flatnonzero(labels)
    return bounds[kept], bounds[kept + 1] - bounds[kept], labels[kept]


def _labels_called(choice: str, known: Sequence[NamedSegment]) -> set[Label]:
    """A name goes before a value, and its exact spelling before another letter case."""
    named = [s for s in known if s.name.strip() == choice] or [
        s for s in known if s.name.strip().casefold() == choice.casefold()
    ]
    if named or not choice.isdecimal():
        return {(s.layer, s.value) for s in named}
    sharing = [s for s in known if s.value == int(choice)]
    if len(sharing) > 1:
        names = ", ".join(repr(s.name) for s in sharing)
        raise InputError(f"the segments {names} share the value {choice}; choose by name")
    return {(sharing[0].layer if sharing else 0, int(choice))}


def _listing(labels: set[Label], known: Sequence[NamedSegment]) -> str:
    names = {(s.layer, s.value): repr(s.name) for s in known}
    kind = "segment" if names else "value"
    listed = ", ".join(names.get(label, str(label[1])) for label in sorted(labels))
    return f"the {kind}{'s' if len(labels) > 1 else ''} {listed}"
