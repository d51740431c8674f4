"""The tree finder's training samples."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from support.phantoms import HEART_LABELS, LEFT_OSTIUM, RIGHT_OSTIUM, heart_tree
from support.training_data import synthetic_heart
from TopoLabLib.centerline.outline import outline_of
from TopoLabLib.core.scheme import load_scheme
from TopoLabLib.core.skeleton_nodes import GRAFT, KINDS, STRAY, VEIN
from TopoLabLib.network.finder import BRIDGE, CUT_OFF, OSTIUM
from TopoLabLib.network.layers.finder import TreeFinder
from TopoLabLib.tracing.balls import voxels_of
from TopoLabLib.volume import Mask
from training.augment.disease import add_disease, bridge_occlusion, move_origin
from training.augment.pruning import draw_as_people_do
from training.augment.reading_rules import as_read, read_again
from training.branch import find, to_heart
from training.finder.answers import NONE, answers
from training.finder.drawing import drawn_sample
from training.finder.lines import Lines
from training.finder.phantoms import SourceHeart, TrainingPhantom
from training.finder.samples import INPUTS, padded
from training.finder.tubes import draw_tubes
from training.heart import Heart
from training.rasterize import grid_around
from training.synthetic.statistics import Statistics


def phantom():
    return as_read(Heart(heart_tree(), tuple(HEART_LABELS)))


@pytest.fixture(scope="module")
def samples():
    return [drawn_sample(SourceHeart(phantom()), [phantom()], Statistics(), [seed]) for seed in range(6)]


def test_the_answers_for_an_occluded_heart_with_a_vein_and_a_graft():
    heart = Lines.of(phantom())
    rca = heart.of_class("RCA")
    present = ~np.isin(np.arange(len(heart)), rca[50:75])
    graft = Lines.strand(np.linspace((20, -70, 50), (27, -27, -7), 70), np.full(70, 1.2), GRAFT)
    vein = Lines.strand(np.linspace((12, 48, -8), (-10, 60, -30), 35), np.full(35, 2.0), VEIN)
    others, grid = Lines.joined([graft, vein]), grid_around(heart_tree(), 0.6, margin_mm=40)
    keys = np.union1d(draw_tubes(heart, grid, present), draw_tubes(others, grid))
    drawn = TrainingPhantom(Mask(grid, voxels_of(keys, grid)), heart, present, others)
    outline = outline_of(drawn.mask)

    told = answers(drawn, outline)

    points = outline.nodes.points + outline.voxels.origin
    kind_at = told["kinds"][KDTree(points).query([(22, -60, 35), (-5, 57, -25), (0, 0, -49)])[1]]
    assert [KINDS[kind] for kind in kind_at] == ["graft", "vein", "R-PDA"]
    ostia = points[told["starts"] == OSTIUM]
    assert len(ostia) == 2 and KDTree(ostia).query([LEFT_OSTIUM, RIGHT_OSTIUM])[0].max() < 3
    (beyond,) = np.flatnonzero(told["starts"] == BRIDGE)
    np.testing.assert_allclose(points[[told["across"][beyond], beyond]], heart.points[rca[[49, 75]]], atol=3)


def test_the_answers_for_a_heart_that_the_scan_cuts_with_a_stray_and_a_fused_vein():
    heart, top = Lines.of(phantom()), 17.0
    lead = Lines.strand(np.linspace((-25, 5, 10), (5, -15, -35), 55), np.full(55, 1.2), STRAY)
    along = heart.points[heart.of_class("RCA")[45:70]] + np.array([-2.2, 0, 0])
    others = Lines.joined([lead, Lines.strand(along, np.full(25, 2.6), VEIN)])
    grid = grid_around(heart_tree(), 0.6)
    voxels = voxels_of(np.union1d(draw_tubes(heart, grid), draw_tubes(others, grid)), grid)
    mask = Mask(grid, voxels[grid.to_lps(voxels)[:, 2] < top])
    outline = outline_of(mask)

    told = answers(TrainingPhantom(mask, heart, heart.points[:, 2] < top, others, (-np.inf, top)), outline)

    nodes = KDTree(outline.nodes.points + outline.voxels.origin)
    assert told["kinds"][nodes.query(lead.points[27])[1]] == STRAY
    assert sorted(KINDS[kind] for kind in told["kinds"][told["starts"] == CUT_OFF]) == ["LAD", "LCX"]
    assert [KINDS[kind] for kind in told["kinds"][told["starts"] == OSTIUM]] == ["RCA"]
    assert outline.nodes.cut_faces[told["starts"] == CUT_OFF].min() > 0.5
    fused = nodes.data[told["fused"] == 1]
    assert len(fused) >= 4 and KDTree(along).query(fused)[0].max() < 2


def test_each_artery_node_of_a_sample_has_one_source_and_no_other_node_has_any(samples):
    for sample in samples:
        sources = (sample["starts"] != NONE).astype(int) + (sample["via"] != NONE)
        assert sources.tolist() == ((sample["kinds"] >= -1) & (sample["kinds"] < VEIN)).tolist()
        linked = np.flatnonzero(sample["via"] != NONE)
        assert sample["arcs"][sample["via"][linked], 0].tolist() == linked.tolist()


def test_padding_changes_nothing(samples):
    torch.manual_seed(0)
    finder, smallest = TreeFinder(32, 2), min(samples, key=lambda sample: len(sample["points"]))
    alone = finder(*(torch.as_tensor(smallest[name])[None] for name in INPUTS))
    batch = padded([smallest, *samples])
    together = finder(*(batch[name] for name in INPUTS))
    for one, other in zip(alone[:3], together[:3]):
        torch.testing.assert_close(one[0], other[0, : one.shape[1]], atol=1e-3, rtol=1e-3)


@given(st.integers(0, 2**32))
def test_disease_and_sparse_drawing_keep_the_labels_possible(seed):
    rng, roots = np.random.default_rng(seed), as_read(synthetic_heart(seed % 5))
    for change in (add_disease, draw_as_people_do, bridge_occlusion):
        change(roots, rng)
    for root in roots:
        read_again(root)
    heart = to_heart(roots)
    assert not heart.forbidden(load_scheme()) and np.isfinite(heart.tree.points).all()


@pytest.mark.parametrize(
    ("label", "host"), [("LCX", RIGHT_OSTIUM), ("LM", RIGHT_OSTIUM), ("RCA", LEFT_OSTIUM)]
)
def test_an_anomalous_trunk_starts_on_the_other_side_and_ends_where_it_did(label, host):
    roots = phantom()
    tip = find(roots, label).points[-1]
    move_origin(roots, label, np.random.default_rng(0))
    moved = find(roots, label)
    assert moved in roots and np.linalg.norm(moved.points[0] - host) < 14
    np.testing.assert_allclose(moved.points[-1], tip)


def test_an_rca_that_runs_on_into_its_pda_keeps_the_pda():
    rca = find(phantom(), "RCA")
    rca.branches.remove(find([rca], "R-PLB"))
    read_again(rca)
    assert find([rca], "R-PDA").origin == rca.last
