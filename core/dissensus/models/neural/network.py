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
from dissensus.models.card import WEIGHTS, InputFormat
from dissensus.models.neural.scaling import Block, blocks_of, in_unit_blocks, moments
from dissensus.models.trait_coding import TraitCoding
from dissensus.models.voters import Examples, Voters

POSTS_AT_ONCE = 5000
FOCUS = 2.0  # gamma, as in Lin et al. 2017


class Shape(NamedTuple):
    """The sizes that a network is built for.

    Attributes:
        blocks: the parts that the features are in; none in format 1.
        posts: how many distinct ones it learns from; 0 in format 1.
    """

    features: int
    voters: int
    labels: int
    ordinal: bool = False
    trait_of_column: tuple[int, ...] = ()
    blocks: tuple[Block, ...] = ()
    posts: int = 0

    @classmethod
    def of(
        cls,
        features: int,
        posts: int,
        input_format: InputFormat,
        voters: Voters,
        scale: Scale,
        traits: TraitCoding,
    ) -> "Shape":
        ordinal, blocks = scale.kind == "ordinal", blocks_of(features, input_format)
        return cls(
            features, len(voters), len(scale), ordinal, traits.trait_of_column, blocks, posts
        )


def project(features: Tensor, weights: Tensor) -> Tensor:
    """`features @ weights`. In this layout a CPU finds the gradient up to ten times sooner."""
    return nn.functional.linear(features, weights.T.contiguous())


class Reduction(nn.Module, ABC):
    """Turns a post's scaled features into `width` numbers. It is learnt before the head."""

    width: int

    @abstractmethod
    def fit(self, features: Tensor, examples: Examples) -> Tensor:
        """Learn from these posts, and return what the head should be trained on for each."""


class Head(nn.Module, ABC):
    """What training and prediction ask of every neural model.

    Attributes:
        shrinkage: how much harder than usual its voters are held together. Training chooses among
            the `shrinkages`, which run from the hardest.
    """

    shrinkages: tuple[float, ...] = ()
    shrinkage = 1.0

    def __init__(self, shape: Shape) -> None:
        super().__init__()

    @classmethod
    def reduction(cls, shape: Shape) -> Reduction | None:
        """What comes before it, if it doesn't read the features themselves."""
        return None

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

    def prepare(self, profiles: Tensor, labels: int) -> None:
        """Take note of the voters' traits (voters × columns), and of how many labels there are."""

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
        return self.with_layers(features, *self.layers(unseen))

    def with_layers(self, features: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        """Items × voters × labels, for voters with these weights and biases."""
        shared, hidden = self.trunk(features)
        own = project(hidden, weight.transpose(0, 1).flatten(1)).unflatten(1, bias.shape)
        return self.to_logits(shared[:, None] + own + bias)

    def observed(self, features: Tensor, item: Tensor, voter: Tensor) -> Tensor:
        # One product over all voters beats gathering, the more so the wider their layers are.
        if len(features) * len(self.bias) <= min(self.weight.shape[1], 64) * len(item):
            return self(features)[item, voter]
        shared, hidden = (part.index_select(0, item) for part in self.trunk(features))
        weight, bias = (part.index_select(0, voter) for part in self.layers())
        return self.to_logits(shared + (hidden[:, :, None] * weight).sum(1) + bias)


class Loss(nn.Module):
    """The loss, and the way back from the logits that it trains to calibrated probabilities."""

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
        losses = cross_entropy(logits, label, reduction="none")
        if self.focal:
            losses = losses * torch.expm1(-losses).abs() ** FOCUS
        return (self.weights[label] * losses).sum()

    def log_probabilities(self, logits: Tensor) -> Tensor:
        """Undo the weights and the focal term, which both distort what the softmax says.

        Otherwise a rare label would look common, and every post contested. The focal part is
        from Charoenphakdee et al. 2021.
        """
        log_p = logits.log_softmax(-1)
        if self.focal:
            log_p = log_p.clamp(max=-1e-6)
            rest = -torch.expm1(log_p)
            log_p = log_p - (rest**FOCUS - FOCUS * rest ** (FOCUS - 1) * log_p.exp() * log_p).log()
        return (log_p - self.weights.log()).log_softmax(-1)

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
        self.blocks = shape.blocks
        self.reduction = head.reduction(shape)
        self.head = head(shape._replace(features=self.reduction.width) if self.reduction else shape)
        self.loss = Loss(shape.labels, focal_loss)
        self.register_buffer("mean", torch.zeros(shape.features))
        self.register_buffer("spread", torch.ones(shape.features))

    def standardise_like(self, features: Tensor) -> None:
        """Take the scaling from training features."""
        mean, spread = moments(features, self.blocks)
        self.mean.copy_(mean)
        self.spread.copy_(spread)

    @torch.no_grad()
    def learn_inputs(self, features: Tensor, examples: Examples) -> Tensor:
        """What the head is trained on for each post. The features are overwritten, to save room."""
        for piece in features.split(POSTS_AT_ONCE):
            piece.copy_(self._scaled(piece))
        return self.reduction.fit(features, examples) if self.reduction else features

    def standardised(self, features: Tensor) -> Tensor:
        """Features as the head reads them."""
        scaled = self._scaled(features)
        return self.reduction(scaled) if self.reduction else scaled

    def _scaled(self, features: Tensor) -> Tensor:
        return in_unit_blocks((features - self.mean) / self.spread, self.blocks)

    @torch.inference_mode()
    def probabilities(self, inputs: Tensor, unseen: np.ndarray | None = None) -> np.ndarray:
        """Items × voters × labels; or the same for `unseen` annotators, given their traits.

        Args:
            inputs: the items' `standardised` features.
        """
        traits = None if unseen is None else torch.as_tensor(unseen, device=inputs.device)
        return self.chances(self.head(inputs.float(), traits))

    def chances(self, logits: Tensor) -> np.ndarray:
        """The probabilities that the head's logits stand for."""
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
