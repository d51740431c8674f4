import json
import re
from dataclasses import replace

import numpy as np
import pytest
import torch

from support.stored import STORED
from support.training_data import synthetic_heart, write_case, write_json, write_trees
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.scheme import VesselClass, load_scheme
from TopoLabLib.network.config import NetworkConfig
from TopoLabLib.network.layers.ensemble import Ensemble
from TopoLabLib.network.loading import load_model
from TopoLabLib.network.model_file import SHIPPED_ONNX
from TopoLabLib.network.torch_model import TorchModel, load_checkpoint
from training import train
from training.config import PRESETS, TrainConfig
from training.fine_tuning import rehearsal, retention
from training.fine_tuning.transfer import carry_over, class_positions
from training.fine_tuning.verdict import verdict
from training.labelling.samples import Samples
from training.options import configure, training_parser
from training.ranks import Ranks
from training.readers.class_names import ClassNames
from training.scoring.metrics import Outcome, SegmentVerdict
from training.scoring.predict import judge_model
from training.synthetic.statistics import Statistics, Vessels

SCHEME, TINY = load_scheme(), STORED / "tiny.pt"
REVERSED = replace(SCHEME, classes=SCHEME.classes[::-1])
HEARTS = [synthetic_heart(seed, "right") for seed in range(12)]
WITHOUT_AM = [replace(h, labels=tuple("Other" if x == "AM" else x for x in h.labels)) for h in HEARTS]


@pytest.fixture(autouse=True)
def quick_check(monkeypatch):
    monkeypatch.setattr(retention, "HEARTS_PER_DOMINANCE", 2)


def tune(data, out, *more, initial=TINY):
    settings = ("--steps", 1, "--finder-steps", 0, "--validations", 1, "--device", "cpu", *more)
    train.main([*map(str, ("--data", data, "--out", out, "--init", initial, *settings))])
    return json.loads((out / "split.json").read_text("utf-8")), (out / "test.md").read_text("utf-8")


def configured(*options):
    arguments = training_parser("").parse_args(["--data", "d", "--out", "o", *options])
    return configure(arguments, load_checkpoint(TINY)).network


def by_connection(model, tree):
    names = [(model.scheme.names[a], model.scheme.names[b]) for a, b in model.scheme.connections]
    return dict(zip(names, model.score(tree).connections.T))


def test_a_clinics_own_habit_is_learned_and_both_weights_are_shown(tmp_path):
    for heart in WITHOUT_AM:
        write_case(tmp_path / "cases", heart, "done")

    _, report = tune(
        tmp_path / "cases", tmp_path / "out", "--steps", 40, "--learning-rate", 2e-3, "--test-share", 0.4
    )

    old, new = (float(re.search(rf"\| {age} weights \| (\S+)", report)[1]) for age in ("old", "new"))
    assert new > old + 5
    assert "Your readers use AM in their own way" in report
    assert "There is no verdict" in report and "does not record its training hearts" in report


def test_a_second_round_never_tests_on_hearts_of_the_first_even_under_new_names_and_lots(tmp_path):
    first, _ = tune(write_trees(tmp_path / "one", HEARTS[:8]), tmp_path / "first", "--test-share", 0.4)
    renamed = [replace(heart, name=f"new_{heart.name}") for heart in HEARTS]
    data, initial = write_trees(tmp_path / "two", renamed), tmp_path / "first/model.pt"

    second, report = tune(data, tmp_path / "second", "--seed", 5, "--test-share", 0.8, initial=initial)

    assert first["test"] and first["train"]
    for part, names in first.items():
        assert {f"new_{name}" for name in names} <= set(second[part])
    assert "does not record" not in report
    stored = load_checkpoint(tmp_path / "second/model.pt").training
    assert {part: len(found) for part, found in stored["seen"].items()} == {
        p: len(n) for p, n in second.items()
    }
    assert not re.search(r"heart\d", json.dumps(stored))
    assert stored["initial"] == load_checkpoint(initial).identity["sha256"]


def test_with_folds_every_patient_is_tested_and_the_final_weights_learn_from_all(tmp_path):
    split, report = tune(write_trees(tmp_path / "data", HEARTS[:10]), tmp_path / "out", "--folds", 2)

    assert split["test"] == []
    assert "On 10 left-out cases" in report
    assert "The new weights are not clearly better or worse than the old" in report


def test_a_verdict_needs_enough_patients_and_follows_the_range():
    right, wrong = (
        [Outcome("", [SegmentVerdict("D", said, 1.0, False, 9.0)], 0, 0)] * 10 for said in ("D", "S")
    )
    twice_each = [replace(heart, patient=str(index // 2)) for index, heart in enumerate(HEARTS[:10])]

    assert "are better than" in verdict(right, wrong, HEARTS[:10], 10)
    assert "are worse than" in verdict(wrong, right, HEARTS[:10], 10)
    for unseen in (9, 10):
        said = verdict(right, wrong, twice_each, unseen)
        assert "no verdict" in said and ("--folds" in said) == (unseen == 10)


def test_an_onnx_file_is_no_start_for_fine_tuning(tmp_path):
    with pytest.raises(InputError, match=r"choose the \.pt file"):
        train.main(["--data", str(tmp_path), "--out", str(tmp_path), "--init", str(SHIPPED_ONNX)])


def test_a_preset_keeps_its_network_and_a_ct_is_never_read_on_the_grid_for_drawn_vessels():
    assert configured() == configured("--preset", "fine-tune") == load_checkpoint(TINY).config
    assert configured("--preset", "paper-small") == PRESETS["paper-small"].network
    assert configured("--encoder-input", "ct").grid_size == 128
    assert configured("--encoder-input", "ct", "--grid-size", "64").grid_size == 64
    assert configured("--encoder-input", "ct", "--preset", "paper-large").grid_size == 192


def test_the_same_classes_in_another_order_start_with_the_same_scores(tmp_path):
    write_json(tmp_path / "scheme.json", REVERSED.to_dict())
    options = ("--scheme", tmp_path / "scheme.json", "--learning-rate", 1e-9)

    _, report = tune(write_trees(tmp_path / "data", HEARTS[:2]), tmp_path / "out", *options)

    old = by_connection(load_checkpoint(TINY), HEARTS[5].tree)
    for file in ("model.pt", "model.onnx"):
        new = by_connection(load_model(tmp_path / "out" / file), HEARTS[5].tree)
        np.testing.assert_allclose([new[pair] for pair in old], list(old.values()), atol=1e-3)
    assert "No class has lost" in report


def test_a_new_class_takes_no_old_classes_place_even_after_that_was_dropped():
    old = load_checkpoint(TINY)
    kept = [c for c in SCHEME.classes if c.name != "S"]
    scheme = replace(SCHEME, classes=(VesselClass("Conus", "Conus", "#ffffff", ("RCA",)), *kept))

    assert class_positions(old, scheme) == (14, *(SCHEME.index(c.name) for c in kept))


def test_a_linear_classifier_and_the_geometry_inputs_are_carried_over_by_name():
    config = NetworkConfig(channels=16, classifier="linear")
    old = TorchModel.of(Ensemble(config, SCHEME))
    shuffled = replace(
        config, point_columns=config.point_columns[::-1], segment_columns=config.segment_columns[::-1]
    )
    new = TorchModel.of(Ensemble(shuffled, REVERSED))

    assert carry_over(old, new.ensemble) == 1

    before, after = (by_connection(model, HEARTS[0].tree) for model in (old, new))
    np.testing.assert_allclose([after[pair] for pair in before], list(before.values()), atol=1e-4)


def test_an_encoder_of_drawn_vessels_is_not_carried_over_to_ct():
    old = load_checkpoint(TINY)
    network = Ensemble(replace(old.config, encoder_input="ct"), SCHEME)

    carry_over(old, network)

    given = old.ensemble.state_dict()
    same = {
        name.split(".")[2] for name, weights in network.state_dict().items() if weights.equal(given[name])
    }
    assert "encoder" not in same and {"classifier", "within"} <= same


def test_rehearsal_grows_the_hearts_that_the_model_learned_with_and_none_against_the_readers():
    old, names = load_checkpoint(TINY), ClassNames(SCHEME)
    short_pda = Vessels(1.0, np.array([[100.0, 21.0, 0.7]]))
    old.training[rehearsal.KEY] = json.loads(
        json.dumps(rehearsal.to_plain(Statistics({("RCA", "R-PDA"): short_pda})))
    )

    planned = rehearsal.plan_rehearsal(old, names, WITHOUT_AM[:4])

    assert planned.statistics.kinds["RCA", "R-PDA"].examples.tolist() == [[100, 21, 0.7]]
    samples = Samples(WITHOUT_AM[:4], SCHEME, TrainConfig(synthetic_share=1), planned.taught)
    taught = {label for index in range(30) for label in samples.draw(index)[0].labels}
    assert "L-PDA" in taught and "AM" not in taught
    assert "AM" not in rehearsal.plan_rehearsal(old, names, [*HEARTS[:3], WITHOUT_AM[3]]).disputed


def test_weights_that_have_forgotten_a_class_are_reported():
    old, forgetful = load_checkpoint(TINY), load_checkpoint(TINY)
    about_am = [SCHEME.names[child] == "AM" for _, child in SCHEME.connections]
    forgetful.ensemble.classifier.templates[about_am] = 0
    planned = rehearsal.Rehearsal(ClassNames(SCHEME).of_coronary_classes())

    report = retention.retention_report(old, forgetful, planned, Ranks(torch.device("cpu")))

    assert re.search(r"have lost .* AM\b.*Do not use them", report)
    assert all(v.said != "AM" for v in judge_model(forgetful, HEARTS[:1])[0].verdicts)
