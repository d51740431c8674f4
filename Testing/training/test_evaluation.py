import importlib.util
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from support.training_data import TINY_NETWORK, synthetic_heart, tree_data, write_trees
from TopoLabLib.core.scheme import load_scheme
from TopoLabLib.network.config import NetworkConfig
from TopoLabLib.network.inputs import prepare
from training import evaluate
from training.baselines.treelab import TreeLab
from training.calibration import best_temperature, calibration_error
from training.metrics import Outcome, Verdict, judge, summarise

SCHEME = load_scheme()
SCORER = Path(__file__).parents[3] / "shared/score.py"


def spoilt(heart, seed):
    """A fifth of the labels wrong or missing, a twig gone, and the whole a little displaced."""
    rng = np.random.default_rng(seed)
    labels = [rng.choice([*SCHEME.names, None]) if rng.random() < 0.2 else label for label in heart.labels]
    tree = heart.tree.select(range(len(heart.tree) - 1))
    moved = replace(tree, segments=tuple(replace(s, points=s.points + 0.4) for s in tree.segments))
    return replace(heart, tree=moved, labels=tuple(labels[:-1]))


def test_figures_are_weighted_by_class_size():
    said = [("LAD", "LAD"), ("LAD", "LAD"), ("LAD", "D"), ("D", "D")]

    figures = summarise(
        [Outcome("a", [Verdict(*pair, 1.0, False) for pair in said], 4, 1), Outcome("b", [], 6, 0)]
    )

    assert (figures["recall"], figures["precision"]) == (75, 87.5)
    assert figures["f1"] == pytest.approx((3 * 80 + 200 / 3) / 4)
    assert (figures["viola"], figures["viola_cases"]) == (10, 50)


@pytest.mark.skipif(not SCORER.exists(), reason="the reference scorer is not beside the checkout")
def test_figures_agree_with_the_reference_scorer():
    spec = importlib.util.spec_from_file_location("score", SCORER)
    scorer = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(scorer)
    pairs = [(heart, spoilt(heart, seed)) for seed, heart in enumerate(map(synthetic_heart, range(6)))]

    ours = summarise([judge(true, said, np.zeros(len(said.tree)), SCHEME) for true, said in pairs])

    theirs = scorer.summarise([[tree_data(heart)["segments"] for heart in pair] for pair in pairs])
    assert 50 < ours["f1"] < 95
    for figure in (
        "segments",
        "f1",
        "viola",
        "viola_cases",
        "wrong_vessels_per_case",
        "errors_in_least_sure_fifth",
    ):
        assert ours[figure] == pytest.approx(theirs[figure]), figure


def test_the_fitted_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    odds = rng.uniform(0, 4, 5000)
    right = rng.random(5000) < 1 / (1 + np.exp(-odds))

    def outcomes_at(temperature):
        confidences = 1 / (1 + np.exp(-2 * odds / temperature))
        return [
            Outcome(
                "a", [Verdict("D", "D" if r else "S", c, False) for r, c in zip(right, confidences)], 0, 0
            )
        ]

    assert best_temperature(outcomes_at) == 2
    assert calibration_error(outcomes_at(2)) < 2 < calibration_error(outcomes_at(1))


def test_the_tree_lstm_hears_both_its_root_and_its_leaves():
    tree, config = synthetic_heart(0).tree, NetworkConfig(channels=16)
    batch = prepare(tree, None, config)
    batch.segment_geometry.requires_grad_()
    segment = tree.children[0][0]

    TreeLab(config, SCHEME).segment_features(batch)[segment].sum().backward()

    heard = torch.nonzero(batch.segment_geometry.grad.abs().sum(dim=1))[:, 0].tolist()
    assert set(heard) == {0, *tree.subtree(segment)}


def test_one_command_scores_every_row_on_the_same_folds(tmp_path):
    data, out = write_trees(tmp_path / "data", map(synthetic_heart, range(4))), tmp_path / "out"

    evaluate.main(["--data", str(data), "--out", str(out), "--folds", "2", "--steps", "2", *TINY_NETWORK])

    figures = json.loads((out / "results.json").read_text())
    assert list(figures) == [title for row in evaluate.ROWS.values() for title in row.titles.values()]
    assert {row["cases"] for row in figures.values()} == {4}
    assert figures["TopoLab"]["viola"] == 0 < figures["the paper's decoding"]["viola"]
    assert len({file.read_text() for file in out.glob("*/fold1/split.json")}) == 1
    assert (out / "confusion.png").read_bytes().startswith(b"\x89PNG")
