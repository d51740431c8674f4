import numpy as np
import pytest
from scipy.spatial.distance import cdist

from TopoLabLib.tracing.balls import draw_balls, voxels_of
from TopoLabLib.volume import Grid


@pytest.mark.parametrize("seed", range(5))
def test_balls_hold_the_voxels_within_their_radii_on_a_sheared_grid_that_cuts_them_off(seed):
    rng, matrix = np.random.default_rng(seed), np.diag([0.4, 0.5, 0.9, 1])
    matrix[:3] += rng.normal(0, 0.1, (3, 4))
    grid = Grid((30, 25, 20), matrix)
    centres, radii = rng.uniform(-3, 30, (40, 3)), rng.uniform(0, 2.5, 40)
    voxels = voxels_of(np.arange(30 * 25 * 20), grid)
    within = (cdist(grid.to_lps(voxels), grid.to_lps(centres)) <= radii).any(axis=1)
    nearest = (cdist(voxels, np.rint(centres)) == 0).any(axis=1)
    assert draw_balls(centres, radii, grid).tolist() == np.flatnonzero(within | nearest).tolist()
