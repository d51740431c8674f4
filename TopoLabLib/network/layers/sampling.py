"""Trilinear sampling of feature maps at centreline points."""

import torch
from torch.nn import functional


def sample_features(maps: torch.Tensor, coordinates: torch.Tensor, hearts: torch.Tensor) -> torch.Tensor:
    """(segments, points, C) from maps (hearts, C, k, j, i), each segment reading its own heart's map.

    The maps are stacked along k and read in one call, since ONNX cannot hold a loop over the hearts.
    """
    count, depth = maps.shape[0], maps.shape[2]
    stacked = maps.to(coordinates.dtype).transpose(0, 1).flatten(1, 2)
    within = ((coordinates[..., 2:] + 1) * depth).clamp(
        1, 2 * depth - 1
    )  # in half voxels, short of the next map
    along_k = (within + 2 * depth * hearts[:, None, None]) / (count * depth) - 1
    places = torch.cat([coordinates[..., :2], along_k], dim=2)
    sampled = functional.grid_sample(
        stacked[None], places[None, None], padding_mode="border", align_corners=False
    )
    return sampled[0, :, 0].permute(1, 2, 0)
