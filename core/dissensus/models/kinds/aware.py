"""The text joined with the annotator's traits in a hidden layer (Davani 2022, section 5.2).

It knows an annotator only by their traits. A rationale is a mask over those: a trait that is
masked is replaced by the pool's average.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from dissensus.dataset import Dataset
from dissensus.models.heads import Head, Shape
from dissensus.models.panel import Panel
from dissensus.models.settings import Settings

HIDDEN = 8
TRAIT_PRECISION, SHIFT_PRECISION = 3.0, 20.0
TEXT_SCALE = 0.05  # as in `pooled`, so that all parameters are of a size
PAIRS_AT_ONCE = 100_000


class Joined(NamedTuple):
    """For pairs of a post and an annotator, the logits from the text and what each trait adds."""

    text: Tensor  # pairs × labels
    traits: Tensor  # pairs × traits × labels

    def logits(self, mask: Tensor | None = None) -> Tensor:
        """Pairs × labels, from the traits that the mask (pairs × traits) lets through."""
        return self.text + (self.traits if mask is None else self.traits * mask[:, :, None]).sum(1)

    def saliency(self) -> Tensor:
        """Pairs × traits: |input × gradient| of the probabilities. Its means add up to 1."""
        chance = self.logits().softmax(-1)[:, None]
        size = (chance * (self.traits - (chance * self.traits).sum(-1, keepdim=True))).abs().sum(-1)
        return size / size.sum(1).mean().clamp(min=1e-12)


class Classifier(nn.Module):
    """Traits multiply a hidden layer, so each can matter on some posts and not on others."""

    owners: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        columns, self.voters = torch.tensor(shape.trait_of_column), shape.voters
        self.text = nn.Parameter(torch.zeros(shape.features, shape.labels))
        self.aspects = nn.Parameter(0.2 * torch.randn(shape.features, HIDDEN))
        self.intercept = nn.Parameter(torch.zeros(shape.labels))
        self.weight = nn.Parameter(torch.zeros(HIDDEN, len(columns), shape.labels))
        self.shift = nn.Parameter(torch.zeros(len(columns), shape.labels))
        self.register_buffer("owners", nn.functional.one_hot(columns).float())  # columns × traits

    def hidden(self, features: Tensor) -> Tensor:
        """Items × hidden."""
        return torch.tanh(TEXT_SCALE * (features @ self.aspects))

    def forward(self, features: Tensor, item: Tensor, profiles: Tensor, voter: Tensor) -> Joined:
        text = TEXT_SCALE * (features @ self.text) + self.intercept
        of_columns = torch.einsum("ih,hcl->ilc", self.hidden(features), self.weight) + self.shift.T
        added = of_columns.index_select(0, item) * profiles.index_select(0, voter)[:, None]
        return Joined(text.index_select(0, item), (added @ self.owners).transpose(1, 2))

    def penalty(self, strength: float) -> Tensor:
        text = strength * TEXT_SCALE**2 * (self.text.square().sum() + self.aspects.square().sum())
        weight = TRAIT_PRECISION * self.voters * self.weight.square().sum()
        return (text + weight + SHIFT_PRECISION * self.shift.square().sum()) / 2


class AwareHead(Head):
    """Reads every trait. Subclasses choose which to read with `mask`."""

    profiles: Tensor
    centre: Tensor
    spread: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.classifier = Classifier(shape)
        columns = len(shape.trait_of_column)
        self.register_buffer("profiles", torch.zeros(shape.voters, columns))
        self.register_buffer("centre", torch.zeros(columns))
        self.register_buffer("spread", torch.ones(columns))

    def meet(self, profiles: Tensor) -> None:
        """Every trait gets the same variance, however many values it has."""
        self.profiles.copy_(profiles)
        owners = self.classifier.owners
        variance = owners @ (self.profiles.var(0, correction=0) @ owners)
        self.centre.copy_(self.profiles.mean(0))
        self.spread.copy_(torch.where(variance > 0, variance.sqrt(), torch.inf))

    def penalty(self, strength: float) -> Tensor:
        return self.classifier.penalty(strength)

    def mask(
        self, features: Tensor, item: Tensor, profiles: Tensor, voter: Tensor
    ) -> Tensor | None:
        """Pairs × traits: how much of each trait is read. None is all of them."""
        return None

    def weigh(self, features: Tensor, item: Tensor, profiles: Tensor, voter: Tensor) -> Tensor:
        """Pairs × traits, whose mean is each trait's importance: its share of the saliency."""
        return self.classifier(features, item, profiles, voter).saliency()

    def observed(self, features: Tensor, item: Tensor, voter: Tensor) -> Tensor:
        return self._logits(features, item, self.standardised(self.profiles), voter)

    def forward(self, features: Tensor, strangers: Tensor | None = None) -> Tensor:
        profiles = self.standardised(self.profiles if strangers is None else strangers)
        voters, parts = torch.arange(len(profiles), device=features.device), []
        for some in features.split(max(PAIRS_AT_ONCE // max(len(voters), 1), 1)):
            item = torch.arange(len(some), device=some.device).repeat_interleave(len(voters))
            logits = self._logits(some, item, profiles, voters.repeat(len(some)))
            parts.append(logits.unflatten(0, (len(some), len(voters))))
        return torch.cat(parts)

    def standardised(self, profiles: Tensor) -> Tensor:
        """Profiles as the classifier reads them."""
        return (profiles - self.centre) / self.spread

    def _logits(self, *pairs: Tensor) -> Tensor:
        return self.classifier(*pairs).logits(self.mask(*pairs))


def panel(train: Dataset, settings: Settings) -> Panel:
    return Panel.of_annotators(train, min_labels=0)  # nobody has a head of their own to be thin


def head(shape: Shape) -> Head:
    return AwareHead(shape)
