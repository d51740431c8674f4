"""Accuracy, calibration and warnings, from masks, on hearts that each fold's model never saw.

    python -m benchmarks.accuracy DATA FOLDS [--plots DIR]

FOLDS holds foldK/model.pt and foldK/split.json, as `training.evaluate` writes them.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from TopoLabLib.centerline import extract_graph
from TopoLabLib.core.graph import grow_tree
from TopoLabLib.core.polyline import unit
from TopoLabLib.core.scheme import Scheme, load_scheme
from TopoLabLib.core.tree import Tree
from TopoLabLib.io.atomic import write_files
from TopoLabLib.io.volumes import read_mask
from TopoLabLib.network.loading import load_model
from TopoLabLib.volume import Grid, Mask, transform_points
from training.augment.reading_rules import read_again
from training.augment.shape import random_pose, vary_shape
from training.augment.thinning_out import keep_largest
from training.branch import to_heart, to_vessels
from training.calibration import best_temperature, calibration_error
from training.heart import Heart
from training.metrics import Outcome, summarise
from training.plots import confusion_plot, reliability_plot
from training.predict import judge_scores
from training.ranks import Ranks
from training.rasterize import grid_around, rasterize
from training.readers import read_data
from training.samples import WARP_MM
from training.synthetic.clearance import stop_short_of_touches
from training.synthetic.generator import generate
from training.synthetic.statistics import Statistics, measure
from training.tables import class_table, markdown, summary_table

ARTERY, VEIN = "1", "2"
DENSE = "dense masks"


@dataclass(frozen=True)
class Trial:
    fold: int
    reference: Heart | None
    tree: Tree
    scores: np.ndarray  # at temperature 1
    warned: bool

    def judge(self, scheme: Scheme, temperature: float) -> Outcome:
        assert self.reference is not None
        return judge_scores(self.reference, self.tree, self.scores / temperature, scheme)


def moved(heart: Heart, mask: Mask, linear: np.ndarray) -> tuple[Heart, Mask]:
    matrix = np.eye(4)
    matrix[:3, :3] = linear
    segments = tuple(replace(s, points=transform_points(matrix, s.points)) for s in heart.tree.segments)
    return replace(heart, tree=Tree(segments)), Mask(
        Grid(mask.grid.size, matrix @ mask.grid.index_to_lps), mask.voxels
    )


def masks_from(
    heart: Heart, statistics: Statistics, data: Path, rng: np.random.Generator
) -> Iterator[tuple[str, Heart | None, Mask]]:
    """Each kind of mask with its reference, or with None where only the warning is of interest."""
    assert heart.mask is not None
    mask = read_mask(heart.mask, [ARTERY])
    yield DENSE, heart, mask
    turn = Rotation.from_rotvec(20 * unit(rng.normal(size=3)), degrees=True).as_matrix()
    yield "turned by 20°", *moved(heart, mask, turn)

    roots = to_vessels(heart)
    keep_largest(roots, int(rng.integers(8, 16)))
    for root in roots:
        read_again(root)
    pruned = to_heart(roots)
    yield "8 to 15 largest vessels", pruned, rasterize(pruned.tree, mask.grid)

    for dominance in ("left", "co"):
        roots = generate(statistics, rng, dominance)
        stop_short_of_touches(roots)
        synthetic = to_heart(roots)
        tree = vary_shape(synthetic.tree, random_pose(rng, 15), WARP_MM, rng)
        yield (
            "synthetic, left or codominant",
            replace(synthetic, tree=tree),
            rasterize(tree, grid_around(tree, 0.4)),
        )

    if (sparse := data / "sparse" / heart.mask.name).exists():
        yield "sparse masks", None, read_mask(sparse, ["all"])
    yield "mirrored left to right", None, moved(heart, mask, np.diag([-1, 1, 1]))[1]
    yield "mirrored head to foot", None, moved(heart, mask, np.diag([1, 1, -1]))[1]
    yield "RAS taken for LPS", None, moved(heart, mask, np.diag([-1, -1, 1]))[1]
    yield "the veins in place of the arteries", None, read_mask(heart.mask, [VEIN])


def run_trials(data: Path, folds: Path, scheme: Scheme) -> dict[str, list[Trial]]:
    hearts = {heart.name: heart for heart in read_data(data, scheme, Ranks(torch.device("cpu"))).hearts}
    trials = defaultdict(list)
    for fold, folder in enumerate(sorted(folds.glob("fold*"))):
        model = replace(load_model(folder / "model.pt", "cpu"), temperature=1.0)
        split = json.loads((folder / "split.json").read_text())
        statistics = measure([to_vessels(hearts[name]) for name in split["train"]])
        rng = np.random.default_rng([2026, fold])
        for name in tqdm(split["test"], folder.name, disable=None):
            for kind, reference, mask in masks_from(hearts[name], statistics, data, rng):
                tree = grow_tree(extract_graph(mask))
                scores = model.score(tree)
                trials[kind].append(Trial(fold, reference, tree, scores.connections, bool(scores.warnings)))
    return trials


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("folds", type=Path)
    parser.add_argument("--plots", type=Path, help="a folder for confusion.png and reliability.png")
    arguments = parser.parse_args(argv)
    scheme = load_scheme()
    trials = run_trials(arguments.data, arguments.folds, scheme)

    @cache
    def dense_at(temperature: float) -> list[Outcome]:
        return [trial.judge(scheme, temperature) for trial in trials[DENSE]]

    @cache
    def temperature_without(fold: int) -> float:
        return best_temperature(
            lambda t: [o for o, trial in zip(dense_at(t), trials[DENSE]) if trial.fold != fold]
        )

    outcomes = {
        kind: [trial.judge(scheme, temperature_without(trial.fold)) for trial in found]
        for kind, found in trials.items()
        if found[0].reference
    }
    figures = {kind: summarise(found) for kind, found in outcomes.items()}
    print(summary_table(figures, {"errors_in_least_sure_fifth": "errors in the least sure fifth"}))
    for kind in figures:
        print("\n" + class_table({kind: figures[kind]}, scheme))
    warned = [
        [kind, f"{sum(trial.warned for trial in found)} of {len(found)}"] for kind, found in trials.items()
    ]
    print("\n" + markdown([["", "warned"], *warned]))
    overall = best_temperature(dense_at)
    fifth = summarise(dense_at(overall))["errors_in_least_sure_fifth"]
    print(f"\nTemperature {overall} fits all folds; with it, the least sure fifth holds {fifth:.0f}%")
    print(f"Calibration error: {calibration_error(dense_at(1.0)):.1f} points at temperature 1,", end=" ")
    print(f"{calibration_error(outcomes[DENSE]):.1f} with each fold's temperature fitted on the others")
    if arguments.plots:
        curves = {"temperature 1": dense_at(1.0), "calibrated on the other folds": outcomes[DENSE]}
        write_files(
            arguments.plots,
            {
                "reliability.png": reliability_plot(dict(curves)),
                "confusion.png": confusion_plot(outcomes[DENSE], scheme, "Dense masks, left-out hearts"),
            },
        )


if __name__ == "__main__":
    main()
