"""The anatomy-aware connection classifier (AC-Classifier), and the plain one that it is compared with.

A classifier's logits are over its own targets: the scheme's connections, or its classes.
"""

import torch
from torch import nn
from torch.nn import functional

from TopoLabLib.core.scheme import Scheme

TEMPERATURE = 0.05
CLASS_SPACING = 10  # at neighbouring positions the templates are too alike to be told apart with confidence
UNLABELLED = -100  # cross_entropy's ignore_index


def connection_templates(scheme: Scheme, channels: int, positions: tuple[int, ...] = ()) -> torch.Tensor:
    """(connections, 2C) unit vectors: the sinusoidal encodings of the parent's and the child's class."""
    frequencies = 10000 ** (-torch.arange(0, channels, 2) / channels)
    angles = CLASS_SPACING * torch.tensor(positions or range(len(scheme.classes)))[:, None] * frequencies
    encodings = torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)
    return functional.normalize(encodings[torch.tensor(scheme.connections)].flatten(1), dim=1)


class ConnectionClassifier(nn.Module):
    templates: torch.Tensor
    connection_of_pair: torch.Tensor

    def __init__(self, channels: int, scheme: Scheme, positions: tuple[int, ...] = ()) -> None:
        super().__init__()
        width = 2 * channels
        self.mlp = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
        self.register_buffer("templates", connection_templates(scheme, channels, positions), persistent=False)
        table = torch.full((len(scheme.classes),) * 2, UNLABELLED)
        parents, children = torch.tensor(scheme.connections).T
        table[parents, children] = torch.arange(len(scheme.connections))
        self.register_buffer("connection_of_pair", table, persistent=False)

    def forward(self, segments: torch.Tensor, parents: torch.Tensor) -> torch.Tensor:
        pairs = self.mlp(torch.cat([segments[parents], segments], dim=1))
        # Half precision is too coarse for cosines that are then multiplied by 20.
        with torch.autocast(pairs.device.type, enabled=False):
            return functional.normalize(pairs.float(), dim=1) @ self.templates.T / TEMPERATURE

    def targets(self, parent_labels: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        """A connection with an unlabelled (negative) end, or a forbidden one, is left out."""
        found = self.connection_of_pair[parent_labels.clamp(min=0), labels.clamp(min=0)]
        return found.masked_fill((parent_labels < 0) | (labels < 0), UNLABELLED)


class SegmentClassifier(nn.Module):
    def __init__(self, channels: int, scheme: Scheme) -> None:
        super().__init__()
        self.linear = nn.Linear(channels, len(scheme.classes))

    def forward(self, segments: torch.Tensor, parents: torch.Tensor) -> torch.Tensor:
        return self.linear(segments).float()

    def targets(self, parent_labels: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        return labels.masked_fill(labels < 0, UNLABELLED)
