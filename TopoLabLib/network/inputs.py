"""Hearts as tensors. A batch lists all their segments in one run, so nothing is padded."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch

from TopoLabLib.core.errors import InputError
from TopoLabLib.core.tree import Tree
from TopoLabLib.network.config import NetworkConfig
from TopoLabLib.network.courses import Courses
from TopoLabLib.network.encoder_input import cube_around, draw_vessels, resample_ct
from TopoLabLib.network.geometry import point_geometry, segment_geometry
from TopoLabLib.network.sampling import grid_coordinates
from TopoLabLib.volume import Image


@dataclass(frozen=True)
class Batch:
    volumes: torch.Tensor  # (hearts, 1, k, j, i)
    hearts: torch.Tensor  # (segments,) the heart of each, ascending
    parents: torch.Tensor  # (segments,) a root is its own parent
    positions: torch.Tensor  # (segments, points, 3) from -1 to 1 across the heart's cube
    point_geometry: torch.Tensor  # (segments, points, features)
    segment_geometry: torch.Tensor  # (segments, features)

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(getattr(self, field.name).to(device) for field in fields(self)))


def prepare(tree: Tree, image: Image | None, config: NetworkConfig) -> Batch:
    """One heart's inputs."""
    courses = Courses(tree)
    segments = np.arange(len(tree))
    along_mm = courses.lengths[:, None] * np.linspace(0, 1, config.points)
    samples = courses.at(segments[:, None], along_mm)
    grid = cube_around(samples[..., :3].reshape(-1, 3), config.grid_size)
    if config.encoder_input == "ct":
        if image is None:
            raise InputError("this checkpoint reads the CT, and none was given")
        volume = resample_ct(image, grid, config.ct_window)
    else:
        volume = draw_vessels(courses, grid) if config.encoder_input == "vessels" else np.zeros((0, 0, 0))
    return Batch(
        volumes=_floats(volume[None, None]),
        hearts=torch.zeros(len(tree), dtype=torch.int64),
        parents=torch.as_tensor(np.where(tree.parents < 0, segments, tree.parents)),
        positions=_floats(grid_coordinates(grid, samples[..., :3])),
        point_geometry=_floats(point_geometry(courses, along_mm, samples)),
        segment_geometry=_floats(segment_geometry(courses, samples)),
    )


def collate(hearts: Sequence[Batch]) -> Batch:
    """One batch from prepared single hearts."""
    firsts = np.cumsum([0, *(len(heart.parents) for heart in hearts)]).tolist()
    return Batch(
        volumes=torch.cat([heart.volumes for heart in hearts]),
        hearts=torch.cat([heart.hearts + index for index, heart in enumerate(hearts)]),
        parents=torch.cat([heart.parents + first for heart, first in zip(hearts, firsts)]),
        positions=torch.cat([heart.positions for heart in hearts]),
        point_geometry=torch.cat([heart.point_geometry for heart in hearts]),
        segment_geometry=torch.cat([heart.segment_geometry for heart in hearts]),
    )


def _floats(values: np.ndarray) -> torch.Tensor:
    return torch.as_tensor(values.astype(np.float32))
