"""Independent classifiers: one on the majority, or one for each annotator, cluster or group."""

import pandas as pd
import torch
from torch import Tensor

from dissensus.clustering.clusters import cluster_annotators
from dissensus.data import Dataset
from dissensus.models.neural.architecture import Architecture
from dissensus.models.neural.network import LayerHead, Reduction, Shape
from dissensus.models.neural.scaling import MOST_POSTS_MEASURED
from dissensus.models.settings import Settings
from dissensus.models.voters import Examples, Voters

MOST_COMPONENTS = 768


class PrincipalComponents(Reduction):
    """The directions in which the posts' features vary most."""

    axes: Tensor

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.width = min(MOST_COMPONENTS, shape.features, shape.posts)
        self.register_buffer("axes", torch.zeros(shape.features, self.width, dtype=torch.half))

    def fit(self, features: Tensor, examples: Examples) -> Tensor:
        sample = features[:: len(features) // MOST_POSTS_MEASURED + 1].float()
        self.axes.copy_(torch.pca_lowrank(sample.cpu(), self.width)[2])
        return torch.cat([self(piece.float()) for piece in features.split(MOST_POSTS_MEASURED)])

    def forward(self, features: Tensor) -> Tensor:
        return features @ self.axes.float()


class ManyLayersHead(LayerHead):
    """A weight for every feature and annotator would be too many, so it reads components."""

    @classmethod
    def reduction(cls, shape: Shape) -> Reduction | None:
        return PrincipalComponents(shape) if shape.posts else None


def training_clusters(train: Dataset, settings: Settings) -> pd.Series:
    """Each annotator's cluster, found from the training labels alone."""
    if isinstance(settings.clustering, str):
        return cluster_annotators(train, settings.clustering, settings.clusters).as_groups()
    return settings.clustering.refit(train)


def each_annotator(train: Dataset, settings: Settings) -> Voters:
    """A voter for each annotator (Davani 2022, section 4.2.2)."""
    return Voters.of_annotators(train, settings.min_labels)


def every_annotator(train: Dataset, settings: Settings) -> Voters:
    """Nobody is left out, for a head that is shared or that shrinks those with few labels."""
    return Voters.of_votes() if train.anonymous else Voters.of_annotators(train)


def each_cluster(train: Dataset, settings: Settings) -> Voters:
    """A voter for each cluster, which learns that cluster's own majority (Lo & Basile 2023)."""
    clusters = training_clusters(train, settings)
    return Voters.of_groups("cluster", clusters, train, settings.min_labels)


def each_group(train: Dataset, settings: Settings) -> Voters:
    """The same for each demographic group (after Frenda et al. 2023)."""
    return Voters.of_groups("group", train.groups(settings.trait or ""), train, settings.min_labels)


MAJORITY = Architecture(lambda train, settings: Voters.of_everyone(train), LayerHead)
ENSEMBLE = Architecture(each_annotator, ManyLayersHead, by_vote=True)
CLUSTER_ENSEMBLE = Architecture(each_cluster, LayerHead, by_vote=True)
GROUP_ENSEMBLE = Architecture(each_group, LayerHead, by_vote=True)
