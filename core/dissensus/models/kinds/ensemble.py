"""An independent classifier for each annotator (Davani 2022, section 4.2.2)."""

from dissensus.dataset import Dataset
from dissensus.models.heads import Head, LayerHead, Shape
from dissensus.models.panel import Panel
from dissensus.models.settings import Settings


def panel(train: Dataset, settings: Settings) -> Panel:
    return Panel.of_annotators(train, settings.min_labels)


def head(shape: Shape) -> Head:
    return LayerHead(shape)
