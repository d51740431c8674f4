import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import KDTree

from support.phantoms import HEART_LABELS, heart_mask, heart_tree, write_mask
from support.training_data import (
    read_folder,
    synthetic_heart,
    tree_data,
    write_case,
    write_json,
    write_trees,
    write_volume,
)
from TopoLabLib.cli import main as topolab
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.scheme import Scheme, load_scheme
from TopoLabLib.core.tree import Segment, Tree
from TopoLabLib.network.config import NetworkConfig
from training.heart import Heart
from training.rasterize import grid_around, rasterize
from training.readers.class_names import ClassNames, read_mapping
from training.readers.label_maps import read_dataset
from training.scoring.metrics import judge, summarise

SCHEME, PHANTOM = load_scheme(), Heart(heart_tree(), tuple(HEART_LABELS))
IMAGECAS_VALUES = dict.fromkeys(SCHEME.names, 14) | {
    "LM": 1,
    "LAD": 2,
    "LCX": 3,
    "D": 5,
    "RCA": 9,
    "R-PLB": 11,
}


def read(folder, **options):
    return read_folder(folder, SCHEME, **options)


def recall(heart):
    return summarise([judge(PHANTOM, heart, np.ones(len(heart.tree)), SCHEME)])["recall"]


def write_label_map(path, value_of):
    mask, segments = heart_mask(), PHANTOM.tree.segments
    owners = np.repeat(np.arange(len(segments)), [len(segment.points) for segment in segments])
    nearest = KDTree(np.vstack([s.points for s in segments])).query(mask.grid.to_lps(mask.voxels))[1]
    values = np.zeros(mask.grid.size[::-1], np.uint8)
    values[tuple(mask.voxels.T[::-1])] = [value_of[PHANTOM.labels[owner]] for owner in owners[nearest]]
    write_volume(path, values, mask.grid)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("LCx", "LCX"), ("D2", "D"), ("om_1", "OM"), ("IM", "RI"), ("R-PLA", "R-PLB"), ("r_pda", "R-PDA"),
     ("Right Coronary Artery", "RCA"), ("left_main", "LM"), ("ignore", None)],
)  # fmt: skip
def test_names_match_as_people_write_them(name, expected):
    assert ClassNames(SCHEME).class_called(name) == expected


def test_a_name_that_could_be_either_side_is_refused():
    with pytest.raises(InputError, match="'PDA' is none of the classes"):
        ClassNames(SCHEME).class_called("PDA")


@pytest.mark.parametrize("value_first", [False, True])
def test_label_maps_are_matched_by_name_and_not_by_value(tmp_path, value_first):
    value_of = {name: 40 - index for index, name in enumerate(SCHEME.names)}
    write_label_map(tmp_path / "labelsTr/a.nii.gz", value_of)
    table = {"background": 0, **{name.lower(): value for name, value in value_of.items()}}
    write_json(
        tmp_path / "dataset.json", {"labels": {v: n for n, v in table.items()} if value_first else table}
    )

    assert recall(*read(tmp_path).hearts) == 100


def test_a_reference_follows_the_voxels_alone_also_where_nothing_forks(tmp_path, monkeypatch):
    monkeypatch.setattr("TopoLabLib.network.onnx_model.OnnxModel.run", None)
    write_json(tmp_path / "dataset.json", {"labels": {"RCA": [1], "R-PDA": [2], "R-PLB": 3}})
    # One vessel without a fork, whose last 25 mm are PDA, with a gap of 20 mm in its RCA.
    course = np.linspace((0, 0, 100), (40, 0, 0), 108)
    tube = Tree((Segment(None, course, np.linspace(2.0, 1.2, 108)),))
    mask = rasterize(tube, grid_around(tube, 0.6))
    along = KDTree(course).query(mask.points)[1]
    values = np.zeros(mask.grid.size[::-1], np.uint8)
    values[tuple(mask.voxels.T[::-1])] = np.select([along < 20, along < 40, along < 83], [1, 0, 1], 2)
    write_volume(tmp_path / "labels/a.nii.gz", values, mask.grid)

    (heart,) = read(tmp_path).hearts

    assert heart.labels == ("RCA", "R-PDA") and heart.tree.parents.tolist() == [-1, 0]
    np.testing.assert_allclose([s.points[0] for s in heart.tree.segments], course[[0, 83]], atol=2)


def test_of_overlapping_regions_the_smallest_names_a_value(tmp_path):
    write_json(tmp_path / "dataset.json", {"labels": {"LAD": [1], "ignore": [1, 2, 3], "RCA": [2]}})

    table, _ = read_dataset(tmp_path / "dataset.json", ClassNames(SCHEME))
    assert table.classes == {1: "LAD", 2: "RCA", 3: None}


@pytest.mark.parametrize("field", ["name", "color", "root", "parents"])
@pytest.mark.parametrize("value", [None, 7])
def test_a_scheme_with_an_odd_value_is_read_or_refused_in_words(field, value):
    data = SCHEME.to_dict()
    data["classes"][0] |= {"title": None}
    assert ClassNames(Scheme.from_dict(data)).scheme["LM"].title == "LM"
    data["classes"][0] |= {field: value}
    if (field, value) != ("parents", None):
        with pytest.raises(InputError, match="class scheme is not valid"):
            Scheme.from_dict(data)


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
    value_of = IMAGECAS_VALUES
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

    assert data.own_split.parts == {"1": "train", "8": "train", "2": "validation", "3": "test"}
    assert set(data.hearts[0].labels) == {None} | {label for label in PHANTOM.labels if value_of[label] != 14}
    assert [line for line in data.report if "not using 8" in line and "no such file" in line]
    assert not [line for line in data.report if "not using 7" in line]


def test_imagecas_x_lists_may_have_any_letter_case_and_scans_in_none_are_named(tmp_path):
    write_label_map(first := tmp_path / "segmentations/1.coronary.nii.gz", IMAGECAS_VALUES)
    for scan in (2, 3, 4, 5):
        first.with_name(f"{scan}.coronary.nii.gz").write_bytes(first.read_bytes())
    (tmp_path / "filelist").mkdir()
    for name, text in {"train.txt": "1", "Test.TXT": "2", "exclude.txt": "3"}.items():
        (tmp_path / "filelist" / name).write_text(text, "utf-8")

    data = read(tmp_path)

    assert data.own_split.parts == {"1": "train", "2": "test"}
    assert data.report[0] == "not using 4, 5: filelist/train.txt, val.txt and test.txt do not name it"


def test_a_value_that_the_table_lacks_is_named_also_from_the_cache(tmp_path):
    write_label_map(tmp_path / "labels/one.nii.gz", IMAGECAS_VALUES)
    labels = {"background": [0, 14], "LM": 1, "LAD": 2, "LCX": 3, "RCA": 9}
    write_json(tmp_path / "dataset.json", {"labels": labels})

    for _ in range(2):
        report = read(tmp_path, cache=tmp_path / "cache").report
        assert report[0] == "in one: values without a name count as background (5, 11)"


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
        "vein: 'GCV' is none of the classes",
        "1 cases of 1 patients, with 1 forbidden",
    ]
    assert [cause in line for cause, line in zip(causes, data.report, strict=True)] == [True] * 4
    assert data.hearts[0].class_pairs(SCHEME)[:, 0].tolist().count(-1) == 1


def test_a_mask_needs_no_veins_and_a_broken_one_is_named(tmp_path):
    write_trees(tmp_path, [replace(PHANTOM, name=name) for name in ("broken", "whole")])
    (tmp_path / "masks").mkdir()
    whole = write_mask(heart_mask(0.8), tmp_path / "masks/whole.nii.gz")
    (tmp_path / "masks/broken.nii.gz").write_bytes(whole.read_bytes()[:900])

    data = read(tmp_path, with_masks=True)

    assert [heart.name for heart in data.hearts] == ["whole"] and "broken.nii.gz" in data.report[0]
    assert data.cases["whole"].masks().veins is None


def test_a_ct_run_leaves_out_cases_whose_ct_is_missing_or_elsewhere(tmp_path):
    write_trees(tmp_path, [replace(PHANTOM, name=name) for name in ("covered", "missing", "partial")])
    grid = heart_mask().grid
    write_volume(tmp_path / "images/covered.nii", np.zeros(grid.size[::-1], np.int16), grid)
    write_volume(tmp_path / "images/partial.nii", np.zeros(grid.size[::-1], np.int16)[:40], grid)

    data = read(tmp_path, ct_network=NetworkConfig(encoder_input="ct"))

    assert [heart.name for heart in data.hearts] == ["covered"]
    assert "no CT" in data.report[0]
    assert "does not cover" in data.report[1]


def test_only_reviewed_cases_count_by_default(tmp_path):
    for seed, status in enumerate(["done", "in progress", "new", "skipped"]):
        write_case(tmp_path, synthetic_heart(seed), status, source={"patient": "p1"})

    assert [(heart.name, heart.patient) for heart in read(tmp_path).hearts] == [("heart0", "p1")]
    assert len(read(tmp_path, include_unreviewed=True).hearts) == 3


def test_variants_and_grafts_are_left_out_of_the_loss(tmp_path):
    data = tree_data(synthetic_heart(0), format=3, review={"status": "done"})
    data["segments"][1]["variant"], data["segments"][-1]["tags"] = True, ["graft"]
    write_json(tmp_path / "a/tree.json", data)

    pairs = read(tmp_path).hearts[0].class_pairs(SCHEME)

    assert (pairs < 0).any(axis=1).sum() == 2


@pytest.fixture
def scheme_of_the_docs(tmp_path):
    page = (Path(__file__).parents[2] / "docs/training.md").read_text("utf-8")
    (tmp_path / "sides.json").write_text(re.search(r'```json\n(\{"name".*?)```', page, re.DOTALL)[1])
    return load_scheme(tmp_path / "sides.json"), read_mapping(tmp_path / "sides.json", in_scheme=True)


def test_the_scheme_of_the_docs_reads_reference_trees(tmp_path, scheme_of_the_docs):
    scheme, mapping = scheme_of_the_docs
    heart = synthetic_heart(0, "right")

    (mapped,) = read_folder(write_trees(tmp_path, [heart]), scheme, mapping=mapping).hearts

    sides = {"LM": "Left", "LAD": "Left", "RCA": "Right"}
    assert Counter(mapped.labels) == Counter(sides.get(label, "B") for label in heart.labels)
    assert mapped.forbidden(scheme) == []


def test_imagecas_x_can_be_read_with_fewer_classes(tmp_path, scheme_of_the_docs):
    scheme, mapping = scheme_of_the_docs
    write_label_map(tmp_path / "segmentations/1.coronary.nii.gz", IMAGECAS_VALUES)
    (tmp_path / "filelist").mkdir()
    (tmp_path / "filelist/train.txt").write_text("1")

    assert set(read_folder(tmp_path, scheme, mapping=mapping).hearts[0].labels) - {None} == set(scheme.names)


def test_a_mapping_comes_before_the_scheme_and_a_full_name_before_its_class():
    names = ClassNames(
        SCHEME, {"pda": "r-pda", "D": "ignore", "D1": "D", "ramus": "OM", "Aorta": "background"}
    )

    meanings = [names.meaning(name) for name in ("PDA", "d_1", "D2", "IM", "aorta", "LAD")]

    assert meanings == ["R-PDA", "D", "ignore", "OM", "background", "LAD"]
    with pytest.raises(InputError, match="in the mapping, 'LDA' is none of the classes"):
        ClassNames(SCHEME, {"anterior": "LDA"})


def test_labels_ts_is_the_test_set_with_its_own_images(tmp_path):
    value_of = {name: value for value, name in enumerate(SCHEME.names, 1)}
    write_json(tmp_path / "dataset.json", {"labels": value_of})
    for file in ("labelsTr/a.nii.gz", "labelsTs/b.nii.gz", "imagesTs/b_0000.nii.gz"):
        write_label_map(tmp_path / file, value_of)

    data = read(tmp_path)

    assert (data.own_split.parts, data.own_split.has_test_set) == ({"b": "test"}, True)
    assert [heart.image for heart in data.hearts] == [None, tmp_path / "imagesTs/b_0000.nii.gz"]


def test_cases_that_were_labelled_without_a_ct_find_theirs_in_a_folder_of_images(tmp_path):
    grid = heart_mask().grid
    for name in ("p1", "scan 1.2"):
        write_case(tmp_path / "out", replace(PHANTOM, name=name), "done")
        write_volume(tmp_path / f"ct/{name}_ct.nii.gz", np.zeros(grid.size[::-1], np.int16), grid)

    data = read(tmp_path / "out", images=tmp_path / "ct", ct_network=NetworkConfig(encoder_input="ct"))

    assert [heart.image.name for heart in data.hearts] == ["p1_ct.nii.gz", "scan 1.2_ct.nii.gz"]
