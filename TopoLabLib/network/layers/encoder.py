"""A 3D residual U-Net whose output has a quarter of the input's resolution."""

import torch
from torch import nn
from torch.nn import functional

from TopoLabLib.network.layers.sampling import sample_features


class ResidualBlock(nn.Module):
    """Group normalisation keeps a heart's features free of the others in its batch, and of the rank."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv3d(channels, channels, 3, padding=1, bias=False),
            nn.GroupNorm(1, channels),
            nn.ReLU(),
            nn.Conv3d(channels, channels, 3, padding=1, bias=False),
            nn.GroupNorm(1, channels),
        )

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return functional.relu(features + self.layers(features))


class ResUNet(nn.Module):
    def __init__(self, width: int, channels: int) -> None:
        super().__init__()
        # Even kernels keep each coarse voxel centred on the fine ones that it covers.
        self.to_half = nn.Sequential(
            nn.Conv3d(1, width, 2, stride=2, bias=False),
            nn.GroupNorm(width, width),  # without it, geometry drowns the image's contrast for a long time
            nn.ReLU(),
        )
        self.to_quarter = nn.Sequential(nn.Conv3d(width, 2 * width, 2, stride=2), ResidualBlock(2 * width))
        self.to_eighth = nn.Sequential(nn.Conv3d(2 * width, 4 * width, 2, stride=2), ResidualBlock(4 * width))
        self.up = nn.ConvTranspose3d(4 * width, 2 * width, 2, stride=2)
        self.merge = nn.Sequential(
            nn.Conv3d(4 * width, 2 * width, 1), ResidualBlock(2 * width), nn.Conv3d(2 * width, channels, 1)
        )

    def forward(self, volumes: torch.Tensor, coordinates: torch.Tensor, hearts: torch.Tensor) -> torch.Tensor:
        """The output for (hearts, 1, n, n, n) volumes, sampled at each segment's points."""
        skip = self.to_quarter(self.to_half(volumes))
        *layers, widen = self.merge
        assert isinstance(widen, nn.Conv3d)
        maps = torch.cat([skip, self.up(self.to_eighth(skip))], dim=1)
        for layer in layers:
            maps = layer(maps)
        # The last layer and the sampling are both linear, so sampling first gives the same for far less work.
        return functional.linear(
            sample_features(maps, coordinates, hearts), widen.weight.flatten(1), widen.bias
        )
