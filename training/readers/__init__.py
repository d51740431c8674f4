"""Reads a data folder of any known layout."""

from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from TopoLabLib.core.coverage import check_coverage
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.scheme import Scheme
from TopoLabLib.io.volumes import read_image
from training.heart import Heart
from training.ranks import Ranks
from training.readers.found_case import FoundCase, NotReviewed
from training.readers.imagecas_x import list_imagecas_x
from training.readers.label_maps import list_label_maps
from training.readers.trees import list_exported_cases, list_reference_trees
from training.splits import Split


@dataclass(frozen=True)
class Data:
    hearts: list[Heart]
    own_split: Split | None  # the data set's, if it has one
    report: list[str]  # what was left out, and why


def read_data(
    folder: Path, scheme: Scheme, ranks: Ranks, needs_image: bool = False, include_unreviewed: bool = False
) -> Data:
    """Every case is read now, each rank taking a share, so that none can fail in the middle of a run."""
    entries = _list_entries(folder, scheme, include_unreviewed)
    share = tqdm(
        entries[ranks.rank :: ranks.count], "reading", unit="case", disable=None if ranks.leads else True
    )
    results = dict(ranks.gather([(entry.name, _read(entry, needs_image)) for entry in share]))

    hearts = [heart for entry in entries if isinstance(heart := results[entry.name], Heart)]
    unreviewed = sum(isinstance(result, NotReviewed) for result in results.values())
    report = [f"left out {e.name}: {results[e.name]}" for e in entries if type(results[e.name]) is InputError]
    if unreviewed:
        report.append(f"left out {unreviewed} cases that are not marked done (see --include-unreviewed)")
    if not hearts:
        raise InputError("\n".join([*report, f"{folder}: no case can be used"]))
    forbidden, variants = sum(len(h.forbidden(scheme)) for h in hearts), sum(len(h.variants) for h in hearts)
    report.append(
        f"{len(hearts)} cases; {forbidden} forbidden and {variants} variant connections stay out of the loss"
    )

    part_of = {entry.name: entry.part for entry in entries}
    parts = [[heart for heart in hearts if part_of[heart.name] == part] for part in ("train", "val", "test")]
    if any(part_of.values()) and not parts[0]:
        raise InputError("\n".join([*report, f"{folder}: no case of its training list can be used"]))
    return Data(hearts, Split(*parts) if parts[0] else None, report)


def _list_entries(folder: Path, scheme: Scheme, include_unreviewed: bool) -> list[FoundCase]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    if (folder / "trees").is_dir():
        return list_reference_trees(folder, scheme)
    if (folder / "filelist").is_dir():
        return list_imagecas_x(folder, scheme)
    if entries := list_exported_cases(folder, scheme, include_unreviewed) or list_label_maps(folder, scheme):
        return entries
    raise InputError(f"{folder}: it holds no trees/, labels/, labelsTr/ or filelist/, and no CASE/tree.json")


def _read(entry: FoundCase, needs_image: bool) -> Heart | InputError:
    try:
        heart = entry.read()
        if not len(heart.tree):
            raise InputError("it has no vessel that starts at an ostium")
        if needs_image:
            if heart.image is None:
                raise InputError("no CT was found for it")
            check_coverage(read_image(heart.image).grid, heart.tree.points)
    except InputError as error:
        return error
    return heart
