"""The shipped model's warnings of what is no ordinary coronary tree."""

from dataclasses import replace

import numpy as np
import pytest

from TopoLabLib import label, load_scorer
from TopoLabLib.core.resources import resource
from TopoLabLib.core.tree import Tree


@pytest.fixture(scope="module")
def tree():
    return label(resource("Demo/synthetic_heart.nii.gz")).tree


def warnings_with(tree, change):
    return load_scorer().score(Tree(tuple(map(change, tree.segments)))).warnings


def test_an_ordinary_heart_gets_no_warning(tree):
    assert load_scorer().score(tree).warnings == ()


def test_a_mirrored_heart_is_called_so(tree):
    (warning,) = warnings_with(tree, lambda s: replace(s, points=s.points * np.array([-1, 1, 1])))
    assert "looks mirrored" in warning


@pytest.mark.parametrize("axes", [(1, 1, 1), (-1, 1, 1)])
def test_a_tree_in_which_the_finder_sees_no_artery_is_warned_of_whatever_its_shape(tree, axes):
    (warning,) = warnings_with(tree, lambda s: replace(s, points=s.points * axes, opinion=0.1 * s.opinion))
    assert "the chosen segment holds arteries and not veins" in warning
