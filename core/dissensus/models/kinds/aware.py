"""The text joined with the annotator's traits in a hidden layer (Davani 2022, section 5.2).

It knows an annotator only by their traits. A rationale is a mask over those: a trait that is
masked is replaced by the pool's average.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from dissensus.data import Dataset
from dissensus.models.kinds.ensembles import every_annotator
from dissensus.models.neural.architecture import Architecture
from dissensus.models.neural.model import TraitPredictor
from dissensus.models.neural.network import Head, Shape, project
from dissensus.models.predictor import Rationale

HIDDEN = 8
TRAIT_PRECISION, SHIFT_PRECISION = 3.0, 20.0
TEXT_SCALE = 0.05  # as in `pooled`, so that all parameters are of a size
PAIRS_AT_ONCE = 100_000
TEMPERATURE, STRETCH = 2 / 3, 0.1
BUDGET = 1.0  # gates open on a post, on average
OVER_BUDGET_PENALTY, GATE_PENALTY = 0.3, 0.004
NOISE_ROWS = 4093
KEPT_SHARE = 1 / 3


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
        return torch.tanh(TEXT_SCALE * project(features, self.aspects))

    def forward(self, features: Tensor, item: Tensor, profiles: Tensor, voter: Tensor) -> Joined:
        text = TEXT_SCALE * project(features, self.text) + self.intercept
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
        super().__init__(shape)
        self.classifier = Classifier(shape)
        columns = len(shape.trait_of_column)
        self.register_buffer("profiles", torch.zeros(shape.voters, columns))
        self.register_buffer("centre", torch.zeros(columns))
        self.register_buffer("spread", torch.ones(columns))

    def prepare(self, profiles: Tensor, labels: int) -> None:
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

    def forward(self, features: Tensor, unseen: Tensor | None = None) -> Tensor:
        profiles = self.standardised(self.profiles if unseen is None else unseen)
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


class GatedHead(AwareHead):
    """A generator opens or shuts a gate on each trait, post by post (after Lei et al. 2016).

    The gates are hard-concrete (Louizos et al. 2018) and share a budget, so that traits compete.
    They see only the text: a gate that saw the annotator could pass on a trait by staying shut.
    Each label keeps one draw of noise, so that L-BFGS has a fixed function to solve.
    """

    noise: Tensor
    gated: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        traits = self.classifier.owners.shape[1]
        self.generator = nn.Linear(HIDDEN, traits)
        nn.init.zeros_(self.generator.weight)
        nn.init.zeros_(self.generator.bias)
        self.register_buffer("noise", torch.rand(NOISE_ROWS, traits).logit(1e-4))
        self.register_buffer("gated", torch.tensor(False))
        self.is_gated = False  # a copy on the host, which fine-tuning can read without waiting
        self.register_load_state_dict_post_hook(GatedHead._copy_stage)

    def _copy_stage(self, _: object = None) -> None:
        self.is_gated = bool(self.gated)

    def next_stage(self) -> bool:
        """Gates come second, or they would shut on traits that the classifier had yet to learn."""
        first = not self.gated
        self.gated.fill_(True)
        self._copy_stage()
        return first

    def log_odds(self, features: Tensor) -> Tensor:
        """Items × traits: that each gate is open."""
        return self.generator(self.classifier.hidden(features))

    def mask(
        self, features: Tensor, item: Tensor, profiles: Tensor, voter: Tensor
    ) -> Tensor | None:
        if not self.is_gated:
            return None
        log_odds = self.log_odds(features).index_select(0, item)
        if not self.training:
            return (log_odds > 0).float()
        log_odds = log_odds + self.noise[(item * 257 + voter) % NOISE_ROWS]
        return (torch.sigmoid(log_odds / TEMPERATURE) * (1 + 2 * STRETCH) - STRETCH).clamp(0, 1)

    def weigh(self, features: Tensor, item: Tensor, profiles: Tensor, voter: Tensor) -> Tensor:
        """The chance that each gate is open."""
        return torch.sigmoid(self.log_odds(features))[item]

    def cost(self, features: Tensor, item: Tensor) -> Tensor | float:
        if not self.is_gated:
            return 0.0
        # A trait with many values costs more, since it can stand in for an annotator's id.
        prices = (self.classifier.owners.sum(0) - 1).clamp(min=1).sqrt()
        spent = (torch.sigmoid(self.log_odds(features.float())) @ prices)[item].mean()
        return len(item) * (
            GATE_PENALTY * spent + OVER_BUDGET_PENALTY * (spent - BUDGET).relu().square()
        )

    def penalty(self, strength: float) -> Tensor:
        gates = self.generator.weight.square().sum() + 0.1 * self.generator.bias.square().sum()
        return super().penalty(strength) + gates / 2


class ExtractingHead(AwareHead):
    """A trained `aware` model picks the traits, and a fresh one reads those (Jain et al. 2020)."""

    extracting: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.scorer = Classifier(shape).requires_grad_(False)
        self.register_buffer("extracting", torch.tensor(False))
        self.is_extracting = False  # as `GatedHead.is_gated`
        self.register_load_state_dict_post_hook(ExtractingHead._copy_stage)

    def _copy_stage(self, _: object = None) -> None:
        self.is_extracting = bool(self.extracting)

    def next_stage(self) -> bool:
        if self.extracting:
            return False
        self.scorer, self.classifier = self.classifier, self.scorer
        self.scorer.requires_grad_(False)
        self.classifier.requires_grad_(True)
        self.extracting.fill_(True)
        self._copy_stage()
        return True

    @torch.no_grad()
    def mask(
        self, features: Tensor, item: Tensor, profiles: Tensor, voter: Tensor
    ) -> Tensor | None:
        if not self.is_extracting:
            return None
        saliency = self.weigh(features, item, profiles, voter)
        kept = saliency.topk(math.ceil(KEPT_SHARE * saliency.shape[1])).indices
        return torch.zeros_like(saliency).scatter_(1, kept, 1.0)

    def weigh(self, features: Tensor, item: Tensor, profiles: Tensor, voter: Tensor) -> Tensor:
        return self.scorer(features, item, profiles, voter).saliency()


class AwarePredictor(TraitPredictor):
    """One that also `GivesRationales`."""

    @torch.inference_mode()
    def rationale(self, dataset: Dataset) -> Rationale:
        """What the head made of each trait, for each of a dataset's annotations."""
        network, frozen = self.member(0)
        head = network.head
        assert isinstance(head, AwareHead)
        profiles, item, voter = (
            torch.as_tensor(array, device=frozen.device)
            for array in (self.about.traits.encode(dataset.annotators), *dataset.codes[:2])
        )
        pairs = self.inputs(dataset.items), item, head.standardised(profiles), voter
        joined, weight, mask = head.classifier(*pairs), head.weigh(*pairs), head.mask(*pairs)
        mask = torch.ones_like(weight) if mask is None else mask
        others = 1 - torch.eye(mask.shape[1], device=mask.device)
        whole, *without = (
            network.loss.log_probabilities(joined.logits(each)).exp()
            for each in (mask, *(mask * row for row in others))
        )
        push = whole[:, None] - torch.stack(without, dim=1)
        return Rationale(*(tensor.cpu().numpy() for tensor in (weight, mask > 0, push)))


AWARE = Architecture(every_annotator, AwareHead, predictor=AwarePredictor)
AWARE_HARD = Architecture(every_annotator, GatedHead, predictor=AwarePredictor)
AWARE_SOFT = Architecture(every_annotator, ExtractingHead, predictor=AwarePredictor)
