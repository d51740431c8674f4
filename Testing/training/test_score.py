import json
from dataclasses import replace

import pytest

from support.phantoms import HEART_LABELS, heart_mask, heart_tree, write_mask
from support.stored import STORED
from support.training_data import TINY_NETWORK, synthetic_heart, write_json, write_trees
from training import score, train
from training.heart import Heart

HEARTS = [synthetic_heart(seed, "right") for seed in range(3)]


def scored(data, out, *more):
    score.main([*map(str, ("--data", data, "--out", out, "--device", "cpu", "--worst", 0, *more))])
    return json.loads((out / "results.json").read_text("utf-8"))


def test_the_worst_case_comes_first_with_its_picture_and_its_errors(tmp_path):
    swapped = tuple({"LAD": "LCX", "LCX": "LAD"}.get(label, label) for label in HEARTS[1].labels)
    data = write_trees(tmp_path / "data", [HEARTS[0], replace(HEARTS[1], labels=swapped, name="a|b")])
    (tmp_path / "out").mkdir()
    (tmp_path / "out/worst-2.png").write_bytes(b"of an earlier run")

    results = scored(data, tmp_path / "out", "--model", STORED / "tiny.pt", "--worst", 1)

    (worst,) = results["worst"]
    assert (worst["case"], worst["sure_and_wrong"]) == ("a|b", True)
    assert "LCX as LAD" in worst["errors"]
    assert [file.name for file in (tmp_path / "out").glob("worst*")] == [worst["picture"]]
    assert (tmp_path / "out" / worst["picture"]).read_bytes().startswith(b"\x89PNG")
    assert results["classes"]["RCA"]["recall"] > 80 > results["classes"]["LAD"]["recall"]
    assert results["cases_sure_and_wrong"] >= 50
    assert results["trained_on_these"] is None
    assert "| a\\|b " in (tmp_path / "out/results.md").read_text("utf-8")


def test_hearts_that_the_model_learned_from_are_counted_apart_whatever_their_names(tmp_path):
    paths = ("--data", write_trees(tmp_path / "old", HEARTS[:2]), "--out", tmp_path / "run")
    train.main([*map(str, paths), *TINY_NETWORK, "--steps", "1", "--test-share", "0"])
    renamed = [replace(heart, name=f"p{index}") for index, heart in enumerate(HEARTS)]
    model = ("--model", tmp_path / "run/model.onnx")

    mixed = scored(write_trees(tmp_path / "new", renamed), tmp_path / "out", *model)

    assert (mixed["cases"], mixed["known_hearts"]["cases"], mixed["trained_on_these"]) == (1, 2, False)
    assert [row["known"] for row in mixed["by_case"]] == [True, True, False]
    assert scored(tmp_path / "old", tmp_path / "out", *model)["trained_on_these"] is True


def test_with_masks_the_whole_product_is_scored_and_a_refusal_counts_as_wrong(tmp_path):
    phantom = Heart(heart_tree(), tuple(HEART_LABELS), name="drawn")
    data = write_trees(tmp_path / "data", [phantom, HEARTS[0]])
    (data / "masks").mkdir()
    write_mask(heart_mask(0.7), data / "masks/drawn.nii.gz")

    drawn, lost = scored(data, tmp_path / "out", "--segment", 1, "--model", STORED / "tiny.pt")["by_case"]

    assert drawn["from_mask"] and drawn["f1"] > 40
    assert (lost["f1"], lost["refusal"].endswith("no such file")) == (0, True)


def test_a_labs_own_names_and_test_set_are_used(tmp_path):
    theirs = [replace(h, labels=tuple("PDA" if x == "R-PDA" else x for x in h.labels)) for h in HEARTS]
    data = write_trees(tmp_path / "data", theirs)
    write_json(data / "split.json", {"train": ["heart0"], "test": ["heart1", "heart2"]})
    write_json(tmp_path / "names.json", {"PDA": "R-PDA"})

    results = scored(data, tmp_path / "out", "--mapping", tmp_path / "names.json", "--only-test")

    assert [row["case"] for row in results["by_case"]] == ["heart1", "heart2"]
    found = [row["pda_found"] for row in results["by_case"]]
    assert None not in found and results["cases_with_pda_found"] == pytest.approx(50 * sum(found))


def test_the_saved_report_names_a_case_that_could_not_be_used(tmp_path):
    data = write_trees(tmp_path / "data", HEARTS[:1])
    (data / "trees/broken.json").write_text("{", "utf-8")

    results = scored(data, tmp_path / "out", "--worst", 0)

    assert results["notes"][0].startswith("not using broken:")
    assert "- not using broken:" in (tmp_path / "out/results.md").read_text("utf-8")
