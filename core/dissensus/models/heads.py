"""Layers from a text's features to every voter's logits, all voters in one operation."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import torch
from torch import Tensor, nn


class Shape(NamedTuple):
    """The sizes that a head is built for."""

    features: int
    voters: int
    labels: int
    ordinal: bool = False
    trait_of_column: tuple[int, ...] = ()


class Head(nn.Module, ABC):
    """What training and prediction ask of every model."""

    @abstractmethod
    def forward(self, features: Tensor, strangers: Tensor | None = None) -> Tensor:
        """Items × voters × labels; or, given their traits, items × strangers × labels."""

    @abstractmethod
    def observed(self, features: Tensor, item: Tensor, voter: Tensor) -> Tensor:
        """Pairs × labels: `forward` for these (item, voter) pairs only."""

    @abstractmethod
    def penalty(self, strength: float) -> Tensor:
        """Set against the summed loss. Training finds the strength that validates best."""

    def cost(self, features: Tensor, item: Tensor) -> Tensor | float:
        """Anything to add to the summed loss of the labels on these items."""
        return 0.0

    def meet(self, profiles: Tensor) -> None:
        """Take note of the voters' traits (voters × columns), if this head reads them."""

    def next_stage(self) -> bool:
        """Get ready to be trained once more, if this head is trained in stages."""
        return False


class LayerHead(Head):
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
        return (strength * self.weight.square().sum() + 0.01 * self.bias.square().sum()) / 2

    def layers(self, strangers: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The voters' weights and biases, or those that it expects of strangers' traits."""
        return self.weight, self.bias

    def to_logits(self, outputs: Tensor) -> Tensor:
        """A last step from the layers' outputs to a logit for each label."""
        return outputs

    def forward(self, features: Tensor, strangers: Tensor | None = None) -> Tensor:
        (shared, hidden), (weight, bias) = self.trunk(features), self.layers(strangers)
        return self.to_logits(shared[:, None] + torch.einsum("ih,vhl->ivl", hidden, weight) + bias)

    def observed(self, features: Tensor, item: Tensor, voter: Tensor) -> Tensor:
        # One product over all voters beats gathering, the more so the wider their layers are.
        if len(features) * len(self.bias) <= min(self.weight.shape[1], 64) * len(item):
            return self(features)[item, voter]
        shared, hidden = (part.index_select(0, item) for part in self.trunk(features))
        weight, bias = (part.index_select(0, voter) for part in self.layers())
        return self.to_logits(shared + (hidden[:, :, None] * weight).sum(1) + bias)


class SharedLayerHead(LayerHead):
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
