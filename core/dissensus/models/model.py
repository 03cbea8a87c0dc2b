"""A trained model, ready to predict."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.models.card import Card, member_folder
from dissensus.models.device import choose_device, out_of_memory_as_advice
from dissensus.models.encoder_choice import EncoderId
from dissensus.models.features import FrozenFeatures
from dissensus.models.network import Network, network_for
from dissensus.models.prediction import Prediction, expected_shares, joined, predict_from
from dissensus.models.progress import Progress, Step, silently

ITEMS_A_BATCH, CHANCES_A_BATCH = 2_000, 4_000_000


class Member(NamedTuple):
    """An encoder and the network on it. Only a fine-tuned ensemble has more than one."""

    network: Network
    features: FrozenFeatures


class Model:
    """A card, and the folder with the weights that go with it."""

    def __init__(
        self, card: Card, folder: Path, cache: Path | None = None, device: str | None = None
    ) -> None:
        self.card = card
        self.folder = folder
        self._cache = cache
        self._device = choose_device(device)

    def member(self, number: int) -> Member:
        """One member. Those of an ensemble are read anew each time, to bound the memory."""
        return self._load(number) if len(self.card.tuned) > 1 else self._only_member

    def features(self, posts: pd.DataFrame) -> np.ndarray:
        """Posts × features, as the first member's head reads them."""
        network, features = self.member(0)
        return network.standardised(features.of_posts(posts, self.card.reading)).cpu().numpy()

    @out_of_memory_as_advice()
    def probabilities(self, posts: pd.DataFrame, strangers: np.ndarray | None = None) -> np.ndarray:
        """Posts × voters × labels, for a table with `text` and optionally `context`."""

        def of_member(number: int) -> np.ndarray:
            network, features = self.member(number)
            return network.probabilities(features.of_posts(posts, self.card.reading), strangers)

        if not len(posts):
            voters = len(self.card.panel.voters) + (0 if strangers is None else len(strangers))
            return np.zeros((0, voters, len(self.card.scale)), np.float32)
        if len(self.card.tuned) <= 1:
            return of_member(0)
        return np.stack([of_member(n)[:, n].copy() for n in range(len(self.card.tuned))], axis=1)

    def shares(self, posts: pd.DataFrame) -> np.ndarray:
        """Posts × labels: the expected split of the votes."""
        return expected_shares(self.probabilities(posts), self.card.panel.sizes)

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
        if profiles is not None and card.traits.names:
            profiles = profiles.drop(card.panel.voters, errors="ignore").dropna(how="all")
            strangers, seat = card.traits.encode(profiles), profiles.index.get_indexer(annotators)
            voter = np.where(seat >= 0, len(sizes) + seat, voter)
            sizes = np.append(sizes, np.zeros(len(profiles)))  # they get no vote in the pool
        parts, cells = [], len(sizes) * len(card.scale)
        size = (
            ITEMS_A_BATCH
            if len(card.tuned) > 1
            else min(ITEMS_A_BATCH, CHANCES_A_BATCH // cells + 1)
        )
        for start in range(0, max(len(posts), 1), size):
            progress(Step("Predicting", start, len(posts)))
            asked = slice(*np.searchsorted(post, [start, start + size]))
            parts.append(
                predict_from(
                    self.probabilities(posts.iloc[start : start + size], strangers),
                    post[asked] - start,
                    voter[asked],
                    sizes=sizes,
                    scale=card.scale,
                    thresholds=card.thresholds,
                )
            )
        return joined(parts)

    @cached_property
    def _only_member(self) -> Member:
        return self._load(0)

    def _load(self, number: int) -> Member:
        card, folder = self.card, member_folder(self.folder, number)
        network = network_for(card.settings, card.features, card.panel, card.scale, card.traits)
        network.load(folder)
        encoder = card.encoder
        if card.tuned:
            encoder = EncoderId(str((folder / "encoder").resolve()), card.tuned[number].revision)
        features = FrozenFeatures(encoder, self._device, self._cache)
        return Member(network.to(self._device).eval(), features)
