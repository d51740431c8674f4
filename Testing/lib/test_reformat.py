"""On a phantom CT with an oblique, left-handed grid: a tube along a helix, and a bright bead beside it."""

import numpy as np
import pytest
from scipy.ndimage import center_of_mass
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from TopoLabLib.outputs.reformat import PIXEL_MM, Course, sample
from TopoLabLib.volume import Grid, Image

RADIUS, PITCH, LENGTH = 14.0, 7.0, 100.0  # the pitch is per radian
SPEED = np.hypot(RADIUS, PITCH)
HALF_WIDTH, LUMEN, BEAD = 10.0, 300, 1000
BEADS = [(20.0, 6.0, 0.0), (45.0, 5.0, 70.0), (85.0, 7.0, 200.0)]  # mm along, mm from the axis, degrees


def helix(along):
    turn = np.asarray(along) / SPEED
    return np.stack([RADIUS * np.cos(turn), RADIUS * np.sin(turn), PITCH * turn], axis=-1)


def direction(along, degrees):
    """By the formula for a helix: its Frenet frame, turned back by its torsion. 0 starts towards the head."""
    turn = along / SPEED
    normal = np.array([-np.cos(turn), -np.sin(turn), 0])
    binormal = np.array([PITCH * np.sin(turn), -PITCH * np.cos(turn), RADIUS]) / SPEED
    angle = np.radians(90 + degrees) - along * PITCH / SPEED**2
    return np.cos(angle) * normal + np.sin(angle) * binormal


@pytest.fixture(scope="module")
def ct():
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_euler("xyz", (25, -15, 40), degrees=True).as_matrix() * (0.6, -0.6, 0.8)
    matrix[:3, 3] = (0, 0, 22) - matrix[:3, :3] @ (55, 55, 45)
    grid = Grid((110, 110, 90), matrix)
    points = grid.to_lps(np.moveaxis(np.indices(grid.size[::-1])[::-1], 0, -1))
    away = KDTree(helix(np.arange(0, LENGTH, 0.2))).query(points, distance_upper_bound=2)[0]
    values = LUMEN * (away <= 1.5).astype(float)
    for along, distance, degrees in BEADS:
        centre = helix(along) + distance * direction(along, degrees)
        values += BEAD * np.exp(-np.sum((points - centre) ** 2, axis=-1) / 1.5)
    return Image(grid, values.astype(np.int16))


@pytest.fixture(scope="module")
def course():
    along = np.linspace(0, LENGTH, 220)
    return Course.through(helix(along) + np.random.default_rng(0).normal(0, 0.02, (len(along), 3)))


def bead_in(pixels):
    """Millimetres up from the middle row, and right from the first column."""
    row, column = center_of_mass(np.maximum(pixels - 1.5 * LUMEN, 0))
    return row * PIXEL_MM - HALF_WIDTH, column * PIXEL_MM


@pytest.mark.parametrize(("along", "distance", "degrees"), BEADS)
def test_a_bead_appears_at_its_true_distance_and_angle(ct, course, along, distance, degrees):
    lengthwise = sample(ct, course.lengthwise(degrees, HALF_WIDTH), -1000)
    assert bead_in(lengthwise) == pytest.approx((distance, along), abs=0.4)
    assert bead_in(sample(ct, course.lengthwise(degrees + 180, HALF_WIDTH), 0))[0] == pytest.approx(
        -distance, abs=0.4
    )
    up, right = bead_in(sample(ct, course.across(along, 0, HALF_WIDTH), -1000))
    assert np.hypot(up, right - HALF_WIDTH) == pytest.approx(distance, abs=0.2)
    assert (np.degrees(np.arctan2(right - HALF_WIDTH, up)) - degrees + 180) % 360 == pytest.approx(180, abs=3)


def test_the_tube_is_straight_and_of_its_true_width(ct, course):
    widths = (sample(ct, course.lengthwise(130, 3.0), -1000) > LUMEN / 2)[:, 10:-10]
    assert widths[len(widths) // 2].all()
    assert widths.sum(axis=0).mean() * PIXEL_MM == pytest.approx(3.0, abs=0.15)


def test_the_image_does_not_twist_where_a_vessel_bends_the_other_way_or_runs_towards_the_head():
    z = np.linspace(0, 80, 200)
    course = Course.through(np.column_stack([np.zeros(200), 15 * np.sin(z / 9), z]))
    assert np.abs(course.axes(0)[1] - course.axes(0)[1][0]).max() < 1e-6


def test_a_vessel_shorter_than_a_pixel_or_outside_the_ct_still_has_an_image(ct):
    course = Course.through(np.array([[500.0, 0, 0], [500.1, 0, 0]]))
    assert (sample(ct, course.lengthwise(0, 2.0), -1000) == -1000).all()
