"""Shaded tubes, drawn as a string of balls through a depth buffer."""

from dataclasses import dataclass

import numpy as np

from TopoLabLib.core.polyline import unit

LIGHT = unit(np.array([-0.4, -0.55, 0.75]))  # x right, y down, z towards the viewer
HIGHLIGHT = unit(LIGHT + np.array([0, 0, 1]))
_LAMPS = np.array([LIGHT, HIGHLIGHT], np.float32)
FOG = 0.38  # how far the back of the heart fades into the background
DEPTH_STEPS = 64  # to a pixel


@dataclass(frozen=True, eq=False)
class Balls:
    """In pixels."""

    centres: np.ndarray  # (n, 3)
    tangents: np.ndarray  # (n, 3)
    radii: np.ndarray  # (n,)
    colors: np.ndarray  # (n, 3), 0 to 255


def draw_tubes(canvas: np.ndarray, balls: Balls) -> np.ndarray:
    """Paint on an (height, width, 3) image, and return the ball that each pixel shows, or -1."""
    height, width = canvas.shape[:2]
    pixels, ball = _front_balls(balls, height, width)
    rows, columns = np.divmod(pixels, width)
    framed = np.full((height + 2, width + 2), -1, np.int32)
    framed[rows + 1, columns + 1] = ball

    # From here on a vector is a column, since numpy is slow along a short last axis.
    all_centres = balls.centres.T.astype(np.float32)
    centres, tangents, radii, colors = (
        np.take(values.T.astype(np.float32), ball, axis=-1)
        for values in (balls.centres, balls.tangents, balls.radii, balls.colors)
    )
    offsets = np.array([columns, rows], np.float32) - centres[:2]
    distances = _lengths(offsets)
    colors = _shaded(colors, offsets, distances, radii, tangents)
    farness = (all_centres[2].max() - centres[2]) / max(np.ptp(all_centres[2]), 1.0)
    # The soft rim blends with the background also over another vessel, which shows which is in front.
    coverage = np.clip(radii - distances + 0.5, 0, 1)
    rim = np.flatnonzero(coverage < 1)
    right, down = np.rint(1.4 * offsets[:, rim] / distances[rim].clip(1e-9)).astype(int)
    beside = framed[rows[rim] + down + 1, columns[rim] + right + 1]
    same_tube = _lengths(all_centres[:, beside] - centres[:, rim]) < 3 * radii[rim] + 3
    coverage[rim[same_tube & (beside >= 0)]] = 1
    opacity = coverage * (1 - FOG * farness**1.5)
    for channel, color in zip(canvas.reshape(-1, 3).T, colors):
        channel[pixels] = opacity * color + (1 - opacity) * channel[pixels]
    return framed[1:-1, 1:-1]


def _shaded(
    colors: np.ndarray, offsets: np.ndarray, distances: np.ndarray, radii: np.ndarray, tangents: np.ndarray
) -> np.ndarray:
    normals = np.vstack([offsets, np.sqrt(np.maximum(radii**2 - distances**2, 0))])
    # Without the part along the vessel, the balls shade as one smooth tube.
    normals -= tangents * (normals * tangents).sum(axis=0)
    normals[2] += 0.15 * radii
    facing_light, facing_highlight = np.maximum(_LAMPS @ normals / _lengths(normals).clip(1e-9), 0)
    return np.minimum(colors * (0.52 + 0.7 * facing_light) + 110 * facing_highlight**18, 255)


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt((vectors**2).sum(axis=0))


def _front_balls(balls: Balls, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The covered pixels, and the ball in each. Depth and ball share one integer, so a maximum does it."""
    count = len(balls.radii)
    buffer = np.zeros(height * width, dtype=np.int64)
    reaches = np.ceil(balls.radii).astype(int)
    depths = (balls.centres[:, 2] - balls.centres[:, 2].min() + 8).astype("f4")
    for reach in np.unique(reaches):
        members = np.flatnonzero(reaches == reach)
        steps = np.arange(-reach, reach + 1)[:, None]
        x, y = balls.centres[members, :2].T
        columns = np.clip(np.rint(x).astype(int) + steps, 0, width - 1)
        rows = np.clip(np.rint(y).astype(int) + steps, 0, height - 1)
        room = ((balls.radii[members] + 0.5) ** 2 - (rows - y) ** 2).astype("f4")[:, None]
        room = room - ((columns - x) ** 2).astype("f4")
        surface = ((depths[members] + np.sqrt(np.maximum(room, 0))) * DEPTH_STEPS).astype(np.int64)
        keys = (surface * count + members) * (room > 0)
        np.maximum.at(buffer, (rows[:, None] * width + columns).ravel(), keys.ravel())
    covered = np.flatnonzero(buffer > 0)
    return covered, buffer[covered] % count
