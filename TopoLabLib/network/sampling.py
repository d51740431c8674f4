"""Trilinear sampling of feature maps at centreline points."""

import numpy as np
import torch
from torch.nn import functional

from TopoLabLib.volume import Grid


def grid_coordinates(grid: Grid, points: np.ndarray) -> np.ndarray:
    """LPS points as (i, j, k) from -1 to 1 between the grid's outer faces, at any resolution of it."""
    return (2 * grid.to_index(points) + 1) / np.array(grid.size) - 1


def sample_features(maps: torch.Tensor, coordinates: torch.Tensor, hearts: torch.Tensor) -> torch.Tensor:
    """(segments, points, C) from maps (hearts, C, k, j, i), each segment reading its own heart's map."""
    sampled = [
        functional.grid_sample(
            feature_map[None],
            coordinates[hearts == heart][None, None],
            padding_mode="border",
            align_corners=False,
        )[0, :, 0].permute(1, 2, 0)
        for heart, feature_map in enumerate(maps.to(coordinates.dtype))
    ]
    return torch.cat(sampled)
