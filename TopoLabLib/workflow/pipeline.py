"""From a mask to a labelled case. Thinning and the network load only when they are called for."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from TopoLabLib.case.case import Case, Source, build_case
from TopoLabLib.core.coverage import check_coverage
from TopoLabLib.core.graph import VesselGraph
from TopoLabLib.io.fields import naming_file
from TopoLabLib.io.volumes import read_grid, read_image, read_mask
from TopoLabLib.scoring import Scorer
from TopoLabLib.volume import Image, Mask

Progress = Callable[[str], None]


@dataclass(frozen=True, eq=False)
class Extraction:
    graph: VesselGraph
    source: Source


def label(
    mask: Mask | Path | str,
    segments: Sequence[str | int] | str | int = (),
    model: Scorer | Path | str | None = None,
    image: Image | Path | str | None = None,
    previous: Case | None = None,
    progress: Progress | None = None,
) -> Case:
    """Label the arteries in a mask, given as a file or in memory.

    `segments` are the values or names that are artery. `model` is a checkpoint, by default the shipped one.
    The corrections of `previous`, an earlier result for this heart, carry over.
    """
    chosen = [segments] if isinstance(segments, str | int) else segments
    names = [str(segment) for segment in chosen] or (previous.source.segments if previous else ())
    extraction = extract(mask, names, progress)
    scorer = load_scorer(model) if model is None or isinstance(model, (Path, str)) else model
    if progress:
        progress("Labelling")
    return label_extraction(extraction, scorer, image, previous)


def load_scorer(checkpoint: Path | str | None = None, device: str | None = None) -> Scorer:
    from TopoLabLib.network.loading import load_model

    return load_model(Path(checkpoint) if checkpoint else None, device)


def extract(mask: Mask | Path | str, segments: Sequence[str], progress: Progress | None = None) -> Extraction:
    from TopoLabLib.centerline import extract_graph

    if isinstance(mask, Mask):
        return Extraction(extract_graph(mask, progress), Source(digest=mask_digest(mask)))
    voxels = read_mask(mask, segments)
    with naming_file(Path(mask)):
        graph = extract_graph(voxels, progress)
    return Extraction(graph, Source(str(Path(mask).absolute()), tuple(segments), mask_digest(voxels)))


def label_extraction(
    extraction: Extraction,
    model: Scorer,
    image: Image | Path | str | None = None,
    previous: Case | None = None,
) -> Case:
    source = extraction.source
    if previous and not source.mask:  # a mask in memory, which was loaded from the earlier result's file
        source = previous.source
    elif previous:
        source = replace(
            source, image=previous.source.image, patient=previous.source.patient or source.patient
        )
    if isinstance(image, Path | str):
        check_coverage(read_grid(image), extraction.graph.points, f"the CT {image}")
        source = replace(source, image=str(Path(image).absolute()))
    if not isinstance(image, Image):
        image = read_image(source.image) if model.needs_image and source.image else None
    return build_case(extraction.graph, model, image, source, previous)


def mask_digest(mask: Mask) -> str:
    indices = np.sort(np.ravel_multi_index(tuple(mask.voxels.T), mask.grid.size))
    return hashlib.sha256(indices.astype("<i8").tobytes()).hexdigest()
