"""Training reads what `topolab dataset` wrote back to the same labels."""

import pytest
import torch

from support.phantoms import HEART, heart_mask, write_mask
from support.readings import read, save
from TopoLabLib import label
from TopoLabLib.case.locating import Locator
from TopoLabLib.core.scheme import load_scheme
from TopoLabLib.study.dataset import write_dataset
from training.ranks import Ranks
from training.readers import read_data


def correct(session):
    """Every label as it was drawn, but for one that no model would choose."""
    for name, _, corners, *_ in HEART:
        middle = [(a + b) / 2 for a, b in zip(*corners[-2:])]
        session.label(session.case.segment_at(middle), "Other" if name == "D" else name)


@pytest.mark.parametrize("by", ["class", "vessel"])
def test_the_labels_come_back(tmp_path, by):
    mask = heart_mask(0.7)
    case = read("AB", correct, case=label(mask))
    save(tmp_path / "results/p1", case, image=write_mask(mask, tmp_path / "ct.nii.gz", 200))
    write_dataset(tmp_path / "results", tmp_path / "Dataset501_Hearts", by)
    [heart] = read_data(tmp_path / "Dataset501_Hearts", load_scheme(), Ranks(torch.device("cpu"))).hearts
    locator = Locator(heart.tree)
    there = [case.labels[case.segment_at(locator.anchor(segment)[0])] for segment in range(len(heart.tree))]
    assert list(heart.labels) == there and len(there) == len(case.tree) and "Other" in there
    assert heart.image.name == "heart_0001_0000.nii.gz"
