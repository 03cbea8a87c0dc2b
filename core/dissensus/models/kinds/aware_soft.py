"""A trained `aware` model picks the traits, and a fresh one reads only those (Jain et al. 2020)."""

import math

import torch
from torch import Tensor

from dissensus.dataset import Dataset
from dissensus.models.heads import Head, Shape
from dissensus.models.kinds import aware
from dissensus.models.panel import Panel
from dissensus.models.settings import Settings

KEPT_SHARE = 1 / 3


class ExtractingHead(aware.AwareHead):
    """Trained first as `aware`, which then becomes the scorer."""

    extracting: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.scorer = aware.Classifier(shape).requires_grad_(False)
        self.register_buffer("extracting", torch.tensor(False))

    def next_stage(self) -> bool:
        if self.extracting:
            return False
        self.scorer, self.classifier = self.classifier, self.scorer
        self.scorer.requires_grad_(False)
        self.classifier.requires_grad_(True)
        self.extracting.fill_(True)
        return True

    @torch.no_grad()
    def mask(
        self, features: Tensor, item: Tensor, profiles: Tensor, voter: Tensor
    ) -> Tensor | None:
        if not self.extracting:
            return None
        saliency = self.weigh(features, item, profiles, voter)
        kept = saliency.topk(math.ceil(KEPT_SHARE * saliency.shape[1])).indices
        return torch.zeros_like(saliency).scatter_(1, kept, 1.0)

    def weigh(self, features: Tensor, item: Tensor, profiles: Tensor, voter: Tensor) -> Tensor:
        return self.scorer(features, item, profiles, voter).saliency()


def panel(train: Dataset, settings: Settings) -> Panel:
    return aware.panel(train, settings)


def head(shape: Shape) -> Head:
    return ExtractingHead(shape)
