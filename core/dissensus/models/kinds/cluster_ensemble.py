"""A classifier for each cluster, trained on that cluster's own majority (Lo & Basile 2023)."""

from dissensus.clustering.clusters import cluster_annotators
from dissensus.dataset import Dataset
from dissensus.models.heads import Head, Shape
from dissensus.models.panel import Panel
from dissensus.models.settings import Settings


def panel(train: Dataset, settings: Settings) -> Panel:
    clusters = cluster_annotators(train, settings.clustering, settings.clusters).clusters
    return Panel.of_groups("cluster", clusters.map("Cluster {}".format), train, settings.min_labels)


def head(shape: Shape) -> Head:
    return Head(shape)
