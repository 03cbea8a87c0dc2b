"""Shared layers under an output for each voter (Davani 2022, section 4.2.4)."""

import torch
from torch import Tensor, nn

from dissensus.data import Dataset
from dissensus.models.kinds.ensembles import each_annotator, training_clusters
from dissensus.models.neural.architecture import Architecture
from dissensus.models.neural.network import LayerHead, Shape
from dissensus.models.settings import Settings
from dissensus.models.voters import Voters

HIDDEN = 32


class SharedLayerHead(LayerHead):
    """A hidden layer that every label trains, under an output layer for each voter.

    The output layers start out equal and are held near that start, so the shared layer learns
    what voters have in common, and a voter's layer only how that voter differs.
    """

    start: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape._replace(features=HIDDEN))
        self.shared = nn.Linear(shape.features, HIDDEN)
        self.shared_bias = nn.Parameter(torch.zeros(shape.labels))
        self.register_buffer("start", nn.init.orthogonal_(torch.empty(HIDDEN, shape.labels)))

    def trunk(self, features: Tensor) -> tuple[Tensor, Tensor]:
        hidden = torch.tanh(self.shared(features))
        return hidden @ self.start + self.shared_bias, hidden

    def penalty(self, strength: float) -> Tensor:
        shared = strength * self.shared.weight.square().sum() + self.shared.bias.square().sum()
        return (shared + 10 * self.weight.square().sum() + 2 * self.bias.square().sum()) / 2


class SigmoidHead(SharedLayerHead):
    """One yes-or-no output a voter (section 4.2.3). A softmax over (0, z) is the sigmoid of z."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape._replace(labels=1))

    def to_logits(self, outputs: Tensor) -> Tensor:
        return nn.functional.pad(outputs, (1, 0))


def cluster_heads(train: Dataset, settings: Settings) -> Voters:
    """For very many annotators, a voter a cluster, which learns all its labels (section 4.5.2)."""
    clusters = training_clusters(train, settings)
    return Voters.of_groups("cluster", clusters, train, settings.min_labels, learn_majority=False)


MULTI_TASK = Architecture(each_annotator, SharedLayerHead, by_vote=True)
MULTI_LABEL = Architecture(each_annotator, SigmoidHead, by_vote=True)
CLUSTER_HEADS = Architecture(cluster_heads, SharedLayerHead, by_vote=True)
