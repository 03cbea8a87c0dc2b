"""The models on offer. A new one is a file in `kinds/` and an entry here."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from dissensus.dataset import Dataset
    from dissensus.models.heads import Head, Shape
    from dissensus.models.panel import Panel
    from dissensus.models.settings import Settings


class Kind(Protocol):
    """What a file in `kinds/` defines."""

    def panel(self, train: "Dataset", settings: "Settings") -> "Panel":
        """The voters, decided from training labels alone."""

    def head(self, shape: "Shape") -> "Head":
        """The layers from a text's features to every voter's logits."""


@dataclass(frozen=True)
class Entry:
    """How to introduce a model."""

    summary: str
    source: str


MODELS = {
    "majority": Entry("One classifier on the majority labels: the usual practice.", "baseline"),
    "multi-task": Entry("Shared layers, and a head for each annotator.", "Davani 2022"),
    "cluster-ensemble": Entry(
        "A classifier for each cluster of annotators, on that cluster's own majority.",
        "Lo & Basile 2023",
    ),
}
DEFAULT_MODEL = "multi-task"


def kind_of(model: str) -> Kind:
    """A model's code, imported only now because it needs torch."""
    return import_module(f"dissensus.models.kinds.{model.replace('-', '_')}")
