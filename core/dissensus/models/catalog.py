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
    """How to introduce a model, and what it needs or reads.

    The voters of an `independent` model share nothing, so each fine-tunes an encoder of its own.
    """

    summary: str
    source: str
    binary_only: bool = False
    independent: bool = False
    needs_trait: bool = False
    reads_traits: bool = False
    reads_spelling: bool = False
    gives_rationales: bool = False


MODELS = {
    "majority": Entry("One classifier on the majority labels: the usual practice.", "baseline"),
    "pooled": Entry(
        "One shared classifier, from which each annotator departs as far as their labels show.",
        "ours",
        reads_traits=True,
        reads_spelling=True,
    ),
    "multi-task": Entry("Shared layers, and a head for each annotator.", "Davani 2022"),
    "cluster-ensemble": Entry(
        "A classifier for each cluster of annotators, on that cluster's own majority.",
        "Lo & Basile 2023",
        independent=True,
    ),
    "ensemble": Entry(
        "An independent classifier for each annotator.", "Davani 2022", independent=True
    ),
    "multi-label": Entry(
        "Shared layers, and one yes-or-no output for each annotator.",
        "Davani 2022",
        binary_only=True,
    ),
    "cluster-heads": Entry("Shared layers, and a head for each cluster.", "Davani 2022, proposed"),
    "group-ensemble": Entry(
        "A classifier for each group of a trait, on that group's own majority.",
        "Frenda et al. 2023",
        independent=True,
        needs_trait=True,
    ),
    **{
        name: Entry(
            summary, "Davani 2022", reads_traits=True, reads_spelling=True, gives_rationales=True
        )
        for name, summary in {
            "aware": "The text joined with the annotator's traits.",
            "aware-hard": "The same, through gates that learn which traits to read on each post.",
            "aware-soft": "The same, on only the traits that a first model leant on most.",
        }.items()
    },
}
DEFAULT_MODEL = "pooled"


def kind_of(model: str) -> Kind:
    """A model's code, imported only now because it needs torch."""
    return import_module(f"dissensus.models.kinds.{model.replace('-', '_')}")
