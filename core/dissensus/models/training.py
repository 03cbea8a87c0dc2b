"""Training any model in the catalog, and opening it again. Held-out items never come here."""

from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Protocol

from dissensus.data import Dataset
from dissensus.models.card import Card
from dissensus.models.catalog import MODELS
from dissensus.models.encoders import EncoderId
from dissensus.models.predictor import Predictor
from dissensus.models.progress import Progress, silently
from dissensus.models.settings import Settings
from dissensus.models.thresholds import fit_thresholds, sample_for_thresholds


@dataclass(frozen=True)
class StoredModel:
    """A trained model's card and files.

    Attributes:
        cache: the folder of encoded texts.
        device: where to predict; by default the fastest.
        live: whether it is for a service, which scores a few posts at a time and keeps none.
    """

    card: Card
    folder: Path
    cache: Path | None = None
    device: str | None = None
    live: bool = False

    def load(self) -> Predictor:
        """The model, ready to predict."""
        return kind_of(self.card.settings.model).load(self)


@dataclass(frozen=True)
class Training:
    """One model to train.

    Attributes:
        validation: the items that choose the penalty, the epoch and the thresholds.
        folder: where its files go, as JSON, Parquet or safetensors. Fine-tuning resumes from there.
        cache: the folder of encoded texts.
        encoder: one that has been identified already, in place of the one that the settings name.
        marks_unfamiliar: whether to store what the posts are like, which a baseline has no use for.
    """

    train: Dataset
    validation: Dataset
    settings: Settings
    folder: Path
    cache: Path | None = None
    encoder: EncoderId | None = None
    progress: Progress = silently
    marks_unfamiliar: bool = True

    def run(self) -> StoredModel:
        """Train it."""
        self.settings.check_against(self.train)
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.stored(kind_of(self.settings.model).fit(self))

    def stored(self, card: Card) -> StoredModel:
        """The model with this card, whose files are in the `folder`."""
        return StoredModel(card, self.folder, self.cache, self.settings.device)

    def card_for(self, predictor: Predictor) -> Card:
        """The card of a predictor that has learnt `train`, with thresholds from `validation`."""
        voters = predictor.voters
        sample = sample_for_thresholds(self.validation, voters)
        thresholds = fit_thresholds(predictor.probabilities(sample.items), voters, sample)
        return Card(self.settings, predictor.scale, voters, thresholds)


class Kind(Protocol):
    """What an entry in the catalog points to: a class with these methods, or an `Architecture`."""

    def fit(self, training: Training) -> Card:
        """Learn, write the model's files, and return `training.card_for` it."""

    def load(self, stored: StoredModel) -> Predictor:
        """Read what `fit` wrote."""


def kind_of(model: str) -> Kind:
    """A model's code, imported only now because it may need torch."""
    return resolve_name(f"dissensus.models.kinds.{MODELS[model].code}")
