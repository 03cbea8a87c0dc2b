"""What is settled before any weight is learnt, and the embeddings that training will read."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
import torch

from dissensus.data import Dataset, DissensusError
from dissensus.models import ngrams
from dissensus.models.card import InputFormat
from dissensus.models.catalog import MODELS
from dissensus.models.encoders import EncoderId, default_encoder, identify
from dissensus.models.neural.devices import choose_device
from dissensus.models.neural.encoder import Passage
from dissensus.models.neural.features import POSTS_AT_ONCE, FrozenFeatures, passages_of
from dissensus.models.neural.network import Head, Network, Shape
from dissensus.models.prediction import POSTS_A_BATCH
from dissensus.models.progress import Progress
from dissensus.models.settings import Settings
from dissensus.models.training import Training
from dissensus.models.trait_coding import TraitCoding
from dissensus.models.voters import Examples, Voters


@dataclass(frozen=True)
class TrainingPlan:
    """Who votes, what is read, and the labels to learn and to validate on."""

    dataset: Dataset
    settings: Settings
    voters: Voters
    head: type[Head]
    encoder: EncoderId
    input_format: InputFormat
    traits: TraitCoding
    training: Examples
    validation: Examples

    @classmethod
    def of(cls, training: Training, voters: Voters, head: type[Head]) -> "TrainingPlan":
        """Settle the rest from the training items; the encoder too, unless it is given."""
        train, settings = training.train, training.settings
        parts = train, training.validation
        examples = [Examples(part.items, voters.targets(part)) for part in parts]
        for name, part in zip(("training", "validation"), examples, strict=True):
            if not len(part.targets.item):
                raise DissensusError(
                    f"The {name} items give {settings.model} nothing to learn from: they are all "
                    "tied, or labelled only by annotators who have no training labels."
                )
        encoder = training.encoder or identify(
            settings.encoder or default_encoder(train.items["text"])
        )
        context = "context" in train.items and bool(train.items["context"].notna().any())
        known = ngrams.vocabulary(train.items["text"].tolist()) if settings.reads_spelling else []
        input_format = InputFormat(context, context and settings.pair, bool(known), known)
        entry, traits = MODELS[settings.model], TraitCoding()
        if entry.reads_traits:
            traits = TraitCoding.of(train.annotators, mark_gaps=entry.gives_rationales)
        return cls(train, settings, voters, head, encoder, input_format, traits, *examples)

    @property
    def members(self) -> list[int | None]:
        """Whom each fine-tuned encoder serves: one voter of an ensemble, or None for all."""
        independent = MODELS[self.settings.model].independent
        return list(range(len(self.voters))) if independent else [None]

    @cached_property
    def learnt(self) -> Examples:
        """The training examples, and then those for validation."""
        return self.training.followed_by(self.validation)

    def new_network(self, features: torch.Tensor) -> Network:
        """An untrained network for these training features."""
        torch.manual_seed(self.settings.seed)
        sizes = features.shape[1], self.learnt.distinct_posts
        shape = Shape.of(*sizes, self.input_format, self.voters, self.dataset.scale, self.traits)
        network = Network(self.head, shape, self.settings.focal_loss).to(features.device)
        network.standardise_like(features)
        profiles = self.traits.encode(self.dataset.annotators.reindex(self.voters.names))
        network.head.prepare(torch.as_tensor(profiles), len(self.training.targets.label))
        if self.settings.class_weights:
            network.loss.balance(torch.as_tensor(self.training.targets.label))
        return network


class PrecomputedEmbeddings:
    """A second cache in a folder, with only the vectors that some fits will read.

    A vector's last digits depend on the texts that it was encoded beside, and training magnifies
    them. So texts are encoded here in the batches in which training would meet them.
    """

    def __init__(self, folder: Path, cache: Path) -> None:
        self.folder = folder
        self._cache = cache
        self._held: dict[EncoderId, set[Passage]] = defaultdict(set)

    def add(self, plan: TrainingPlan, to_test: pd.DataFrame, progress: Progress) -> None:
        """Add the posts of one fit."""
        device = choose_device("cpu" if plan.settings.device == "cpu" else None)
        frozen, copy = (
            FrozenFeatures(plan.encoder, device, cache) for cache in (self._cache, self.folder)
        )
        held = self._held[plan.encoder]
        for posts in (*_pieces(plan.learnt.posts, POSTS_AT_ONCE), *_pieces(to_test, POSTS_A_BATCH)):
            if new := list(set(passages_of(posts, plan.input_format)) - held):
                vectors = frozen.of_passages(new, progress).cpu().numpy()
                copy.cache.put([passage.key for passage in new], vectors)
                held.update(new)


def _pieces(posts: pd.DataFrame, size: int) -> list[pd.DataFrame]:
    return [posts.iloc[start : start + size] for start in range(0, len(posts), size)]
