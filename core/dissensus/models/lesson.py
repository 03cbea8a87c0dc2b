"""Everything that is settled about a model before any weight is learnt."""

from dataclasses import dataclass

import pandas as pd
import torch

from dissensus.dataset import Dataset
from dissensus.errors import DissensusError
from dissensus.models.card import Reading
from dissensus.models.catalog import MODELS, kind_of
from dissensus.models.encoder_choice import EncoderId, default_encoder, identify
from dissensus.models.network import Network, network_for
from dissensus.models.panel import Panel, Targets
from dissensus.models.profiles import TraitCoding
from dissensus.models.settings import Settings


@dataclass(frozen=True)
class Examples:
    """Posts, and the voters' labels on them, sorted by post."""

    posts: pd.DataFrame
    targets: Targets

    def of_voter(self, voter: int | None) -> "Examples":
        """Only the labels of one voter; None keeps everyone's."""
        if voter is None:
            return self
        own = self.targets.voter == voter
        return Examples(self.posts, Targets(*(column[own] for column in self.targets)))


@dataclass(frozen=True)
class Lesson:
    """Who votes, what is read, and the labels to learn and to validate on."""

    dataset: Dataset
    settings: Settings
    panel: Panel
    encoder: EncoderId
    reading: Reading
    traits: TraitCoding
    training: Examples
    validation: Examples

    @classmethod
    def of(
        cls,
        train: Dataset,
        validation: Dataset,
        settings: Settings,
        encoder: EncoderId | None = None,
    ) -> "Lesson":
        """Settle these from the training items; the encoder too, unless it is given."""
        settings.check_against(train)
        entry, panel = MODELS[settings.model], kind_of(settings.model).panel(train, settings)
        examples = [Examples(part.items, panel.targets(part)) for part in (train, validation)]
        for name, part in zip(("training", "validation"), examples, strict=True):
            if not len(part.targets.item):
                raise DissensusError(
                    f"The {name} items give {settings.model} nothing to learn from: they are all "
                    "tied, or labelled only by annotators who have no training labels."
                )
        encoder = encoder or identify(settings.encoder or default_encoder(train.items["text"]))
        context = "context" in train.items and bool(train.items["context"].notna().any())
        reading = Reading(context, pair=context and settings.pair, spelling=settings.reads_spelling)
        traits = TraitCoding()
        if entry.reads_traits:
            traits = TraitCoding.of(train.annotators, mark_gaps=entry.gives_rationales)
        return cls(train, settings, panel, encoder, reading, traits, *examples)

    @property
    def members(self) -> list[int | None]:
        """Whom each fine-tuned encoder serves: one voter of an ensemble, or None for all."""
        independent = MODELS[self.settings.model].independent
        return list(range(len(self.panel.voters))) if independent else [None]

    def new_network(self, features: torch.Tensor) -> Network:
        """An untrained network for these training features."""
        torch.manual_seed(self.settings.seed)
        network = network_for(
            self.settings, features.shape[1], self.panel, self.dataset.scale, self.traits
        ).to(features.device)
        network.standardise_like(features, self.reading.spelling)
        profiles = self.traits.encode(self.dataset.annotators.reindex(self.panel.voters))
        network.head.meet(torch.as_tensor(profiles))
        if self.settings.class_weights:
            network.loss.balance(torch.as_tensor(self.training.targets.label))
        return network
