"""A classifier for each cluster, trained on that cluster's own majority (Lo & Basile 2023)."""

import pandas as pd

from dissensus.clustering.clusters import cluster_annotators
from dissensus.dataset import Dataset
from dissensus.models.heads import Head, LayerHead, Shape
from dissensus.models.panel import Panel
from dissensus.models.settings import Settings


def panel(train: Dataset, settings: Settings) -> Panel:
    return Panel.of_groups(
        "cluster", training_clusters(train, settings), train, settings.min_labels
    )


def head(shape: Shape) -> Head:
    return LayerHead(shape)


def training_clusters(train: Dataset, settings: Settings) -> pd.Series:
    """Each annotator's cluster, found from the training labels alone."""
    if isinstance(settings.clustering, str):
        return cluster_annotators(train, settings.clustering, settings.clusters).as_groups()
    return settings.clustering.refit(train)
