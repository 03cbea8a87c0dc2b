"""Everything that can be chosen about a model and its training."""

from dataclasses import dataclass, replace
from typing import Any

from dissensus.clustering.representations import METHODS
from dissensus.clustering.saved import SavedClustering
from dissensus.dataset import Dataset
from dissensus.errors import DissensusError, unknown
from dissensus.models.catalog import DEFAULT_MODEL, MODELS
from dissensus.wording import listing

DEVICES = ("cuda", "mps", "cpu")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What to train, and how.

    Attributes:
        model: a name from the catalog.
        encoder: a Hugging Face name or a local folder; by default, chosen by the texts' language.
        seed: for the initial weights.
        clustering, clusters: for a model whose voters are clusters, the method and k; or a saved
            clustering, whose recipe is run again on the training labels.
        trait: for a model whose voters are groups, the trait that makes them.
        min_labels: a voter with fewer training labels takes no part in the predicted majority.
        epochs: the most that training may take; by default, as suits the way of training.
        patience: training stops after this many epochs without a better validation loss.
        device: "cpu", "cuda" or "mps"; by default the fastest that is present.
    """

    model: str = DEFAULT_MODEL
    encoder: str | None = None
    seed: int = 0
    clustering: str | SavedClustering = "lean"
    clusters: int | None = None
    trait: str | None = None
    min_labels: int = 20
    epochs: int | None = None
    patience: int = 2
    device: str | None = None

    def __post_init__(self) -> None:
        if self.model not in MODELS:
            raise unknown("model", self.model, MODELS)
        if isinstance(self.clustering, str) and self.clustering not in METHODS:
            raise unknown("clustering method", self.clustering, METHODS)
        if self.device not in (None, *DEVICES):
            raise unknown("device", str(self.device), DEVICES)
        for name in ("epochs", "patience", "clusters"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise DissensusError(f"The number for {name} must be at least 1.")
        if not 0 <= self.seed < 2**32:
            raise DissensusError(f"The seed must be from 0 to {2**32 - 1}.")

    def check_against(self, dataset: Dataset) -> None:
        """Refuse a dataset that this model can't learn from."""
        entry = MODELS[self.model]
        if entry.binary_only and dataset.scale.kind != "binary":
            raise DissensusError(
                f"{self.model} has one yes-or-no output an annotator, and these labels are "
                f"{dataset.scale.kind}. Binarise them when importing, or train multi-task."
            )
        if dataset.annotations.empty and self.model != "majority":
            raise DissensusError(
                "This dataset has no annotators, so only majority can train on it."
            )
        if entry.needs_trait and (self.trait is None or dataset.groups(self.trait).isna().all()):
            raise DissensusError(
                f"{self.model} needs a trait that annotators have (--by). This dataset's are: "
                f"{listing(dataset.traits, most=20) or 'none'}."
            )

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Settings":
        """The inverse of `dataclasses.asdict`."""
        settings, saved = cls(**fields), fields["clustering"]
        if isinstance(saved, dict):
            return replace(settings, clustering=SavedClustering.from_json(saved))
        return settings
