"""The geometry inputs: what each point and each segment knows of the tree around it.

Every feature is scaled to lie within a few units of zero, and none depends on where the heart is.
"""

import numpy as np

from TopoLabLib.network.courses import Courses
from TopoLabLib.polyline import unit

POINT_FEATURES = 12
SEGMENT_FEATURES = 88

# Base to apex, and two directions across it, in a typical heart.
HEART_AXES = np.array([[0.61, -0.63, -0.48], [0.72, 0.70, 0.0], [0.33, -0.35, 0.88]])
_PATH_OFFSETS_MM = np.array([-10.0, 0.0, 4.0, 12.0, 30.0, 1e4])


def point_geometry(courses: Courses, along_mm: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """(segments, points, POINT_FEATURES) for the samples taken at `along_mm`."""
    segments = np.arange(len(samples))[:, None]
    positions, radii = samples[..., :3], samples[..., 3:]
    tangents = unit(courses.at(segments, along_mm + 2)[..., :3] - courses.at(segments, along_mm - 2)[..., :3])
    starts = courses.at(segments, np.zeros(1))[..., :3]
    depths = (courses.start_depths[:, None] + along_mm)[..., None]
    return np.concatenate(
        [
            2 * _log_radius(radii),
            tangents,
            depths / 50 - 1,
            np.log1p(depths) - 3.5,
            (positions - starts[courses.roots]) / 40,
            _squash(positions - starts),
        ],
        axis=-1,
    )


def segment_geometry(courses: Courses, samples: np.ndarray) -> np.ndarray:
    """(segments, SEGMENT_FEATURES): its subtree, its largest sibling's, and its place in the heart."""
    positions, lengths, below = samples[..., :3], np.maximum(courses.lengths, 1e-3), courses.below
    path = courses.on_longest_path(_PATH_OFFSETS_MM)
    starts, tips = path[:, 1, :3], path[:, -1, :3]
    onward = unit(path[:, 2:5, :3] - starts[:, None])
    incoming = unit(starts - path[:, 0, :3])

    sizes = below @ lengths
    reaches = np.maximum(courses.end_depths[courses.tips] - courses.start_depths, 1e-3)
    moments = positions.mean(axis=1) * lengths[:, None]
    centroids = below @ moments / sizes[:, None]
    heart_centre = moments.sum(axis=0) / lengths.sum()
    calibres = _log_radius(path[:, 2:4, 3].mean(axis=1))

    axes = np.vstack([HEART_AXES, -HEART_AXES]).T
    extremes = np.where(below[:, :, None], (positions @ axes).max(axis=1), -np.inf).max(axis=1)

    subtree = np.column_stack(
        [
            np.log1p(sizes) - 3.5,
            np.log1p(reaches) - 3.5,
            2 * calibres,
            onward[:, 1],
            _squash(tips - starts),
            _squash(centroids - starts),
            _squash(extremes - starts @ axes, per_axis=True),
        ]
    )
    siblings = np.linalg.norm(starts[:, None] - starts, axis=2) < 1e-3
    siblings = (siblings | (courses.parents[:, None] >= 0)) & (courses.parents[:, None] == courses.parents)
    np.fill_diagonal(siblings, False)
    rivals = (siblings * sizes).argmax(axis=1)
    has_rival = siblings.any(axis=1, keepdims=True)

    # The fork that parts the two largest subtrees is most often the end of the left main.
    fork_weights = np.minimum(sizes, sizes[rivals]) * has_rival[:, 0] * np.exp(-courses.start_depths / 25)
    main_forks = np.where(below[courses.roots], fork_weights, -1).argmax(axis=1)
    past_main_fork = courses.start_depths - courses.start_depths[main_forks]
    is_root = courses.parents < 0
    return np.column_stack(
        [
            subtree,
            subtree[rivals] * has_rival,
            has_rival,
            4 * sizes / (sizes + siblings @ sizes) - 2,
            4 * reaches / (reaches + siblings @ reaches) - 2,
            np.log1p(lengths) - 2.5,
            np.where(is_root, 0, np.log1p(lengths[courses.parents]) - 2.5),
            2 * is_root,
            below.sum(axis=1) == 1,
            np.log1p(courses.start_depths) - 3,
            np.tanh(past_main_fork[:, None] / [4, 20]),
            np.tanh((past_main_fork + lengths)[:, None] / [4, 20]),
            2 * (calibres - np.average(_log_radius(samples[..., 3]).mean(axis=1), weights=lengths)),
            incoming,
            onward[:, 0],
            onward[:, 2],
            np.einsum("sd,sod->so", incoming, onward),
            (starts - heart_centre) / 30,
            (tips - heart_centre) / 30,
            (starts[courses.roots] - heart_centre) / 30,
            (tips - starts[courses.roots]) / 40,
            (starts - starts[main_forks]) / 30,
            (extremes.max(axis=0) - extremes) / 40 - 1,
            (tips - tips[courses.roots]) / 40,
            np.einsum("sd,sod->so", unit(starts - heart_centre), onward),
        ]
    )


def _log_radius(radii: np.ndarray) -> np.ndarray:
    return np.log(np.clip(radii, 0.3, 4.0))


def _squash(offsets_mm: np.ndarray, per_axis: bool = False) -> np.ndarray:
    """Offsets on a square-root scale, so that a twig's direction shows as well as a trunk's."""
    sizes = np.abs(offsets_mm) if per_axis else np.linalg.norm(offsets_mm, axis=-1, keepdims=True)
    return offsets_mm / np.sqrt(sizes + 1) / 4
