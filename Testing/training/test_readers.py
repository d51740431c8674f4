import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial import KDTree

from support.phantoms import HEART_LABELS, heart_mask, heart_tree, write_mask
from support.training_data import synthetic_heart, tree_data, write_json, write_trees, write_volume
from TopoLabLib.cli import main as topolab
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.resources import resource
from TopoLabLib.core.scheme import load_scheme
from TopoLabLib.network.torch_model import load_checkpoint
from training import train
from training.heart import Heart
from training.metrics import judge, summarise
from training.ranks import Ranks
from training.readers import read_data
from training.readers.class_names import class_called

SCHEME, PHANTOM = load_scheme(), Heart(heart_tree(), tuple(HEART_LABELS))


def read(folder, **options):
    return read_data(folder, SCHEME, Ranks(torch.device("cpu")), **options)


def recall(heart):
    return summarise([judge(PHANTOM, heart, np.ones(len(heart.tree)), SCHEME)])["recall"]


def write_label_map(path, value_of):
    mask, segments = heart_mask(), PHANTOM.tree.segments
    owners = np.repeat(np.arange(len(segments)), [len(segment.points) for segment in segments])
    nearest = KDTree(np.vstack([s.points for s in segments])).query(mask.grid.to_lps(mask.voxels))[1]
    values = np.zeros(mask.grid.size[::-1], np.uint8)
    values[tuple(mask.voxels.T[::-1])] = [value_of[PHANTOM.labels[owner]] for owner in owners[nearest]]
    write_volume(path, values, mask.grid)


def export(folder, heart, status, **fields):
    write_json(folder / heart.name / "tree.json", tree_data(heart, review={"status": status}, **fields))


@pytest.mark.parametrize(
    ("name", "expected"),
    [("LCx", "LCX"), ("D2", "D"), ("om_1", "OM"), ("IM", "RI"), ("R-PLA", "R-PLB"), ("r_pda", "R-PDA"),
     ("Right Coronary Artery", "RCA"), ("left_main", "LM"), ("ignore", None)],
)  # fmt: skip
def test_names_match_as_people_write_them(name, expected):
    assert class_called(name, SCHEME) == expected


def test_a_name_that_could_be_either_side_is_refused():
    with pytest.raises(InputError, match="'PDA' is none of the classes"):
        class_called("PDA", SCHEME)


@pytest.mark.parametrize("value_first", [False, True])
def test_label_maps_are_matched_by_name_and_not_by_value(tmp_path, value_first):
    value_of = {name: 40 - index for index, name in enumerate(SCHEME.names)}
    write_label_map(tmp_path / "labelsTr/a.nii.gz", value_of)
    table = {"background": 0, **{name.lower(): value for name, value in value_of.items()}}
    write_json(
        tmp_path / "dataset.json", {"labels": {v: n for n, v in table.items()} if value_first else table}
    )

    assert recall(*read(tmp_path).hearts) == 100


def test_an_exported_segmentation_is_read_by_its_own_names(tmp_path):
    write_mask(heart_mask(), tmp_path / "a.nii.gz")
    topolab(["label", str(tmp_path / "a.nii.gz"), "-o", str(tmp_path / "out")])
    topolab(["export", str(tmp_path / "out/a"), "--mask", str(tmp_path / "a.nii.gz")])
    (tmp_path / "data/labels").mkdir(parents=True)
    (tmp_path / "out/a/labels.seg.nrrd").rename(tmp_path / "data/labels/a.seg.nrrd")

    (from_voxels,), (from_tree,) = (
        read(tmp_path / "data").hearts,
        read(tmp_path / "out", include_unreviewed=True).hearts,
    )

    assert sorted(from_voxels.labels) == sorted(from_tree.labels)


def test_imagecas_x_keeps_its_split_and_its_other_is_unlabelled(tmp_path):
    value_of = dict.fromkeys(SCHEME.names, 14) | {"LM": 1, "LAD": 2, "LCX": 3, "D": 5, "RCA": 9, "R-PLB": 11}
    for scan in (1, 2, 3):
        write_label_map(tmp_path / f"segmentations/{scan}.coronary.nii.gz", value_of)
    (tmp_path / "filelist").mkdir()
    for part, text in {
        "train": "\ufeff1\r\n\r\n7\r\n8\r\n",
        "val": "2",
        "test": " 3\n",
        "exclude": "7\n",
    }.items():
        (tmp_path / "filelist" / f"{part}.txt").write_text(text, "utf-8")

    data = read(tmp_path)

    assert data.own_split.names() == {"train": ["1"], "validation": ["2"], "test": ["3"]}
    assert set(data.hearts[0].labels) == {None} | {label for label in PHANTOM.labels if value_of[label] != 14}
    assert [line for line in data.report if "left out 8" in line and "no such file" in line]
    assert not [line for line in data.report if "left out 7" in line]


def test_every_unreadable_case_is_named_and_forbidden_connections_are_counted(tmp_path):
    heart = synthetic_heart(0, "right")
    leaf = next(i for i, label in enumerate(heart.labels) if label == "D" and not heart.tree.children[i])
    write_trees(tmp_path, [replace(heart, labels=(*heart.labels[:leaf], "AM", *heart.labels[leaf + 1 :]))])
    (tmp_path / "trees/cut.json").write_text('{"segments": [')
    write_json(tmp_path / "trees/vein.json", tree_data(replace(heart, labels=("GCV", *heart.labels[1:]))))
    write_json(tmp_path / "trees/loop.json", {"segments": [{"id": 0, "parent": 0}]})

    data = read(tmp_path)

    causes = [
        "cut: damaged",
        "loop: its segments do not form a tree",
        "vein: 'GCV' is no class",
        "1 cases; 1 forbidden",
    ]
    assert [cause in line for cause, line in zip(causes, data.report, strict=True)] == [True] * 4
    assert data.hearts[0].class_pairs(SCHEME)[:, 0].tolist().count(-1) == 1


def test_a_ct_run_leaves_out_cases_whose_ct_is_missing_or_elsewhere(tmp_path):
    write_trees(tmp_path, [replace(PHANTOM, name=name) for name in ("covered", "missing", "partial")])
    grid = heart_mask().grid
    write_volume(tmp_path / "images/covered.nii", np.zeros(grid.size[::-1], np.int16), grid)
    write_volume(tmp_path / "images/partial.nii", np.zeros(grid.size[::-1], np.int16)[:40], grid)

    data = read(tmp_path, needs_image=True)

    assert [heart.name for heart in data.hearts] == ["covered"]
    assert "no CT" in data.report[0]
    assert "does not cover" in data.report[1]


def test_only_reviewed_cases_count_by_default(tmp_path):
    for seed, status in enumerate(["done", "in progress", "new", "skipped"]):
        export(tmp_path, synthetic_heart(seed), status, source={"patient": "p1"})

    assert [(heart.name, heart.patient) for heart in read(tmp_path).hearts] == [("heart0", "p1")]
    assert len(read(tmp_path, include_unreviewed=True).hearts) == 3


def test_variants_and_grafts_are_left_out_of_the_loss(tmp_path):
    data = tree_data(synthetic_heart(0), review={"status": "done"})
    data["segments"][1]["variant"], data["segments"][-1]["tags"] = True, ["graft"]
    write_json(tmp_path / "a/tree.json", data)

    pairs = read(tmp_path).hearts[0].class_pairs(SCHEME)

    assert (pairs < 0).any(axis=1).sum() == 2


def test_fine_tuning_learns_a_clinics_own_habit_and_shows_both_weights(tmp_path, capsys):
    for heart in map(synthetic_heart, range(10)):
        export(
            tmp_path / "cases",
            replace(heart, labels=tuple("Other" if x == "AM" else x for x in heart.labels)),
            "done",
        )
    paths = ("--data", tmp_path / "cases", "--out", tmp_path / "out", "--init", resource("Models/topolab.pt"))

    train.main([*map(str, paths), "--steps", "60", "--validations", "1"])

    rows = {
        cells[1].strip(): cells
        for cells in (line.split("|") for line in capsys.readouterr().out.splitlines())
        if cells[1:]
    }
    assert float(rows["new weights"][4]) > float(rows["old weights"][4]) + 2
    tuned = load_checkpoint(tmp_path / "out/model.pt")
    assert tuned.training["initial"] == load_checkpoint().identity["sha256"]
    assert "heart" not in json.dumps(list(tuned.training.values()))
