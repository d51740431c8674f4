"""Reads a data folder of any known layout."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from TopoLabLib.core.errors import InputError
from TopoLabLib.core.scheme import Scheme
from TopoLabLib.network.config import NetworkConfig
from TopoLabLib.study.likeness import Gallery
from training.heart import Heart
from training.ranks import Ranks
from training.readers.cache import Cache
from training.readers.class_names import ClassNames
from training.readers.found_case import FoundCase, NotReviewed, find_images
from training.readers.imagecas_x import list_imagecas_x
from training.readers.label_maps import list_label_maps
from training.readers.reading import Reader
from training.readers.trees import list_exported_cases, list_reference_trees
from training.splits.own import OwnSplit, read_own
from training.splits.patients import join_patients


@dataclass(frozen=True)
class DataOptions:
    mapping: Mapping[str, str | None] = field(default_factory=dict)
    ct_network: NetworkConfig | None = None  # the network, if it reads the CT
    images: Path | None = None
    include_unreviewed: bool = False
    patients: Path | None = None
    split: Path | None = None
    cache: Path | None = None
    crops: bool = True  # whether the cache gets the CTs' crops, which training needs
    segments: tuple[str, ...] = ()  # what is artery in the masks of reference trees
    with_masks: bool = False  # whether reference trees come with the masks that they have


@dataclass(frozen=True)
class Data:
    hearts: list[Heart]  # the attached part of each
    whole: dict[str, Heart]  # by name, with their loose pieces
    cases: dict[str, FoundCase]
    gallery: Gallery  # of `hearts`
    own_split: OwnSplit
    report: list[str]  # what was read, and what could not be used


def read_data(folder: Path, scheme: Scheme, ranks: Ranks, options: DataOptions | None = None) -> Data:
    """Every case is read now, so that none can fail in the middle of a run."""
    options = options or DataOptions()
    cases = {case.name: case for case in _list_cases(folder, scheme, options)}
    layout = {name: case.part for name, case in cases.items()}
    own_split, patients, report = read_own(folder, layout, options.patients, options.split)
    reader = Reader(Cache(options.cache) if options.cache else None, options.ct_network, options.crops)
    results = reader.read_all(list(cases.values()), ranks)

    read = {name: result for name in cases if isinstance(result := results[name], tuple)}
    refused = {name: results[name] for name in cases if name not in read}
    unreviewed = [name for name, cause in refused.items() if isinstance(cause, NotReviewed)]
    report += _by_cause("not using", {n: str(cause) for n, cause in refused.items() if n not in unreviewed})
    if unreviewed:
        report.append(
            f"not using {len(unreviewed)} cases that are not marked done (see --include-unreviewed)"
        )
    report += _by_cause("in", {name: heart.notice for name, (heart, _) in read.items() if heart.notice})
    if not read:
        raise InputError("\n".join([*report, f"{folder}: no case can be used"]))

    whole = {
        name: replace(heart, patient=patients.get(name, heart.patient)) for name, (heart, _) in read.items()
    }
    gallery = Gallery([shape for _, shape in read.values()])
    hearts, doubles = join_patients([heart.attached_part() for heart in whole.values()], gallery)
    forbidden, variants = sum(len(h.forbidden(scheme)) for h in hearts), sum(len(h.variants) for h in hearts)
    report += [
        *doubles,
        f"{len(hearts)} cases of {len({heart.patient for heart in hearts})} patients, "
        f"with {forbidden} forbidden and {variants} variant connections",
    ]
    return Data(hearts, whole, cases, gallery, own_split, report)


def _by_cause(lead: str, causes: Mapping[str, str]) -> list[str]:
    """One line for all the cases that share a cause, which may be hundreds."""
    return [
        f"{lead} {', '.join(name for name in causes if causes[name] == cause)}: {cause}"
        for cause in dict.fromkeys(causes.values())
    ]


def _list_cases(folder: Path, scheme: Scheme, options: DataOptions) -> list[FoundCase]:
    for needed in (folder, options.images):
        if needed and not needed.is_dir():
            raise InputError(f"{needed}: no such folder")
    names = ClassNames(scheme, options.mapping)
    if (folder / "trees").is_dir():
        cases = list_reference_trees(folder, names, options.segments, options.with_masks)
    elif (folder / "filelist").is_dir():
        cases = list_imagecas_x(folder, names)
    else:
        cases = list_exported_cases(folder, names, options.include_unreviewed) or list_label_maps(
            folder, names
        )
    if not cases:
        raise InputError(
            f"{folder}: it holds no trees/, labels/, labelsTr/ or filelist/, and no CASE/tree.json"
        )
    if options.images:
        images = find_images([case.name for case in cases], options.images)
        cases = [replace(case, image=image or case.image) for case, image in zip(cases, images)]
    return cases
