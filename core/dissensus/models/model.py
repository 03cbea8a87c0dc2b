"""A trained model, ready to predict."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors import SafetensorError
from safetensors.torch import load, save

from dissensus.errors import DissensusError
from dissensus.models.card import Card
from dissensus.models.catalog import kind_of
from dissensus.models.device import choose_device
from dissensus.models.features import FrozenFeatures
from dissensus.models.heads import Shape
from dissensus.models.network import Network
from dissensus.models.panel import Panel
from dissensus.models.prediction import Prediction, joined, predict_from
from dissensus.models.profiles import TraitCoding
from dissensus.models.progress import Progress, Step, silently
from dissensus.scale import Scale

ITEMS_A_BATCH = 2_000


def shape_for(features: int, panel: Panel, scale: Scale, traits: TraitCoding) -> Shape:
    """The sizes of a model's head."""
    return Shape(features, len(panel.voters), len(scale), scale.kind == "ordinal", traits.width)


class Model:
    """A card, the weights that go with it, and the encoder that feeds them."""

    def __init__(self, card: Card, network: Network, features: FrozenFeatures) -> None:
        self.card = card
        self.network = network.eval()
        self.features = features

    @classmethod
    def restore(cls, card: Card, weights: bytes, cache: Path | None = None) -> "Model":
        """The model that `weights()` came from, on the fastest device here."""
        shape = shape_for(card.features, card.panel, card.scale, card.traits)
        network = Network(kind_of(card.settings.model).head(shape), card.features)
        try:
            network.load_state_dict(load(weights))
        except (SafetensorError, RuntimeError) as error:
            raise DissensusError("The run's weights are damaged. Train it again.") from error
        device = choose_device()
        return cls(card, network.to(device), FrozenFeatures(card.encoder, device, cache))

    def weights(self) -> bytes:
        """The weights, as safetensors."""
        return save({name: value.cpu() for name, value in self.network.state_dict().items()})

    def probabilities(self, posts: pd.DataFrame, strangers: np.ndarray | None = None) -> np.ndarray:
        """Posts × voters × labels, for a table with `text` and optionally `context`."""
        features = torch.as_tensor(
            self.features.of_posts(posts, self.card.reading), device=self.features.device
        )
        return self.network.probabilities(features, strangers)

    def predict(
        self,
        posts: pd.DataFrame,
        post: np.ndarray,
        annotators: pd.Series,
        profiles: pd.DataFrame | None = None,
        progress: Progress = silently,
    ) -> Prediction:
        """What the pool says of each post, and what `annotators[i]` says of `posts[post[i]]`.

        `post` must be sorted. Only a batch of the voters' probabilities is held at a time. A model
        that reads traits predicts annotators whom it hasn't seen from their `profiles`.
        """
        card, strangers = self.card, None
        voter, sizes = card.panel.seats(annotators), card.panel.sizes
        if profiles is not None and card.traits.width:
            profiles = profiles.drop(card.panel.voters, errors="ignore").dropna(how="all")
            strangers, seat = card.traits.encode(profiles), profiles.index.get_indexer(annotators)
            voter = np.where(seat >= 0, len(sizes) + seat, voter)
            sizes = np.append(sizes, np.zeros(len(profiles)))  # they get no vote in the pool
        parts = []
        for start in range(0, len(posts), ITEMS_A_BATCH):
            progress(Step("Predicting", start, len(posts)))
            asked = slice(*np.searchsorted(post, [start, start + ITEMS_A_BATCH]))
            parts.append(
                predict_from(
                    self.probabilities(posts.iloc[start : start + ITEMS_A_BATCH], strangers),
                    post[asked] - start,
                    voter[asked],
                    sizes=sizes,
                    scale=card.scale,
                    thresholds=card.thresholds,
                )
            )
        return joined(parts)
