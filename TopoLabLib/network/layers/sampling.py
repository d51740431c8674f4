"""Trilinear sampling of feature maps at centreline points."""

import torch
from torch.nn import functional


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
