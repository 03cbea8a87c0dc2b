"""The baseline: one head, trained on majority labels."""

from dissensus.dataset import Dataset
from dissensus.models.heads import Head, LayerHead, Shape
from dissensus.models.panel import Panel
from dissensus.models.settings import Settings


def panel(train: Dataset, settings: Settings) -> Panel:
    return Panel.of_everyone(train)


def head(shape: Shape) -> Head:
    return LayerHead(shape)
