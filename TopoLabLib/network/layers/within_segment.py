"""Intra-segment feature aggregation (IFA): a learnable query gathers a segment's points."""

import torch
from torch import nn

from TopoLabLib.network.layers.transformer import TransformerBlock


class SegmentQuery(nn.Module):
    def __init__(self, channels: int, blocks: int) -> None:
        super().__init__()
        self.query = nn.Parameter(0.02 * torch.randn(1, 1, channels))
        self.blocks = nn.Sequential(
            *(TransformerBlock(channels, first_token_only=index == blocks - 1) for index in range(blocks))
        )

    def forward(self, points: torch.Tensor) -> torch.Tensor:
        """(segments, points, C) to (segments, C)."""
        return self.blocks(torch.cat([self.query.expand(points.shape[0], -1, -1), points], dim=1))[:, 0]
