"""The heart's surface and its grooves.

A place on the surface is (angle, level): the angle in degrees about the long axis, 0 at the top and rising
towards the patient's left, and the level from 0 in the atrioventricular groove to 1 at the apex. In space,
positions are (towards the apex, leftwards, upwards) millimetres in the heart's own frame.

The landmarks are rounded from the mean coronary courses over 781 scans of ImageCAS-X (Bransby and Paulsen,
doi:10.5281/zenodo.21887809, CC BY 4.0), as averaged in github.com/Gagaismo/human-atlas.
"""

import numpy as np

APEX = np.array([66.0, 5.0, -22.0])
LEFT_OSTIUM_DIRECTION = np.array([-0.6, -0.72, -0.35])  # from the left main's fork
MERIDIAN_MM = 115.0

LEFT_FORK, INFERIOR_WALL, CRUX = 10.0, 112.0, 177.0
PDA_ORIGIN, ACUTE_MARGIN, RIGHT_OSTIUM = 197.0, 245.0, 307.0
LAD_LEVELS, LAD_ANGLES = (0, 0.16, 0.33, 0.5, 0.73, 1), (10, 13, 4, -8, -15, -10)

# Points round the atrioventricular groove, each with how far the wall below bulges beyond it.
_GROOVE = np.array(
    [
        [-23, 11, 13, 0.36],
        [-20, 24, 8, 0.34],
        [-19, 38, -2, 0.30],
        [-18, 43, -18, 0.26],
        [-15, 36, -36, 0.18],
        [-11, 21, -48, 0.05],
        [-8, 4, -53, -0.05],
        [-5, -12, -55, -0.05],
        [-5, -32, -52, 0.00],
        [-7, -46, -41, 0.02],
        [-11, -48, -23, 0.05],
        [-14, -39, -7, 0.12],
        [-12, -23, -1, 0.42],
        [-14, -8, 12, 0.38],
    ]
)
_ACROSS = _GROOVE[:, 1:3] - APEX[1:]
_GROOVE_ANGLES = np.degrees(np.arctan2(*_ACROSS.T)) % 360
_PROFILE = np.column_stack([_GROOVE[:, 0], np.linalg.norm(_ACROSS, axis=1), _GROOVE[:, 3]])


class Surface:
    """One heart's own surface: half an ellipsoid with a shoulder, over a groove of its own shape."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._angles = np.arange(0, 721, 5)
        mean = [np.interp(self._angles, _GROOVE_ANGLES, column, period=360) for column in _PROFILE.T]
        harmonics = np.radians(self._angles)[:, None] * np.arange(4)
        self._base, self._radius, self._bulge = (
            column + np.cos(harmonics + rng.uniform(0, 2 * np.pi, 4)) @ rng.normal(0, spread, 4)
            for column, spread in zip(mean, (2.0, 1.8, 0.04))
        )
        self._apex = APEX[0] + rng.normal(4, 6)

    def locate(self, places: np.ndarray) -> np.ndarray:
        """(n, 2) places as (n, 3) positions. A level beyond 1 goes on round the apex."""
        angles, levels = places.T
        facing = angles % 360 + 180 * (levels > 1)
        base, radius, bulge = (
            np.interp(facing, self._angles, c) for c in (self._base, self._radius, self._bulge)
        )
        shoulder = 1 + bulge * (1 - np.exp(-np.maximum(levels, -0.02) / 0.12))
        across = radius * np.cos(levels * np.pi / 2) * shoulder
        return np.column_stack(
            [
                base + (self._apex - base) * np.sin(levels * np.pi / 2),
                APEX[1] + across * np.sin(np.radians(angles)),
                APEX[2] + across * np.cos(np.radians(angles)),
            ]
        )


def walk(start: np.ndarray, headings: np.ndarray) -> np.ndarray:
    """Places a millimetre apart. A heading is in degrees from the apex towards rising angles."""
    radians = np.radians(headings)
    levels = start[1] + np.cumsum(np.cos(radians)) / MERIDIAN_MM
    girths = np.maximum(44 * np.cos(levels * np.pi / 2), 12)
    angles = start[0] + np.degrees(np.cumsum(np.sin(radians) / girths))
    return np.vstack([start, np.column_stack([angles, levels])])
