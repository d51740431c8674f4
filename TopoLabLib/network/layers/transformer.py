"""A standard pre-norm Transformer encoder block with ReLU."""

import torch
from torch import nn
from torch.nn import functional

HEADS = 2


class TransformerBlock(nn.Module):
    """Unlike torch's own layer it can answer for the first token alone, which halves training on a CPU."""

    def __init__(self, channels: int, first_token_only: bool = False) -> None:
        super().__init__()
        self.answered = slice(1) if first_token_only else slice(None)
        self.norm = nn.LayerNorm(channels)
        self.query, self.key, self.value, self.output = (nn.Linear(channels, channels) for _ in range(4))
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(channels),
            nn.Linear(channels, 2 * channels),
            nn.ReLU(),
            nn.Linear(2 * channels, channels),
        )

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        """(sequences, tokens, C) to the same."""
        normed = self.norm(tokens)
        query, key, value = (
            part.unflatten(2, (HEADS, -1)).transpose(1, 2)
            for part in (self.query(normed[:, self.answered]), self.key(normed), self.value(normed))
        )
        attended = functional.scaled_dot_product_attention(query, key, value)
        tokens = tokens[:, self.answered] + self.output(attended.transpose(1, 2).flatten(2))
        return tokens + self.feed_forward(tokens)
