"""Shaded tubes, drawn as a string of balls through a depth buffer."""

from dataclasses import dataclass

import numpy as np

from TopoLabLib.core.polyline import unit

LIGHT = unit(np.array([-0.4, -0.55, 0.75]))  # x right, y down, z towards the viewer
HIGHLIGHT = unit(LIGHT + np.array([0, 0, 1]))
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
    front = _front_balls(balls, *canvas.shape[:2])
    rows, columns = np.nonzero(front >= 0)
    ball = front[rows, columns]
    centres, radii, tangents = balls.centres[ball], balls.radii[ball], balls.tangents[ball]
    offsets = np.column_stack([columns, rows]) - centres[:, :2]
    distances = np.linalg.norm(offsets, axis=1)
    normals = np.column_stack([offsets, np.sqrt(np.maximum(radii**2 - distances**2, 0))])
    # Without the part along the vessel, the balls shade as one smooth tube.
    normals -= tangents * (normals * tangents).sum(axis=1, keepdims=True)
    normals = unit(normals + np.outer(radii, (0, 0, 0.15)))

    lit = 0.52 + 0.7 * np.maximum(normals @ LIGHT, 0)
    shine = 110 * np.maximum(normals @ HIGHLIGHT, 0) ** 18
    colors = np.minimum(balls.colors[ball] * lit[:, None] + shine[:, None], 255)
    depths = balls.centres[:, 2]
    farness = (depths.max() - centres[:, 2]) / max(np.ptp(depths), 1.0)
    # The soft rim blends with the background also over another vessel, which shows which is in front.
    coverage = np.clip(radii - distances + 0.5, 0, 1)
    rim = np.flatnonzero(coverage < 1)
    outward = np.rint(1.4 * unit(offsets[rim])).astype(int)
    beside = np.pad(front, 1, constant_values=-1)[
        rows[rim] + outward[:, 1] + 1, columns[rim] + outward[:, 0] + 1
    ]
    same_tube = np.linalg.norm(balls.centres[beside] - centres[rim], axis=1) < 3 * radii[rim] + 3
    coverage[rim[same_tube & (beside >= 0)]] = 1
    opacity = (coverage * (1 - FOG * farness**1.5))[:, None]
    canvas[rows, columns] = opacity * colors + (1 - opacity) * canvas[rows, columns]
    return front


def _front_balls(balls: Balls, height: int, width: int) -> np.ndarray:
    """For each pixel the ball that is seen, or -1. Depth and ball share one integer, so a maximum does it."""
    count = len(balls.radii)
    buffer = np.full(height * width, -1, dtype=np.int64)
    reaches = np.ceil(balls.radii + 1).astype(int)
    depths = balls.centres[:, 2] - balls.centres[:, 2].min() + 8
    for reach in np.unique(reaches):
        members = np.flatnonzero(reaches == reach)
        steps = np.arange(-reach, reach + 1)
        x, y = balls.centres[members, 0, None], balls.centres[members, 1, None]
        columns = np.clip(np.rint(x).astype(int) + steps, 0, width - 1)
        rows = np.clip(np.rint(y).astype(int) + steps, 0, height - 1)
        squared = ((rows - y) ** 2).astype("f4")[:, :, None] + ((columns - x) ** 2).astype("f4")[:, None, :]
        radii = balls.radii[members].astype("f4")[:, None, None] + np.float32(0.5)
        room = radii**2 - squared
        inside = np.flatnonzero(room > 0)
        member = members[inside // len(steps) ** 2]
        surface = ((depths[member] + np.sqrt(room.ravel()[inside])) * DEPTH_STEPS).astype(np.int64)
        pixels = (rows[:, :, None] * width + columns[:, None, :]).ravel()[inside]
        np.maximum.at(buffer, pixels, surface * count + member)
    front = np.full(height * width, -1)
    covered = np.flatnonzero(buffer >= 0)
    front[covered] = buffer[covered] % count
    return front.reshape(height, width)
