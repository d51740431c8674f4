"""Phantoms in which only the image tells two classes apart, in a class scheme of their own."""

import csv
import json

import numpy as np
import pytest

from support.phantoms import write_mask
from support.training_data import SMALL_SCHEME, comb, comb_ct, write_json, write_trees, write_volume
from TopoLabLib.cli import main as topolab
from TopoLabLib.core.scheme import rgb
from TopoLabLib.io.images.volumes import read_image
from TopoLabLib.network.loading import load_model
from training import train
from training.heart import Heart
from training.rasterize import grid_around, rasterize
from training.scoring.predict import judge_model


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = write_trees(tmp_path_factory.mktemp("combs"), map(comb, range(16)))
    for heart in map(comb, range(16)):
        write_volume(folder / "images" / f"{heart.name}_0000.nii", *comb_ct(heart))
    write_json(folder / "scheme.json", SMALL_SCHEME.to_dict())
    return folder


def trained(data, encoder_input, finder="--finder-steps 0"):
    settings = (
        f"--steps 150 --channels 32 --transformer-blocks 1 --encoder-input {encoder_input} --validations 1"
    )
    paths = [
        "--data",
        data,
        "--out",
        data / encoder_input,
        "--grid-size",
        32,
        "--encoder-width",
        4,
        "--scheme",
        data / "scheme.json",
    ]
    train.main([*map(str, paths), *settings.split(), *finder.split()])
    return data / encoder_input / "model.onnx"


@pytest.fixture(scope="module")
def ct_checkpoint(data):
    """Its finder learns the combs too, whose far end the shipped one sets apart as not coronary."""
    return trained(data, "ct", "--finder-steps 20 --finder-samples 12 --finder-real-share 0.9 --workers 0")


def share_of_new_teeth_right(checkpoint, folder):
    hearts = []
    for heart in map(comb, range(100, 120)):
        write_volume(folder / f"{heart.name}.nii", *comb_ct(heart))
        hearts.append(Heart(heart.tree, heart.labels, image=folder / f"{heart.name}.nii"))
    verdicts = [v for outcome in judge_model(load_model(checkpoint), hearts) for v in outcome.verdicts]
    return np.mean([verdict.said == verdict.true for verdict in verdicts if verdict.true != "Spine"])


def test_the_ct_model_learns_what_only_the_image_shows(ct_checkpoint, tmp_path):
    assert share_of_new_teeth_right(ct_checkpoint, tmp_path) > 0.95


def test_the_model_without_ct_cannot(data, tmp_path):
    assert share_of_new_teeth_right(trained(data, "vessels"), tmp_path) < 0.7


def test_a_ct_checkpoint_of_another_scheme_labels_and_exports(ct_checkpoint, tmp_path):
    heart, mask, ct = comb(201), tmp_path / "comb.nii.gz", tmp_path / "ct.nii.gz"
    write_mask(rasterize(heart.tree, grid_around(heart.tree, 0.6)), mask)
    write_volume(ct, *comb_ct(heart))
    assert {"Bright", "Dark"} <= set(heart.labels)

    # This made-up CT shows the teeth's surroundings, and no lumen.
    options = ("--model", ct_checkpoint, "--image", ct, "--accept-ct")
    assert topolab([*map(str, ("label", mask, "-o", tmp_path / "out", *options))]) == 0
    assert topolab(["export", str(tmp_path / "out/comb"), "--mask", str(mask)]) == 0

    exported = read_image(tmp_path / "out/comb/labels.nii.gz")
    for segment, label in zip(heart.tree.segments, heart.labels):
        i, j, k = np.rint(exported.grid.to_index(segment.points[len(segment.points) // 2])).astype(int)
        assert exported.values[k, j, i] == SMALL_SCHEME.index(label) + 1
    with (tmp_path / "out/comb/vessels.csv").open(encoding="utf-8-sig") as table:
        assert {"Spine", "Bright1", "Dark1"} <= {row["name"] for row in csv.DictReader(table)}
    curves = json.loads((tmp_path / "out/comb/centerlines.mrk.json").read_text("utf-8"))["markups"]
    labelled = [curve for curve in curves if curve["name"] != "Unlabelled"]  # the stub above the ostium
    assert {tuple(curve["display"]["selectedColor"]) for curve in labelled} == {
        tuple(rgb(c.color)) for c in SMALL_SCHEME.classes
    }
