"""CPR-GCN (Yang et al. 2020): a GCN over segment geometry, conditioned on the image along each segment.

A 3D CNN and a bidirectional LSTM give the conditions. Only the geometry takes the shortcut round the
graph convolutions, which is what makes them partial-residual.

Guessed: the widths and depths. The CNN runs once over the heart's cube and is sampled at the points, where
the original cuts out a cube around each; at our grid sizes that would hold a voxel or two. In place of
its own spherical coordinates it gets what TopoLab gets, as TreeLab-Net does.
"""

import torch
from torch import nn

from TopoLabLib.core.scheme import Scheme
from TopoLabLib.network.config import NetworkConfig
from TopoLabLib.network.layers.batch import Batch
from TopoLabLib.network.layers.between_segments import normalised_adjacency
from TopoLabLib.network.layers.sampling import sample_features
from TopoLabLib.network.layers.topolab import SegmentNetwork
from training.baselines.treelab import SegmentDescriptor


class CprGcn(SegmentNetwork):
    def __init__(self, config: NetworkConfig, scheme: Scheme) -> None:
        super().__init__(config, scheme)
        channels, width = config.channels, config.encoder_width
        self.descriptor = SegmentDescriptor(config)
        self.cnn = nn.Sequential(
            nn.Conv3d(1, width, 2, stride=2),
            nn.ReLU(),
            nn.Conv3d(width, 2 * width, 4, stride=2, padding=1),
            nn.ReLU(),
            nn.Conv3d(2 * width, 4 * width, 3, padding=1),
            nn.ReLU(),
        )
        self.lstm = nn.LSTM(4 * width, channels // 2, batch_first=True, bidirectional=True)
        self.layers = nn.ModuleList(
            nn.Linear(inputs, channels) for inputs in (2 * channels, channels, channels)
        )
        self.shortcut = nn.Linear(channels, channels)
        self.head = nn.Sequential(nn.Linear(channels, channels), nn.ReLU())

    def segment_features(self, batch: Batch) -> torch.Tensor:
        geometry = self.descriptor(batch)
        _, (final_states, _) = self.lstm(
            sample_features(self.cnn(batch.volumes), batch.positions, batch.hearts)
        )
        mixed = torch.cat([geometry, *final_states], dim=1)
        adjacency = normalised_adjacency(batch.parents)
        for layer in self.layers:
            mixed = layer(adjacency @ mixed).relu()
        return self.head(mixed + self.shortcut(geometry))
