"""Shared layers and one sigmoid output for each annotator (Davani 2022, section 4.2.3)."""

from torch import Tensor
from torch.nn.functional import pad

from dissensus.dataset import Dataset
from dissensus.models.heads import Head, Shape, SharedLayerHead
from dissensus.models.panel import Panel
from dissensus.models.settings import Settings


class SigmoidHead(SharedLayerHead):
    """A softmax over (0, z) is the sigmoid of z."""

    def to_logits(self, outputs: Tensor) -> Tensor:
        return pad(outputs, (1, 0))


def panel(train: Dataset, settings: Settings) -> Panel:
    return Panel.of_annotators(train, settings.min_labels)


def head(shape: Shape) -> Head:
    return SigmoidHead(shape._replace(labels=1))
