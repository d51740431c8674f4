"""The warning network, which judges a tree's outline as a set of points."""

import numpy as np
import torch
from torch import nn

from TopoLabLib.network.layers.topolab import mlp
from TopoLabLib.network.plausibility import OUTLINE_COLUMNS, OUTLINE_POINTS


class Plausibility(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.point = mlp(OUTLINE_COLUMNS, 48, 48)
        self.verdict = mlp(96, 64, 3)

    def example(self) -> tuple[np.ndarray]:
        return (np.zeros((2, OUTLINE_POINTS, OUTLINE_COLUMNS), np.float32),)

    def forward(self, outlines: torch.Tensor) -> torch.Tensor:
        """(trees, points, columns) to the logits of the three verdicts."""
        points = self.point(outlines).relu()
        return self.verdict(torch.cat([points.mean(dim=1), points.amax(dim=1)], dim=1))
