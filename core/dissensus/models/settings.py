"""Everything that can be chosen about a model and its training."""

from dataclasses import dataclass
from typing import Any

from dissensus.clustering.clusters import SavedClustering
from dissensus.clustering.representations import METHODS
from dissensus.data import Dataset, DissensusError, unknown
from dissensus.data.dataset import ANONYMOUS
from dissensus.data.files import as_record
from dissensus.data.wording import listing
from dissensus.models.catalog import DEFAULT_MODEL, MODELS
from dissensus.models.trait_coding import TraitCoding

JUDGE = "outside judge"  # in place of a model's name, for a run that trains nothing
DEVICES = ("cuda", "mps", "cpu")
FROZEN_EPOCHS, TUNING_EPOCHS = 14, 4
MEMORY_ADVICE = (
    "Free some memory and resume, or train again with a smaller batch size, a smaller encoder, or "
    "without fine-tuning."
)

_BERT = {"encoder": "google-bert/bert-base-uncased", "fine_tune": True, "batch_size": 16}
PRESETS: dict[str, dict[str, Any]] = {
    "davani": _BERT | {"learning_rate": 1e-7, "epochs": 3, "patience": 3},
    "lo-basile": _BERT | {"learning_rate": 5e-5, "epochs": 10, "patience": 2, "pair": True},
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What to train, and how.

    Attributes:
        model: a name from the catalog.
        encoder: a Hugging Face name or a local folder; by default, chosen by the texts' language.
        fine_tune: train the encoder too, with Adam at this `learning_rate` on batches of
            `batch_size` posts.
        pair: encode a text together with its context, not apart.
        spelling: read character n-grams too; by default, unless there are over 50,000 items.
        class_weights, focal_loss: make rare labels, or hard ones, count for more in training.
        seed: for the initial weights, the order of the posts and dropout.
        clustering, clusters: for a model whose voters are clusters, the method and k; or a saved
            clustering, whose recipe is run again on the training labels.
        trait: for a model whose voters are groups, the trait that makes them.
        min_labels: a voter with fewer training labels takes no part in the predicted majority.
        epochs: the most that training may take; by default 14 frozen, and 4 when fine-tuning.
        patience: training stops after this many epochs without a better validation loss.
        device: "cpu", "cuda" or "mps"; by default the fastest that is present.

    Example:
        >>> Settings(model="cluster-ensemble", clusters=4).most_epochs
        14
    """

    model: str = DEFAULT_MODEL
    encoder: str | None = None
    fine_tune: bool = False
    learning_rate: float = 3e-5
    batch_size: int = 16
    pair: bool = False
    spelling: bool | None = None
    class_weights: bool = False
    focal_loss: bool = False
    seed: int = 0
    clustering: str | SavedClustering = "lean"
    clusters: int | None = None
    trait: str | None = None
    min_labels: int = 20
    epochs: int | None = None
    patience: int = 2
    device: str | None = None

    def __post_init__(self) -> None:
        if self.model not in (*MODELS, JUDGE):
            raise unknown("model", self.model, MODELS)
        if isinstance(self.clustering, str) and self.clustering not in METHODS:
            raise unknown("clustering method", self.clustering, METHODS)
        if self.device not in (None, *DEVICES):
            raise unknown("device", str(self.device), DEVICES)
        for name in ("epochs", "patience", "clusters", "batch_size"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise DissensusError(f"The number for {name.replace('_', ' ')} must be at least 1.")
        if not 0 < self.learning_rate <= 1:
            raise DissensusError("The learning rate must be above 0 and at most 1; 3e-5 is usual.")
        if not 0 <= self.seed < 2**32:
            raise DissensusError(f"The seed must be from 0 to {2**32 - 1}.")

    @classmethod
    def preset(cls, name: str, **changes: Any) -> "Settings":
        """A paper's training settings.

        Args:
            name: "davani" or "lo-basile".
            changes: any fields to set otherwise, such as `model="multi-task"`.
        """
        if name not in PRESETS:
            raise unknown("preset", name, PRESETS)
        return cls(**PRESETS[name] | changes)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Settings":
        """The inverse of `dataclasses.asdict`."""
        return as_record(cls, fields)

    @property
    def most_epochs(self) -> int:
        """`epochs`, or its default."""
        return self.epochs or (TUNING_EPOCHS if self.fine_tune else FROZEN_EPOCHS)

    @property
    def reads_spelling(self) -> bool:
        """`spelling`, or its default."""
        return self.spelling is not False

    def check_against(self, dataset: Dataset) -> None:
        """Refuse a dataset that this model can't learn from."""
        if self.model == JUDGE:
            raise DissensusError("An outside judge is audited, not trained.")
        entry = MODELS[self.model]
        if dataset.anonymous and not entry.on_anonymous_votes:
            raise DissensusError(f"{ANONYMOUS} Train {DEFAULT_MODEL} instead of {self.model}.")
        if len(dataset.scale) < 2:
            raise DissensusError("Everyone gave the same label, so there is nothing to learn.")
        if self.fine_tune and not entry.neural:
            raise DissensusError(f"{self.model} has no encoder to fine-tune.")
        if entry.binary_only and dataset.scale.kind != "binary":
            raise DissensusError(
                f"{self.model} has one yes-or-no output an annotator, and these labels are "
                f"{dataset.scale.kind}. Binarise them when importing, or train multi-task."
            )
        if dataset.annotations.empty and self.model != "majority":
            raise DissensusError(
                "This dataset has no annotators, so only majority can train on it."
            )
        if entry.gives_rationales and not TraitCoding.of(dataset.annotators).names:
            raise DissensusError(
                f"{self.model} learns from the annotators' traits, and this dataset has none that "
                "several of them share. Import it with an annotator file."
            )
        if entry.needs_trait and (self.trait is None or dataset.groups(self.trait).isna().all()):
            raise DissensusError(
                f"{self.model} needs a trait that annotators have (--by). This dataset's are: "
                f"{listing(dataset.traits, most=20) or 'none'}."
            )
