"""A generator opens or shuts a gate on each trait, post by post (after Lei et al. 2016).

The gates are hard-concrete (Louizos et al. 2018) and share a budget, so that traits compete. They
see only the text: a gate that saw the annotator could pass on a trait by staying shut.
"""

import torch
from torch import Tensor, nn

from dissensus.dataset import Dataset
from dissensus.models.heads import Head, Shape
from dissensus.models.kinds import aware
from dissensus.models.panel import Panel
from dissensus.models.settings import Settings

TEMPERATURE, STRETCH = 2 / 3, 0.1
BUDGET = 1.0  # gates open on a post, on average
OVERSPENDING, RENT = 0.3, 0.004
NOISE_ROWS = 4093


class GatedHead(aware.AwareHead):
    """Each label keeps one draw of noise, so that L-BFGS has a fixed function to solve."""

    noise: Tensor
    gated: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        traits = self.classifier.owners.shape[1]
        self.generator = nn.Linear(aware.HIDDEN, traits)
        nn.init.zeros_(self.generator.weight)
        nn.init.zeros_(self.generator.bias)
        self.register_buffer("noise", torch.rand(NOISE_ROWS, traits).logit(1e-4))
        self.register_buffer("gated", torch.tensor(False))

    def next_stage(self) -> bool:
        """Gates come second, or they would shut on traits that the classifier had yet to learn."""
        first = not self.gated
        self.gated.fill_(True)
        return first

    def log_odds(self, features: Tensor) -> Tensor:
        """Items × traits: that each gate is open."""
        return self.generator(self.classifier.hidden(features))

    def mask(
        self, features: Tensor, item: Tensor, profiles: Tensor, voter: Tensor
    ) -> Tensor | None:
        if not self.gated:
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
        if not self.gated:
            return 0.0
        spent = torch.sigmoid(self.log_odds(features)).sum(1)[item].mean()
        return len(item) * (RENT * spent + OVERSPENDING * (spent - BUDGET).relu().square())

    def penalty(self, strength: float) -> Tensor:
        gates = self.generator.weight.square().sum() + 0.1 * self.generator.bias.square().sum()
        return super().penalty(strength) + gates / 2


def panel(train: Dataset, settings: Settings) -> Panel:
    return aware.panel(train, settings)


def head(shape: Shape) -> Head:
    return GatedHead(shape)
