"""TreeLab-Net (Wu et al. 2019): an MLP of each segment's geometry, then a bidirectional tree LSTM.

Guessed: the widths, and the child-sum cell for the upward pass, since our forks may have three limbs.
In place of its own spherical coordinates it gets what TopoLab gets: the positions, and our geometry inputs
if the settings have them.
"""

import torch
from torch import nn

from TopoLabLib.core.scheme import Scheme
from TopoLabLib.network.config import NetworkConfig
from TopoLabLib.network.layers.batch import Batch
from TopoLabLib.network.layers.topolab import SegmentNetwork, mlp


class SegmentDescriptor(nn.Module):
    """All that TopoLab knows of a segment apart from the image, through one MLP."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.geometry = config.geometry
        measures = config.points * len(config.point_columns) + len(config.segment_columns)
        self.mlp = mlp(3 * config.points + self.geometry * measures, 4 * config.channels, config.channels)

    def forward(self, batch: Batch) -> torch.Tensor:
        measures = [batch.point_geometry.flatten(1), batch.segment_geometry] if self.geometry else []
        return self.mlp(torch.cat([batch.positions.flatten(1), *measures], dim=1))


def generations(parents: torch.Tensor) -> list[torch.Tensor]:
    """The segments at each depth, roots first."""
    depths: list[int] = []
    for segment, parent in enumerate(parents.tolist()):
        depths.append(0 if parent == segment else depths[parent] + 1)
    by_segment = torch.tensor(depths, device=parents.device)
    return [torch.nonzero(by_segment == depth)[:, 0] for depth in range(max(depths) + 1)]


class TreeLab(SegmentNetwork):
    def __init__(self, config: NetworkConfig, scheme: Scheme) -> None:
        super().__init__(config, scheme)
        channels = config.channels
        self.descriptor = SegmentDescriptor(config)
        self.down = nn.LSTMCell(channels, channels)
        self.up_gates, self.up_forget = (
            nn.Linear(2 * channels, 3 * channels),
            nn.Linear(2 * channels, channels),
        )
        self.fusion = nn.Linear(2 * channels, channels)

    def segment_features(self, batch: Batch) -> torch.Tensor:
        inputs, levels = self.descriptor(batch).float(), generations(batch.parents)
        passes = [self._downward(inputs, batch.parents, levels), self._upward(inputs, batch.parents, levels)]
        return self.fusion(torch.cat(passes, dim=1)).relu()

    def _downward(
        self, inputs: torch.Tensor, parents: torch.Tensor, levels: list[torch.Tensor]
    ) -> torch.Tensor:
        hidden = cells = torch.zeros_like(inputs)
        for level in levels:
            state, cell = self.down(inputs[level], (hidden[parents[level]], cells[parents[level]]))
            hidden, cells = (
                hidden.index_copy(0, level, state.float()),
                cells.index_copy(0, level, cell.float()),
            )
        return hidden

    def _upward(
        self, inputs: torch.Tensor, parents: torch.Tensor, levels: list[torch.Tensor]
    ) -> torch.Tensor:
        hidden = from_children = remembered = torch.zeros_like(inputs)
        for level in reversed(levels):
            gates = self.up_gates(torch.cat([inputs[level], from_children[level]], dim=1)).float()
            enter, show, update = gates.chunk(3, dim=1)
            cell = enter.sigmoid() * update.tanh() + remembered[level]
            state = show.sigmoid() * cell.tanh()
            keep = self.up_forget(torch.cat([inputs[parents[level]], state], dim=1)).sigmoid()
            hidden = hidden.index_copy(0, level, state)
            from_children = from_children.index_add(0, parents[level], state)
            remembered = remembered.index_add(0, parents[level], keep * cell)
        return hidden
