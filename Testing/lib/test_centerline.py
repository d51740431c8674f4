"""From tube phantoms to trees."""

from dataclasses import replace
from itertools import permutations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from support.phantoms import (
    LEFT_OSTIUM,
    RIGHT_OSTIUM,
    draw,
    from_array,
    heart_mask,
    heart_tree,
    to_array,
    tube,
    write_mask,
)
from TopoLabLib.centerline import extract_graph
from TopoLabLib.core.graph import grow_tree
from TopoLabLib.core.polyline import arc_lengths, resample
from TopoLabLib.core.tree import Tree
from TopoLabLib.io.images.volumes import read_mask
from TopoLabLib.volume import Grid, Mask

OSTIA = [LEFT_OSTIUM, RIGHT_OSTIUM]
HEART = heart_tree()


def assert_ostia(graph, expected, within=3.0):
    assert len(graph.ostia) == len(expected)
    assert KDTree(graph.points[list(graph.ostia)]).query(expected)[0].max() < within


def nearest_segment(tree, point):
    return int(np.argmin([np.linalg.norm(s.points - point, axis=1).min() for s in tree.segments]))


def assert_same_tree(graph, drawn):
    """Blood reaches the middle of each drawn segment from its own ostium, by a way of the right length."""
    tree = grow_tree(graph)
    lines = [resample(tree.segments[s].points, tree.segments[s].radii, 0.5)[0] for s in tree.attached]
    starts = [sum(tree.segments[above].length for above in tree.path_to(s)[:-1]) for s in tree.attached]
    reached = np.concatenate([start + arc_lengths(line) for start, line in zip(starts, lines)])
    for index, segment in enumerate(drawn.segments):
        points = resample(segment.points, segment.radii, 0.1)[0]
        offset, node = KDTree(np.vstack(lines)).query(points[len(points) * 3 // 4])
        expected = sum(drawn.segments[s].length for s in drawn.path_to(index)) - segment.length / 4
        assert offset < 1.5
        assert reached[node] == pytest.approx(expected, abs=4, rel=0.05)


def cleared(mask, *balls):
    points = mask.grid.to_lps(mask.voxels)
    outside = [np.linalg.norm(points - centre, axis=1) > radius for centre, radius in balls]
    return Mask(mask.grid, mask.voxels[np.all(outside, axis=0)])


@pytest.fixture(scope="module")
def plain():
    return extract_graph(heart_mask())


def test_a_plain_heart_gives_its_own_tree_and_nothing_to_report(plain):
    assert len(grow_tree(plain)) == len(HEART)
    assert_ostia(plain, OSTIA)
    assert_same_tree(plain, HEART)
    assert (plain.cuts, plain.bridges, plain.warnings, plain.uncovered_mm3, plain.aorta_mm3) == (
        (),
        (),
        (),
        0,
        0,
    )


def test_lengths_and_radii_are_those_of_the_tubes(plain):
    tree = grow_tree(plain)
    assert sum(s.length for s in tree.segments) == pytest.approx(
        sum(s.length for s in HEART.segments), rel=0.03
    )
    for drawn in HEART.segments:
        found = tree.segments[nearest_segment(tree, drawn.points[-2:].mean(axis=0))]
        assert np.median(found.radii) == pytest.approx(drawn.radii.mean(), abs=0.3)


def test_each_stage_is_reported():
    stages = []
    extract_graph(draw(HEART.select([0, 1, 2])), stages.append)
    assert stages == ["Cleaning the mask", "Thinning", "Building the trees"]


def assert_identical(graph, other):
    np.testing.assert_allclose(graph.points, other.points, atol=1e-3)
    assert (graph.links, graph.ostia, graph.cuts, graph.bridges) == (
        other.links,
        other.ostia,
        other.cuts,
        other.bridges,
    )


@pytest.fixture(scope="module")
def awkward():
    """A loop and a gap, on unequal voxels of which two are merged along one axis."""
    mask = draw(heart_tree(tube([(38, -1, 5), (24.5, -17, 3)], 0.6)), (0.27, 0.52, 0.71))
    mask = cleared(mask, ((-42, -19, -24), 2.5))
    return mask, extract_graph(mask)


@pytest.mark.parametrize(
    ("order", "signs"), list(zip(permutations(range(3)), list(product((-1, 1), repeat=3))[:6]))
)
def test_any_axis_order_and_flip_gives_the_identical_graph(awkward, order, signs):
    mask, expected = awkward
    size = np.array(mask.grid.size)[list(order)]
    to_new = np.eye(4)
    to_new[:3, :3] = np.eye(3)[list(order)] * np.array(signs)[:, None]
    to_new[:3, 3] = np.where(np.array(signs) < 0, size - 1, 0)
    voxels = (mask.voxels @ to_new[:3, :3].T + to_new[:3, 3]).astype(int)
    grid = Grid(tuple(size.tolist()), mask.grid.index_to_lps @ np.linalg.inv(to_new))
    assert_identical(extract_graph(Mask(grid, voxels)), expected)


@pytest.mark.parametrize("extension", [".nii.gz", ".nrrd", ".mha"])
def test_any_format_gives_the_identical_graph(awkward, tmp_path, extension):
    mask, expected = awkward
    assert_identical(extract_graph(read_mask(write_mask(mask, tmp_path / f"m{extension}"))), expected)


def test_an_enclosed_cavity_changes_nothing(plain):
    assert_identical(extract_graph(cleared(heart_mask(), ((-5, 18, 22.5), 1.0))), plain)


def test_a_bump_is_pruned_and_a_twig_is_kept():
    bump, twig = tube([(-42, -19, -24), (-45, -19, -24)], 0.7), tube([(-37, -9, -36), (-43, -9, -40)], 0.7)
    assert len(grow_tree(extract_graph(draw(heart_tree(bump, twig))))) == len(HEART) + 2


def test_a_twig_that_leaves_at_the_ostium_does_not_move_it():
    conus = tube([RIGHT_OSTIUM, (-19, -16, 16), (-10, -26, 20)], 0.7)
    graph = extract_graph(draw(heart_tree(conus)))
    assert_ostia(graph, OSTIA)
    assert sum(segment.parent is None for segment in grow_tree(graph).segments) == 3


def test_an_artery_that_rises_from_its_ostium_starts_there_and_not_at_its_top():
    crook = tube([(-20, -4, -2), (-23, -12, 9), (-29, -20, 10), (-37, -24, -2), (-42, -23, -15)], 1.8)
    tree = Tree((*HEART.segments[:7], crook, *HEART.segments[8:]))
    assert_ostia(extract_graph(draw(tree)), [LEFT_OSTIUM, crook.points[0]])


def test_a_heart_without_a_left_main_has_three_ostia():
    lad = tube([(-8, 13, 23), (4, 10, 24), (17, 3, 20)], 1.7, 1.5)
    lcx = tube([(-9, 20, 21), (2, 25, 18), (12, 32, 13)], 1.5, 1.4)
    graph = extract_graph(draw(Tree((lad, lcx, *HEART.segments[2:4], *HEART.segments[5:]))))
    assert_ostia(graph, [lad.points[0], lcx.points[0], RIGHT_OSTIUM])
    assert graph.bridges == ()


def test_a_very_short_left_main_is_kept():
    tree = grow_tree(extract_graph(draw(Tree((tube([(-2, 18, 23), (0, 18, 23)], 2.3), *HEART.segments[1:])))))
    assert sum(segment.parent is None for segment in tree.segments) == 2


def test_a_conus_artery_may_have_its_own_ostium():
    conus = tube([(-17, -13, 10), (-15, -22, 15), (-6, -30, 18)], 0.8)
    assert_ostia(extract_graph(draw(heart_tree(conus))), [*OSTIA, conus.points[0]])


def test_a_left_dominant_heart_has_its_second_ostium_on_the_small_right_artery():
    far_lcx = tube([(6, 46, -21), (-4, 36, -31), (-10, 24, -42), (0, 10, -49)], 1.3, 0.8)
    small_rca = replace(HEART.segments[7], radii=np.linspace(1.1, 0.7, 4))
    assert_ostia(extract_graph(draw(Tree((*HEART.segments[:7], far_lcx, small_rca)))), OSTIA)


@pytest.mark.parametrize("flip", [(-1, 1, 1), (1, 1, -1), (-1, -1, 1)])
def test_a_wrong_header_does_not_move_the_ostia(flip):
    mask = heart_mask(0.7)
    mirrored = Mask(Grid(mask.grid.size, np.diag([*flip, 1]) @ mask.grid.index_to_lps), mask.voxels)
    assert_ostia(extract_graph(mirrored), np.array(OSTIA) * flip)


@pytest.mark.parametrize(("segments", "ostium"), [(range(7), LEFT_OSTIUM), (range(7, 12), RIGHT_OSTIUM)])
def test_one_tree_has_one_ostium_and_a_warning(segments, ostium):
    graph = extract_graph(draw(HEART.select(segments)))
    assert_ostia(graph, [ostium])
    assert graph.warnings == ("Only one coronary tree was found.",)


@pytest.mark.parametrize(
    "touch",
    [
        tube([(38, -1, 5), (24.5, -17, 3)], 0.6),  # D and LAD
        tube([(44, -5, -8), (28, -28, -11)], 0.7),  # the tip of D runs into the LAD
        tube([(10, -5, -51), (35, -29, -47)], 0.7),  # the two trees meet at the apex
        tube([LEFT_OSTIUM, RIGHT_OSTIUM], 0.7),
    ],
)
def test_vessels_that_touch_are_cut_apart_there(touch):
    graph = extract_graph(draw(heart_tree(touch)))
    assert_ostia(graph, OSTIA)
    assert_same_tree(graph, HEART)
    (cut,) = graph.cuts
    assert KDTree(resample(touch.points, touch.radii, 0.5)[0]).query(graph.points[list(cut)])[0].max() < 8


@pytest.mark.parametrize(
    "gap", [(25, -19.5, 1), (-42, -19.5, -23.5), (3, 21.5, 20), (17, 3, 20), (-2.5, 18, 22.7)]
)
def test_a_gap_is_bridged_and_marked(gap):
    graph = extract_graph(cleared(heart_mask(), (gap, 2.8)))
    assert_ostia(graph, OSTIA)
    assert_same_tree(graph, HEART)
    assert graph.bridges
    assert np.linalg.norm(graph.points[np.ravel(graph.bridges)] - gap, axis=1).max() < 9


@pytest.mark.parametrize(
    "stray", [tube([(60, -20, 10), (66, -40, -30)], 1.5), tube([(38, -26, 6), (44, -42, -20)], 1.2)]
)
def test_a_piece_that_lines_up_with_nothing_stays_apart(stray):
    graph = extract_graph(draw(heart_tree(stray)))
    assert_ostia(graph, OSTIA)
    (loose,) = [segment for segment in grow_tree(graph).segments if segment.standing != "attached"]
    assert loose.standing in ("loose", "stray")
    assert loose.length == pytest.approx(stray.length, abs=4)


@pytest.mark.parametrize("first_mm, last_mm", [(4, 12), (5, 20), (10, 18)])
def test_a_stenosis_near_the_ostium_does_not_move_it(first_mm, last_mm):
    segments = list(HEART.segments)
    points, radii = resample(segments[7].points, segments[7].radii, 0.5)
    along = arc_lengths(points)
    segments[7] = replace(
        segments[7], points=points, radii=np.where((along > first_mm) & (along < last_mm), 0.6, radii)
    )
    assert_ostia(extract_graph(draw(Tree(tuple(segments)))), OSTIA)


def test_much_that_is_loose_is_warned_of():
    strays = [tube([(80, y, 20), (80, y, -50)], 1.0) for y in (-40, 0, 40)]
    (warning,) = extract_graph(draw(heart_tree(*strays))).warnings
    assert "could not be joined" in warning


def test_the_aortic_root_is_removed_and_the_ostia_lie_on_its_wall():
    aorta = tube([(-24, 8, 12), (-30, 9, 45)], 16.0)
    graph = extract_graph(draw(heart_tree(aorta), 0.6))
    assert_ostia(graph, OSTIA, within=4)
    assert len(grow_tree(graph)) == len(HEART)
    assert graph.aorta_mm3 == pytest.approx(np.pi * 16**2 * (aorta.length + 4 / 3 * 16), rel=0.05)
    assert (graph.uncovered_mm3, graph.warnings) == (0, ())


def test_specks_get_no_centreline_and_their_volume_is_told():
    mask = heart_mask()
    values = to_array(mask) | (np.random.default_rng(0).random(mask.grid.size[::-1]) < 3e-4)
    graph = extract_graph(from_array(values, mask.grid))
    assert len(grow_tree(graph)) == len(HEART)
    assert graph.uncovered_mm3 == pytest.approx((values.sum() - len(mask.voxels)) * 0.5**3, rel=0.3)


@pytest.mark.parametrize("spacing", [0.25, 1.0, (0.35, 0.35, 1.0)])
def test_the_voxel_size_does_not_change_the_tree(spacing):
    assert_same_tree(extract_graph(heart_mask(spacing)), HEART)


@pytest.mark.parametrize("spacing", [0.2, 0.5])
def test_vessels_one_voxel_wide_give_the_same_tree(spacing):
    graph = extract_graph(draw(Tree(tuple(replace(s, radii=s.radii * 0) for s in HEART.segments)), spacing))
    assert_ostia(graph, OSTIA)
    assert_same_tree(graph, HEART)


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("width", [1, 2, 3, 4, 6])
def test_a_straight_tube_of_any_width_keeps_its_length(axis, width):
    values = np.zeros((130, 10, 10), bool)
    values[2:122, 2 : 2 + width, 2 : 2 + width] = True
    values = np.moveaxis(values, 0, axis)
    graph = extract_graph(from_array(values, Grid(values.shape[::-1], np.diag([0.5, 0.5, 0.5, 1]))))
    assert sum(segment.length for segment in grow_tree(graph).segments) == pytest.approx(60, abs=4.5)
    assert (graph.bridges, graph.uncovered_mm3) == ((), 0)


def test_a_ring_is_opened():
    angles = np.linspace(0, 2 * np.pi, 24)
    ring = tube(np.column_stack([10 * np.cos(angles), 10 * np.sin(angles), 2 * np.sin(angles)]), 1.2)
    graph = extract_graph(draw(Tree((ring,))))
    assert len(graph.cuts) == 1
    assert sum(segment.length for segment in grow_tree(graph).segments) == pytest.approx(ring.length, abs=5)


@settings(max_examples=30)
@given(st.integers(0, 2**32), st.integers(1, 12))
def test_any_tangle_of_tubes_gives_a_forest_with_at_most_one_ostium_a_piece(seed, count):
    rng = np.random.default_rng(seed)
    tubes = [tube(np.cumsum(rng.normal(0, 7, (4, 3)), axis=0), rng.uniform(0.2, 2.5)) for _ in range(count)]
    graph = extract_graph(draw(Tree(tuple(tubes)), 0.8))
    forest = nx.MultiGraph([*graph.links, *graph.bridges])
    assert nx.is_forest(forest) and len(forest) == len(graph.points)
    assert graph.ostia and all(
        len(piece & set(graph.ostia)) <= 1 for piece in nx.connected_components(forest)
    )
    assert not any(forest.has_edge(*cut) for cut in graph.cuts)
    assert np.isfinite(graph.points).all() and all(s.length > 0 for s in grow_tree(graph).segments)
