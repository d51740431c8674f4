from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.training_data import read_folder, synthetic_heart, write_json, write_trees
from TopoLabLib.core.errors import InputError
from TopoLabLib.core.tree import Tree
from TopoLabLib.study.likeness import Gallery, shape_of
from training.augment.pruning import keep_largest
from training.augment.shape import random_rotation
from training.branch import to_heart, to_vessels
from training.config import TrainConfig
from training.splits.assignment import SplitAssigner
from training.splits.own import NO_SPLIT, OwnSplit
from training.splits.split import PARTS

HEARTS = [synthetic_heart(seed) for seed in range(40)]
GALLERY = Gallery([shape_of(heart.tree) for heart in HEARTS])
CONFIG = TrainConfig(validation_share=0.2, test_share=0.3)


def second_reading(heart, seed):
    """Fewer twigs, a rougher centreline, and another place and tilt in the scanner."""
    rng, roots = np.random.default_rng(seed), to_vessels(heart)
    keep_largest(roots, 10)
    pruned, turn, shift = to_heart(roots), random_rotation(rng, 30), rng.normal(0, 100, 3)
    segments = [
        replace(s, points=s.points @ turn + shift + rng.normal(0, 0.15, s.points.shape))
        for s in pruned.tree.segments
    ]
    name = f"again_{heart.name}"
    return replace(pruned, tree=Tree(tuple(segments)), name=name, patient=name)


def sides(split):
    return {name: part for part, names in split.names().items() for name in names}


def assigner_for(folder, **options):
    data = read_folder(folder, **options)
    return SplitAssigner(data.hearts, CONFIG, data.own_split)


@given(index=st.integers(0, len(HEARTS) - 1), seed=st.integers(0, 1000))
def test_a_heart_is_known_in_another_reading_and_taken_for_no_other(index, seed):
    assert GALLERY.find(shape_of(second_reading(HEARTS[index], seed).tree).fingerprint) == [index]


def test_a_tree_too_small_for_a_fingerprint_is_nobody_else():
    stub = shape_of(HEARTS[0].tree.select([0]))

    assert GALLERY.find(stub.fingerprint) == Gallery([stub]).find(GALLERY.shapes[0].fingerprint) == []


@given(some=st.sets(st.integers(0, 39), min_size=15), seed=st.integers(0, 100))
def test_a_patients_side_does_not_change_as_the_data_grow(some, seed):
    config = replace(CONFIG, seed=seed)

    before = sides(SplitAssigner([HEARTS[index] for index in some], config).split())

    assert before.items() <= sides(SplitAssigner(HEARTS, config).split()).items()


def test_the_lots_follow_the_shares_and_the_seed():
    many = [replace(HEARTS[0], name=f"p{n}", patient=f"p{n}") for n in range(2000)]

    split = SplitAssigner(many, CONFIG).split()

    assert [len(part) / 2000 for part in split.parts.values()] == pytest.approx([0.5, 0.2, 0.3], abs=0.03)
    assert split.names() != SplitAssigner(many, replace(CONFIG, seed=1)).split().names()


def test_second_readings_join_the_first_on_its_side_and_in_its_fold(tmp_path):
    before = sides(assigner_for(write_trees(tmp_path, HEARTS[:12])).split())
    assigner = assigner_for(write_trees(tmp_path, [second_reading(heart, 0) for heart in HEARTS[:12]]))

    assert sides(assigner.split()) == before | {f"again_{name}": part for name, part in before.items()}
    folds = [sides(fold) for fold in assigner.folds(3)]
    for name in before:
        assert [fold[name] for fold in folds] == [fold[f"again_{name}"] for fold in folds]
        assert [fold[name] for fold in folds].count("test") == 1


@given(data=st.data())
def test_no_patient_is_on_two_sides_and_none_whom_the_weights_know_is_tested(data):
    hearts = [replace(HEARTS[0], name=f"scan{n}", patient=f"p{n // 2}") for n in range(16)]
    own = data.draw(st.dictionaries(st.sampled_from([h.name for h in hearts[8:]]), st.sampled_from(PARTS)))
    met = data.draw(st.dictionaries(st.sampled_from([f"p{n}" for n in range(2, 8)]), st.sampled_from(PARTS)))
    assigner = SplitAssigner(hearts, CONFIG, OwnSplit(own), met)

    for split in (assigner.split(), *assigner.folds(2)):
        patients = [{heart.patient for heart in part} for part in split.parts.values()]
        assert sum(map(len, patients)) == len(set.union(*patients))
        assert all(met.get(heart.patient, "test") == "test" for heart in split.test)
    assert all(own.get(name, part) == part for name, part in sides(assigner.split()).items())


@pytest.mark.parametrize(
    "table",
    [
        "case,patient\nheart0,A\nheart1,A\nheart2,B\n",
        "\ufeffCohort;;\r\n\r\nAge;Patient ID;CASE\r\n; A ;HEART0.nii.gz\r\n;;\r\n61;a;heart1\r\n;B;heart2",
        'patient\tcase\n"A"\theart0\nA\tlabels/heart1.json\nB\theart2\nC\tgone\n',
    ],
)
def test_a_table_of_patients_is_read_as_people_save_it(tmp_path, table):
    (write_trees(tmp_path, HEARTS[:4]) / "Patients.csv").write_bytes(table.encode())

    assert [heart.patient for heart in read_folder(tmp_path).hearts] == ["A", "A", "B", "heart3"]


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("patients.csv", "scan,who\nheart0,A", 'the column "case"'),
        ("patients.csv", "case,patient\nheart0,A\nheart0,B", "heart0 as both A and B"),
        ("patients.csv", "case,patient\nother,A", "names none of the cases"),
        ("split.json", '{"train": ["heart0"], "test": ["heart0"]}', "as both train and test"),
        ("split.json", '{"holdout": ["heart0"]}', "'holdout' is none of train"),
        ("splits_final.json", '[["heart0"]]', "a split must look like"),
        ("splits_final.json", "[{", "not valid JSON"),
    ],
)
def test_a_file_that_cannot_be_followed_is_refused_and_not_ignored(tmp_path, file, content, cause):
    (write_trees(tmp_path, HEARTS[:1]) / file).write_text(content)

    with pytest.raises(InputError, match=f"{file}: .*{cause}"):
        read_folder(tmp_path)


def test_nnunets_folds_are_followed(tmp_path):
    names = [heart.name for heart in HEARTS[:4]]
    folds = [{"train": names[:2], "val": names[2:]}, {"train": names[2:], "val": names[:2]}]
    write_json(write_trees(tmp_path, HEARTS[:5]) / "splits_final.json", folds)
    assigner = assigner_for(tmp_path)

    assert assigner.split(1).names() == {"train": names[2:], "validation": names[:2], "test": []}
    assert assigner.split().notes == ["not using heart4: the folds do not name it"]
    assert [fold.names()["test"] for fold in assigner.folds(2)] == [names[2:], names[:2]]
    with pytest.raises(InputError, match="give --folds 2"):
        assigner.folds(3)
    assert len(assigner_for(tmp_path, split=NO_SPLIT).folds(3)) == 3


def test_an_own_test_set_stays_whole_and_its_double_is_not_trained_on(tmp_path):
    write_trees(tmp_path, [*HEARTS[:10], second_reading(HEARTS[0], 0)])
    (tmp_path / "patients.csv").write_text("case,split\nheart0,Test\nagain_heart0,train\n")
    assigner = assigner_for(tmp_path)

    for split in (assigner.split(), assigner.with_nothing_left_out()):
        assert split.names()["test"] == ["heart0"]
        assert split.notes == ["not using again_heart0: the same patient is among the test cases"]
    assert not any({"heart0", "again_heart0"} & set(sides(fold)) for fold in assigner.folds(3))
