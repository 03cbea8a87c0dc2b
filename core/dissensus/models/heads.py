"""Layers from a text's features to every voter's logits, all voters in one operation."""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class Shape(NamedTuple):
    """The sizes that a head is built for."""

    features: int
    voters: int
    labels: int


class Head(nn.Module):
    """Logits that all voters share, plus a linear layer for each voter.

    On its own it is an independent logistic regression for each voter. Subclasses put shared
    layers in `trunk`.
    """

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(shape.voters, shape.features, shape.labels))
        self.bias = nn.Parameter(torch.zeros(shape.voters, shape.labels))

    def trunk(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The shared logits (items × labels), and what the voters' layers read (items × hidden)."""
        return features.new_zeros(len(features), 1), features

    def penalty(self, strength: float) -> Tensor:
        """Set against the summed loss. Training finds the strength that validates best."""
        return (strength * self.weight.square().sum() + 0.01 * self.bias.square().sum()) / 2

    def forward(self, features: Tensor) -> Tensor:
        """Items × voters × labels."""
        shared, hidden = self.trunk(features)
        return shared[:, None] + torch.einsum("ih,vhl->ivl", hidden, self.weight) + self.bias

    def observed(self, features: Tensor, item: Tensor, voter: Tensor) -> Tensor:
        """Pairs × labels: `forward` for these (item, voter) pairs only."""
        if len(features) * len(self.bias) <= 20 * len(item):  # a product beats gathering
            return self(features)[item, voter]
        shared, hidden = self.trunk(features)
        own = (hidden.index_select(0, item)[:, :, None] * self.weight.index_select(0, voter)).sum(1)
        return shared.index_select(0, item) + own + self.bias.index_select(0, voter)


class SharedLayerHead(Head):
    """A hidden layer that every label trains, under an output layer for each voter.

    The output layers start out equal and are held near that start, so the shared layer learns
    what voters have in common, and a voter's layer only how that voter differs.
    """

    start: Tensor

    def __init__(self, shape: Shape, hidden: int = 32) -> None:
        super().__init__(shape._replace(features=hidden))
        self.shared = nn.Linear(shape.features, hidden)
        self.shared_bias = nn.Parameter(torch.zeros(shape.labels))
        self.register_buffer("start", nn.init.orthogonal_(torch.empty(hidden, shape.labels)))

    def trunk(self, features: Tensor) -> tuple[Tensor, Tensor]:
        hidden = torch.tanh(self.shared(features))
        return hidden @ self.start + self.shared_bias, hidden

    def penalty(self, strength: float) -> Tensor:
        shared = strength * self.shared.weight.square().sum() + self.shared.bias.square().sum()
        return (shared + 10 * self.weight.square().sum() + 2 * self.bias.square().sum()) / 2
