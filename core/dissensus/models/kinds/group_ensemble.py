"""A classifier for each demographic group, on that group's own majority (after Frenda et al.)."""

from dissensus.dataset import Dataset
from dissensus.models.heads import Head, LayerHead, Shape
from dissensus.models.panel import Panel
from dissensus.models.settings import Settings


def panel(train: Dataset, settings: Settings) -> Panel:
    return Panel.of_groups("group", train.groups(settings.trait or ""), train, settings.min_labels)


def head(shape: Shape) -> Head:
    return LayerHead(shape)
