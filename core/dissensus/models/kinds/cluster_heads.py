"""Multi-task with a head for each cluster, for very many annotators (Davani 2022, 4.5.2)."""

from dissensus.dataset import Dataset
from dissensus.models.heads import Head, Shape, SharedLayerHead
from dissensus.models.kinds.cluster_ensemble import training_clusters
from dissensus.models.panel import Panel
from dissensus.models.settings import Settings


def panel(train: Dataset, settings: Settings) -> Panel:
    clusters = training_clusters(train, settings)
    return Panel.of_groups("cluster", clusters, train, settings.min_labels, by_majority=False)


def head(shape: Shape) -> Head:
    return SharedLayerHead(shape)
