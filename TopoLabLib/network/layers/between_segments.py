"""Inter-segment feature interaction (IFI): graph convolutions over the segment adjacency."""

import torch
from torch import nn
from torch.nn import functional


def normalised_adjacency(parents: torch.Tensor) -> torch.Tensor:
    """Undirected, with self loops, scaled by the square root of the degree on both sides."""
    segments = torch.arange(parents.shape[0], device=parents.device)
    is_parent = parents[:, None] == segments
    adjacency = (is_parent | is_parent.T | (segments[:, None] == segments)).float()
    scale = adjacency.sum(dim=1).rsqrt()
    return scale[:, None] * adjacency * scale


class SegmentGraph(nn.Module):
    def __init__(self, channels: int, layers: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(channels, channels) for _ in range(layers))
        self.fusion = nn.Linear(2 * channels, channels, bias=False)

    def forward(self, segments: torch.Tensor, parents: torch.Tensor) -> torch.Tensor:
        """(segments, C) to (segments, C), each fused with what its neighbourhood says."""
        adjacency = normalised_adjacency(parents)
        mixed = segments
        for layer in self.layers:
            mixed = functional.relu(layer(adjacency @ mixed))
        return self.fusion(torch.cat([mixed, segments], dim=1))
