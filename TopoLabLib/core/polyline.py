"""Measures and resamples (n, 3) polylines."""

import numpy as np


def arc_lengths(points: np.ndarray) -> np.ndarray:
    """The distance along the line from its first point to each point."""
    return np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])


def interpolate(values: np.ndarray, arc: np.ndarray, at: np.ndarray) -> np.ndarray:
    """(n, d) values, known at the arc lengths `arc`, at the arc lengths `at`."""
    return np.column_stack([np.interp(at, arc, column) for column in values.T])


def resample(points: np.ndarray, radii: np.ndarray, step_mm: float) -> tuple[np.ndarray, np.ndarray]:
    """Points and radii at even steps of at most `step_mm`, with both ends kept."""
    arc = arc_lengths(points)
    at = np.linspace(0, arc[-1], max(2, int(np.ceil(arc[-1] / step_mm)) + 1))
    return interpolate(points, arc, at), np.interp(at, arc, radii)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Vectors along the last axis scaled to length 1. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
