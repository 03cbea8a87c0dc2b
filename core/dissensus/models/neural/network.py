"""What is learnt on top of the encoder: a head for all voters at once, and its loss."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from dissensus.data import DissensusError, Scale
from dissensus.data.files import BLANK, seal, verified
from dissensus.models.card import WEIGHTS
from dissensus.models.neural.features import NGRAM_DIMENSIONS
from dissensus.models.trait_coding import TraitCoding
from dissensus.models.voters import Voters

FOCUS = 2.0  # gamma, as in Lin et al. 2017


class Shape(NamedTuple):
    """The sizes that a head is built for."""

    features: int
    voters: int
    labels: int
    ordinal: bool = False
    trait_of_column: tuple[int, ...] = ()

    @classmethod
    def of(cls, features: int, voters: Voters, scale: Scale, traits: TraitCoding) -> "Shape":
        ordinal = scale.kind == "ordinal"
        return cls(features, len(voters), len(scale), ordinal, traits.trait_of_column)


class Head(nn.Module, ABC):
    """What training and prediction ask of every neural model."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()

    @abstractmethod
    def forward(self, features: Tensor, unseen: Tensor | None = None) -> Tensor:
        """Items × voters × labels; or, given their traits, items × unseen annotators × labels."""

    @abstractmethod
    def observed(self, features: Tensor, item: Tensor, voter: Tensor) -> Tensor:
        """Pairs × labels: `forward` for these (item, voter) pairs only."""

    @abstractmethod
    def penalty(self, strength: float) -> Tensor:
        """Set against the summed loss. Training finds the strength that validates best."""

    def cost(self, features: Tensor, item: Tensor) -> Tensor | float:
        """Anything to add to the summed loss of the labels on these items."""
        return 0.0

    def set_traits(self, profiles: Tensor) -> None:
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
        super().__init__(shape)
        self.weight = nn.Parameter(torch.zeros(shape.voters, shape.features, shape.labels))
        self.bias = nn.Parameter(torch.zeros(shape.voters, shape.labels))

    def trunk(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The shared logits (items × labels), and what the voters' layers read (items × hidden)."""
        return features.new_zeros(len(features), 1), features

    def penalty(self, strength: float) -> Tensor:
        return (strength * self.weight.square().sum() + 0.01 * self.bias.square().sum()) / 2

    def layers(self, unseen: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The voters' weights and biases, or those expected of `unseen` annotators' traits."""
        return self.weight, self.bias

    def to_logits(self, outputs: Tensor) -> Tensor:
        """A last step from the layers' outputs to a logit for each label."""
        return outputs

    def forward(self, features: Tensor, unseen: Tensor | None = None) -> Tensor:
        (shared, hidden), (weight, bias) = self.trunk(features), self.layers(unseen)
        return self.to_logits(shared[:, None] + torch.einsum("ih,vhl->ivl", hidden, weight) + bias)

    def observed(self, features: Tensor, item: Tensor, voter: Tensor) -> Tensor:
        # One product over all voters beats gathering, the more so the wider their layers are.
        if len(features) * len(self.bias) <= min(self.weight.shape[1], 64) * len(item):
            return self(features)[item, voter]
        shared, hidden = (part.index_select(0, item) for part in self.trunk(features))
        weight, bias = (part.index_select(0, voter) for part in self.layers())
        return self.to_logits(shared + (hidden[:, :, None] * weight).sum(1) + bias)


class Loss(nn.Module):
    """The loss, and the way back from the logits that it trains to honest probabilities."""

    weights: Tensor

    def __init__(self, labels: int, focal: bool = False) -> None:
        super().__init__()
        self.focal = focal
        self.register_buffer("weights", torch.ones(labels))

    def balance(self, label: Tensor) -> None:
        """Weight the labels so that each of them counts the same in all."""
        times = torch.bincount(label, minlength=len(self.weights))
        self.weights.copy_(torch.where(times > 0, len(label) / (times * times.count_nonzero()), 1))

    def forward(self, logits: Tensor, label: Tensor) -> Tensor:
        """The sum over the labels. A weighted mean would cancel the weight of a lone label."""
        surprise = cross_entropy(logits, label, reduction="none")
        if self.focal:
            surprise = surprise * torch.expm1(-surprise).abs() ** FOCUS
        return (self.weights[label] * surprise).sum()

    def log_probabilities(self, logits: Tensor) -> Tensor:
        """Undo the weights and the focal term, which both bend what the softmax says.

        Otherwise a rare label would look common, and every post contested. The focal part is
        from Charoenphakdee et al. 2021.
        """
        bent = logits.log_softmax(-1)
        if self.focal:
            bent = bent.clamp(max=-1e-6)
            rest = -torch.expm1(bent)
            bent = bent - (rest**FOCUS - FOCUS * rest ** (FOCUS - 1) * bent.exp() * bent).log()
        return (bent - self.weights.log()).log_softmax(-1)

    @torch.no_grad()
    def cross_entropy(self, logits: Tensor, label: Tensor) -> Tensor:
        """The plain summed loss of those probabilities, comparable between runs."""
        return cross_entropy(self.log_probabilities(logits), label, reduction="sum")


class Network(nn.Module):
    """Everything that is learnt on top of the encoder."""

    mean: Tensor
    spread: Tensor

    def __init__(self, head: type[Head], shape: Shape, focal_loss: bool) -> None:
        super().__init__()
        self.head = head(shape)
        self.loss = Loss(shape.labels, focal_loss)
        self.register_buffer("mean", torch.zeros(shape.features))
        self.register_buffer("spread", torch.ones(shape.features))

    def standardise_like(self, features: Tensor, with_ngrams: bool) -> None:
        """Take the scaling from training features. Some dimensions of MiniLM never vary.

        The n-grams come last. They share one spread, or rare n-grams would weigh most.
        """
        spread = features.std(0, correction=0)
        if with_ngrams:
            spread[-NGRAM_DIMENSIONS:] = spread[-NGRAM_DIMENSIONS:].square().mean().sqrt()
        self.mean.copy_(features.mean(0))
        self.spread.copy_(torch.where(spread > 1e-3 * spread.max(), spread, torch.inf))

    def standardised(self, features: Tensor) -> Tensor:
        """Features as the head reads them."""
        return (features - self.mean) / self.spread

    @torch.inference_mode()
    def probabilities(self, features: Tensor, unseen: np.ndarray | None = None) -> np.ndarray:
        """Items × voters × labels; or the same for `unseen` annotators, given their traits."""
        traits = None if unseen is None else torch.as_tensor(unseen, device=features.device)
        logits = self.head(self.standardised(features), traits)
        return self.loss.log_probabilities(logits).exp().cpu().numpy()

    def save(self, folder: Path) -> None:
        """Write the weights."""
        folder.mkdir(parents=True, exist_ok=True)
        weights = {name: value.cpu() for name, value in self.state_dict().items()}
        (folder / WEIGHTS).write_bytes(save(weights, BLANK))
        seal(folder / WEIGHTS)

    def load(self, folder: Path) -> None:
        """Read the weights that `save` wrote."""
        try:
            self.load_state_dict(load(verified(folder / WEIGHTS).read_bytes()))
        except (OSError, ValueError, SafetensorError, RuntimeError) as error:
            raise DissensusError(f"The weights in {folder} are damaged. Train again.") from error
