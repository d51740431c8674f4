"""Each harder kind of the robustness benchmark, made from the phantom heart."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from benchmarks.harder_masks import KINDS, Specimen
from support.phantoms import HEART_LABELS, heart_tree, tube
from TopoLabLib.centerline import extract_graph
from TopoLabLib.core.graph import grow_tree
from TopoLabLib.core.polyline import resample
from TopoLabLib.core.tree import Segment, Tree
from training.rasterize import grid_around, rasterize


@pytest.fixture(scope="module")
def clean():
    beside_lad = tube([(17, 3, 20), (14, -6, 12), (20, -21, -2)], 0.7, parent=1)
    drawn = heart_tree(beside_lad)
    tree = Tree(tuple(Segment(s.parent, *resample(s.points, s.radii, 0.5)) for s in drawn.segments))
    return Specimen(rasterize(tree, grid_around(tree, 0.6, margin_mm=25)), tree, [*HEART_LABELS, "S"])


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "clean"])
def test_each_vessel_that_is_left_hangs_from_its_own_ostium(clean, kind):
    harder = KINDS[kind](clean, np.random.default_rng(0))
    assert len(harder.mask.voxels) != len(clean.mask.voxels)
    found = grow_tree(extract_graph(harder.mask))
    finders = [KDTree(resample(s.points, s.radii, 0.5)[0]) for s in found.segments]
    reach_mm = 12 if kind == "many pieces" else 6  # there, a gap may have taken the trunk's start
    for index, segment in enumerate(clean.tree.segments):
        if harder.labels[index]:
            offsets = [finder.query(segment.points[len(segment.points) // 2])[0] for finder in finders]
            root = found.segments[found.path_to(int(np.argmin(offsets)))[0]]
            ostium = clean.tree.segments[clean.tree.path_to(index)[0]].points[0]
            assert min(offsets) < 2 and root.standing == "attached"
            assert np.linalg.norm(root.points[0] - ostium) < reach_mm
