"""The geometry inputs: what each point and each segment knows of the tree around it.

Every feature is scaled to lie within a few units of zero, and none depends on where the heart is.
"""

import numpy as np
from scipy.spatial.distance import cdist

from TopoLabLib.core.polyline import unit
from TopoLabLib.network.courses import Courses

POINT_FEATURES = 12
SEGMENT_FEATURES = 122

# Base to apex, and two directions across it, in a typical heart.
HEART_AXES = np.array([[0.61, -0.63, -0.48], [0.72, 0.70, 0.0], [0.33, -0.35, 0.88]])
_DIRECTIONS = np.vstack([HEART_AXES, -HEART_AXES]).T
_CORNERS = np.argwhere(np.ones((5, 5, 5))) - 2
_HULL_NORMALS = unit(_CORNERS[np.abs(_CORNERS).max(axis=1) == 2])
_SAME_SIDE_MM = 8.0  # between two ostia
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
    """(segments, SEGMENT_FEATURES)."""
    measures = _Measures(courses, samples)
    groups = (measures.course, measures.fork, measures.place, measures.surface, measures.neighbours)
    return np.column_stack([column for group in groups for column in group()])


class _Measures:
    """Each method gives one group of columns. A subtree is a segment with all that hangs from it."""

    def __init__(self, courses: Courses, samples: np.ndarray) -> None:
        self.courses, self.samples = courses, samples
        self.lengths, self.is_root = np.maximum(courses.lengths, 1e-3), courses.parents < 0
        self.is_leaf = courses.below.sum(axis=1) == 1
        self.path = courses.on_longest_path(_PATH_OFFSETS_MM)
        self.starts, self.tips = self.path[:, 1, :3], self.path[:, -1, :3]
        self.ostia = self.starts[courses.roots]
        self.onward = unit(self.path[:, 2:5, :3] - self.starts[:, None])
        self.calibres = _log_radius(self.path[:, 2:4, 3].mean(axis=1))
        self.sizes = courses.below @ self.lengths
        self.moments = samples[..., :3].mean(axis=1) * self.lengths[:, None]
        self._own_extremes = (samples[..., :3] @ _DIRECTIONS).max(axis=1)
        self.extremes = self._extremes_of(courses.below)

    def _extremes_of(self, members: np.ndarray) -> np.ndarray:
        """How far each row's set of segments reaches in each of the heart's six directions."""
        return np.where(members[:, :, None], self._own_extremes, -np.inf).max(axis=1)

    def course(self) -> list[np.ndarray]:
        """The segment itself, and how its path comes in and goes on."""
        incoming = unit(self.starts - self.path[:, 0, :3])
        usual_calibre = np.average(_log_radius(self.samples[..., 3]).mean(axis=1), weights=self.lengths)
        return [
            np.log1p(self.lengths) - 2.5,
            np.where(self.is_root, 0, np.log1p(self.lengths[self.courses.parents]) - 2.5),
            2 * self.is_root,
            self.is_leaf,
            np.log1p(self.courses.start_depths) - 3,
            2 * (self.calibres - usual_calibre),
            incoming,
            self.onward[:, 0],
            self.onward[:, 2],
            np.einsum("sd,sod->so", incoming, self.onward),
        ]

    def fork(self) -> list[np.ndarray]:
        """Its subtree beside its largest sibling's, and how far their fork is from the main one."""
        courses, starts, sizes = self.courses, self.starts, self.sizes
        reaches = np.maximum(courses.end_depths[courses.tips] - courses.start_depths, 1e-3)
        subtree = np.column_stack(
            [
                np.log1p(sizes) - 3.5,
                np.log1p(reaches) - 3.5,
                2 * self.calibres,
                self.onward[:, 1],
                _squash(self.tips - starts),
                _squash(courses.below @ self.moments / sizes[:, None] - starts),
                _squash(self.extremes - starts @ _DIRECTIONS, per_axis=True),
            ]
        )
        same_start = (cdist(starts, starts) < 1e-3) | ~self.is_root
        siblings = same_start & (courses.parents[:, None] == courses.parents)
        np.fill_diagonal(siblings, False)
        rivals, has_rival = (siblings * sizes).argmax(axis=1), siblings.any(axis=1, keepdims=True)

        # The fork that parts the two largest subtrees is most often the end of the left main.
        fork_weights = np.minimum(sizes, sizes[rivals]) * has_rival[:, 0] * np.exp(-courses.start_depths / 25)
        main_forks = np.where(courses.below[courses.roots], fork_weights, -1).argmax(axis=1)
        past_main_fork = courses.start_depths - courses.start_depths[main_forks]
        return [
            subtree,
            subtree[rivals] * has_rival,
            has_rival,
            4 * sizes / (sizes + siblings @ sizes) - 2,
            4 * reaches / (reaches + siblings @ reaches) - 2,
            np.tanh(past_main_fork[:, None] / [4, 20]),
            np.tanh((past_main_fork + self.lengths)[:, None] / [4, 20]),
            (starts - starts[main_forks]) / 30,
        ]

    def place(self) -> list[np.ndarray]:
        """Where it lies in the whole heart."""
        centre = self.moments.sum(axis=0) / self.lengths.sum()
        return [
            (self.starts - centre) / 30,
            (self.tips - centre) / 30,
            (self.ostia - centre) / 30,
            (self.tips - self.ostia) / 40,
            (self.tips - self.tips[self.courses.roots]) / 40,
            (self.extremes.max(axis=0) - self.extremes) / 40 - 1,
            np.einsum("sd,sod->so", unit(self.starts - centre), self.onward),
        ]

    def surface(self) -> list[np.ndarray]:
        """The vessels' hull stands for the heart's surface: a septal dives below it, the others stay on it
        and leave to one side of their parent."""
        hull = (self.samples[..., :3].reshape(-1, 3) @ _HULL_NORMALS.T).max(axis=0)
        below_faces = hull - self.path[:, 1:, :3] @ _HULL_NORMALS.T
        depths = below_faces.min(axis=2)
        outward = unit(np.exp((depths[:, :1] - below_faces[:, 0]) / 5) @ _HULL_NORMALS)
        leftward = unit(np.cross(outward, self.starts - self.path[:, 0, :3]))
        headings = np.concatenate([self.onward, unit(self.tips - self.starts)[:, None]], axis=1)
        return [
            depths[:, 0] / 5 - 1,
            np.tanh((depths[:, 1:] - depths[:, :1]) / 6) * 2,
            2 * np.einsum("sd,sod->so", outward, headings),
            2 * np.einsum("sd,sod->so", leftward, headings),
        ]

    def neighbours(self) -> list[np.ndarray]:
        """The branches that left before it, since the conus and the PDA are each the first of their kind,
        and the other side's nearest vessels, in which dominance shows."""
        below, ends = self.courses.below, self.samples[:, -1, :3]
        same_side = cdist(self.ostia, self.ostia) < _SAME_SIDE_MM
        beyond_fork = below[np.where(self.is_root, np.arange(len(below)), self.courses.parents)]
        earlier = same_side & ~beyond_fork & ~below.T
        has_other_side = ~same_side.all(axis=1, keepdims=True)
        to_other_side = [
            ends[np.where(same_side, np.inf, cdist(points, ends)).argmin(axis=1)] - points
            for points in (self.starts, self.tips)
        ]
        return [
            np.log1p(earlier @ self.lengths) / 2 - 1.5,
            np.tanh((earlier & self.is_leaf).sum(axis=1) / 3),
            np.tanh((self._extremes_of(earlier) - self.extremes) / 20),
            np.tanh((self._extremes_of(same_side) - self.extremes) / 15),
            has_other_side,
            *(_squash(offsets) * has_other_side for offsets in to_other_side),
        ]


def _log_radius(radii: np.ndarray) -> np.ndarray:
    return np.log(np.clip(radii, 0.3, 4.0))


def _squash(offsets_mm: np.ndarray, per_axis: bool = False) -> np.ndarray:
    """Offsets on a square-root scale, so that a twig's direction shows as well as a trunk's."""
    sizes = np.abs(offsets_mm) if per_axis else np.linalg.norm(offsets_mm, axis=-1, keepdims=True)
    return offsets_mm / np.sqrt(sizes + 1) / 4
