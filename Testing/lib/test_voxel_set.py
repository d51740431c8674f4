"""The sparse operations agree with their dense counterparts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

from support.phantoms import draw, from_array, heart_mask, to_array, tube
from TopoLabLib.centerline.thinning import thin
from TopoLabLib.centerline.voxels import VoxelSet
from TopoLabLib.core.tree import Tree
from TopoLabLib.volume import Grid
from training.rasterize import rasterize


@st.composite
def voxel_sets(draw):
    values = np.random.default_rng(draw(st.integers(0, 2**32))).random((7, 8, 9)) < draw(st.floats(0.05, 0.9))
    return VoxelSet.from_mask(from_array(values, Grid((9, 8, 7), np.diag([0.4, 0.5, 0.7, 1]))))


def dense(voxels):
    values = np.zeros(voxels.shape, bool)
    values.flat[voxels.keys] = True
    return values


@given(voxel_sets())
def test_pieces_are_the_connected_components(voxels):
    expected, count = ndimage.label(dense(voxels), np.ones((3, 3, 3)))
    pieces = voxels.pieces
    assert len(set(zip(pieces, expected.flat[voxels.keys]))) == len(set(pieces)) == count


@given(voxel_sets())
def test_filling_closes_exactly_the_enclosed_cavities(voxels):
    np.testing.assert_array_equal(dense(voxels.filled()), ndimage.binary_fill_holes(dense(voxels)))


@given(voxel_sets())
def test_the_distance_to_the_wall_is_the_distance_transform(voxels):
    expected = ndimage.distance_transform_edt(dense(voxels), voxels.spacing).flat[voxels.keys]
    np.testing.assert_allclose(voxels.wall.query(voxels.points)[0], expected)


@given(st.tuples(*[st.floats(0.3, 5)] * 3))
def test_coarse_voxels_are_split_and_keep_their_volume_and_place(spacing):
    values = np.random.default_rng(0).random((3, 4, 5)) < 0.5
    mask = from_array(values, Grid((5, 4, 3), np.diag([*spacing, 1])[[1, 0, 2, 3]]))
    voxels = VoxelSet.from_mask(mask)
    assert voxels.spacing.max() < 0.86
    assert voxels.volume_mm3 == pytest.approx(values.sum() * np.prod(spacing), rel=1e-3)
    centre = mask.grid.to_lps(mask.voxels).mean(axis=0)
    np.testing.assert_allclose(voxels.points.mean(axis=0) + voxels.origin, centre, atol=0.01)


def test_thinning_in_tiles_gives_the_skeleton_of_the_whole():
    voxels = VoxelSet.from_mask(heart_mask(0.7))
    whole = skeletonize(dense(voxels)).flat[voxels.keys]
    assert (thin(voxels) != whole).sum() < 0.01 * whole.sum()


def test_a_drawn_tube_holds_the_voxels_within_its_radius():
    tree = Tree((tube([(0, 0, 0), (7, 4, 3)], 2.0),))
    mask = draw(tree, (0.4, 0.5, 0.7))
    everywhere = mask.grid.to_lps(np.moveaxis(np.indices(mask.grid.size[::-1])[::-1], 0, -1))
    distances = KDTree(np.linspace((0, 0, 0), (7, 4, 3), 200)).query(everywhere)[0]
    assert to_array(mask)[distances < 1.98].all() and not to_array(mask)[distances > 2.01].any()


def test_a_tube_is_cut_off_at_the_edge_of_the_grid():
    mask = rasterize(Tree((tube([(-9, 2, 2), (9, 2, 2)], 0.1),)), Grid((4, 5, 5), np.eye(4)))
    assert mask.voxels.tolist() == [[i, 2, 2] for i in range(4)]
