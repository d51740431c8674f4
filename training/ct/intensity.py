"""Another scanner, dose and contrast bolus. Values are in units of the window, 1,000 HU by default."""

from functools import cache

import numpy as np

MOST_GAIN, MOST_SHIFT, MOST_NOISE = 0.2, 0.04, 0.03
SOFT_TISSUE = 0.2  # stays as it is when the contrast changes


def vary_intensity(volume: np.ndarray, rng: np.random.Generator) -> None:
    """In place."""
    gain = 1 + rng.uniform(-MOST_GAIN, MOST_GAIN)
    shift = SOFT_TISSUE * (1 - gain) + rng.uniform(-MOST_SHIFT, MOST_SHIFT)
    size = volume[0].size
    noise = _normal_values(4 * size) * np.float32(rng.uniform(0, MOST_NOISE)) + np.float32(shift)
    # Drawing every voxel's noise would take longer than all the rest of a sample.
    for plane, start in zip(volume, rng.integers(3 * size, size=len(volume))):
        plane *= gain
        plane += noise[start : start + size].reshape(plane.shape)


@cache
def _normal_values(count: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(count, np.float32)
