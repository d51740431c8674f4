"""F1 on harder masks, made from the dense ones, and on the sparse masks.

    python -m benchmarks.robustness DATA FOLDS [--only KIND...]

FOLDS holds foldK/model.pt and foldK/split.json; each model labels only the hearts of its "test" list.
A reference segment that a mask has mostly lost is not scored. One that the result leaves loose is wrong.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree
from tqdm import tqdm

from benchmarks.harder_masks import KINDS, Specimen
from TopoLabLib.centerline import extract_graph
from TopoLabLib.core.graph import grow_tree
from TopoLabLib.core.polyline import resample
from TopoLabLib.io.labelled_tree import read_labelled_tree
from TopoLabLib.io.volumes import read_mask
from TopoLabLib.network.loading import load_model
from TopoLabLib.network.model import Model
from TopoLabLib.volume import Mask
from training.heart import Heart
from training.metrics import STEP_MM, Outcome, summarise
from training.predict import judge_scores
from training.tables import markdown

CLEAN, SPARSE = "clean", "sparse masks"
WITHIN_MM, OSTIUM_MM = 0.75, 5.0


def within(dense: Specimen, sparse: Mask) -> Specimen:
    """The other mask of this heart, with the labels of the segments that mostly lie in it."""
    voxels = KDTree(sparse.grid.to_lps(sparse.voxels))
    offsets = [
        np.median(voxels.query(resample(s.points, s.radii, STEP_MM)[0])[0]) for s in dense.tree.segments
    ]
    labels = [label if offset <= WITHIN_MM else None for label, offset in zip(dense.labels, offsets)]
    return replace(dense, mask=sparse, labels=labels)


def try_mask(specimen: Specimen, model: Model) -> tuple[Outcome, bool]:
    """The verdicts, and whether an ostium was found near each trunk that starts at one."""
    graph = extract_graph(specimen.mask)
    tree = grow_tree(graph)
    ostia = [
        segment.points[0]
        for segment, label in zip(specimen.tree.segments, specimen.labels)
        if segment.parent is None and label and model.scheme[label].trunk
    ]
    misses = KDTree(graph.points[list(graph.ostia)]).query(np.reshape(ostia, (-1, 3)))[0]
    reference = Heart(specimen.tree, tuple(specimen.labels))
    return judge_scores(reference, tree, model.score(tree).connections, model.scheme), all(
        misses <= OSTIUM_MM
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("folds", type=Path, metavar="FOLDS")
    parser.add_argument(
        "--only", nargs="+", choices=[*KINDS, SPARSE], default=[*KINDS, SPARSE], metavar="KIND"
    )
    arguments = parser.parse_args()
    splits = sorted(arguments.folds.glob("fold*/split.json"))
    if not splits:
        parser.error(f"{arguments.folds} holds no foldK/split.json")
    trials = defaultdict(list)
    for fold, split in enumerate(splits):
        model = load_model(split.with_name("model.pt"), "cpu")
        for number, name in enumerate(
            tqdm(json.loads(split.read_bytes())["test"], split.parent.name, disable=None)
        ):
            reference = read_labelled_tree(arguments.data / "trees" / f"{name}.json")
            mask = read_mask(arguments.data / "masks" / f"{name}.nii.gz", ["1"])
            dense = Specimen(mask, reference.tree, list(reference.labels))
            for kind in dict.fromkeys([CLEAN, *arguments.only]):
                if kind != SPARSE:
                    trials[kind].append(
                        try_mask(KINDS[kind](dense, np.random.default_rng([fold, number])), model)
                    )
                elif (sparse := arguments.data / "sparse" / f"{name}.nii.gz").exists():
                    trials[kind].append(try_mask(within(dense, read_mask(sparse, ["all"])), model))
    f1 = {kind: summarise([outcome for outcome, _ in found])["f1"] for kind, found in trials.items()}
    rows = [
        [
            kind,
            f"{f1[kind]:.1f}",
            f"{f1[kind] - f1[CLEAN]:+.1f}",
            f"{sum(hit for _, hit in found)} of {len(found)}",
        ]
        for kind, found in trials.items()
    ]
    print(markdown([["mask", "F1", "against clean", "ostia within 5 mm"], *rows]))


if __name__ == "__main__":
    main()
