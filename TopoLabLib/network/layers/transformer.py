"""A standard pre-norm Transformer encoder block with ReLU."""

import torch
from torch import nn
from torch.nn import functional

HEADS = 2


class TransformerBlock(nn.Module):
    """Unlike torch's own layer it can answer for the first token alone, which halves training on a CPU."""

    def __init__(self, channels: int, first_token_only: bool = False) -> None:
        super().__init__()
        self.first_token_only, self.head_width = first_token_only, channels // HEADS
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
        sequences, normed = tokens.shape[0], self.norm(tokens)
        answered = tokens[:, :1] if self.first_token_only else tokens
        queries = self.query(normed[:, :1] if self.first_token_only else normed)
        query, key, value = (
            part.reshape(sequences, -1, HEADS, self.head_width).transpose(1, 2)
            for part in (queries, self.key(normed), self.value(normed))
        )
        # Sizes that are spelt out keep the ONNX graph small, so that it loads sooner.
        attended = functional.scaled_dot_product_attention(query, key, value, scale=self.head_width**-0.5)
        tokens = answered + self.output(
            attended.transpose(1, 2).reshape(sequences, -1, HEADS * self.head_width)
        )
        return tokens + self.feed_forward(tokens)
