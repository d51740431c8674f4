"""A vessel that the mask lacks, from the reader's clicks: its path, and the voxels of its lumen."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_dilation

from TopoLabLib.core.errors import InputError, NoLumen
from TopoLabLib.core.rounding import as_point, format_point
from TopoLabLib.tracing.balls import draw_balls, grid_for, voxels_of
from TopoLabLib.tracing.lumen import STEP_MM, radii_along
from TopoLabLib.tracing.paths import Search
from TopoLabLib.volume import Grid, Image, Mask

FURTHEST_MM = 120.0  # of a click from the one before; beyond that the search would be too coarse
START_MM = 25.0  # the path may start this much further from the click than the vessel's nearest point
SHORTEST_MM = 1.0
OVERLAP_MM = 1.5  # of the new lumen with the old


@dataclass(frozen=True, eq=False)
class TracedVessel:
    path: np.ndarray  # (n, 3), from a centreline of the mask to the last click
    middle: np.ndarray  # of the part of it that is new
    lumen: np.ndarray  # (m, 3) the centres of the voxels that the mask lacks; they may lie beyond its grid


def trace_vessel(ct: Image, mask: Mask, centreline: np.ndarray, clicks: np.ndarray) -> TracedVessel:
    """From wherever suits on a centreline, through the clicks in any order."""
    search, legs = Search.of(ct, mask), list[np.ndarray]()
    waiting, sources = list(clicks), centreline
    while waiting:
        distances = np.linalg.norm(sources[:, None] - waiting, axis=2)
        nearest = int(distances.min(axis=0).argmin())
        click = waiting.pop(nearest)
        if not ct.grid.contains(click):
            raise NoLumen(f"{format_point(as_point(click))} lies outside the CT")
        if distances.min() > FURTHEST_MM:
            raise InputError(
                f"the point is over {FURTHEST_MM:g} mm from the vessel; give one on the way first"
            )
        legs.append(search.path(sources[distances[:, nearest] <= distances.min() + START_MM], click))
        sources = legs[-1][-1:]
    path = np.vstack([legs[0], *(leg[1:] for leg in legs[1:])])
    is_new = search.is_new(path)
    if is_new.sum() * STEP_MM < SHORTEST_MM:
        raise InputError("the mask has this lumen already")
    drawn = binary_dilation(is_new, iterations=round(OVERLAP_MM / STEP_MM))
    tube = _tube(mask.grid, path[drawn], radii_along(ct, path)[drawn])
    lacking = ct.grid.contains(tube) & (search.known.query(tube)[0] > mask.grid.spacing.min() / 2)
    return TracedVessel(path, path[is_new][is_new.sum() // 2], tube[lacking])


def _tube(grid: Grid, points: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """The centres of its voxels. It is always wide enough to hang together."""
    radii = np.maximum(radii, np.linalg.norm(grid.spacing) / 2 + STEP_MM / 2)
    around = grid_for(points, grid.index_to_lps, 2 * radii.max())
    return around.to_lps(voxels_of(draw_balls(around.to_index(points), radii, around), around))
