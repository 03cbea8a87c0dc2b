"""A trained encoder and head as a `Predictor`."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from dissensus.models.card import member_folder
from dissensus.models.encoders import EncoderId
from dissensus.models.neural.devices import choose_device, out_of_memory_as_advice
from dissensus.models.neural.encoder import Passage
from dissensus.models.neural.features import FrozenFeatures, post_features
from dissensus.models.neural.network import Head, Network, Shape
from dissensus.models.progress import Progress, Step
from dissensus.models.training import StoredModel

DROPOUT_RATE = 0.1
PASSES, PASSES_THROUGH_ENCODER = 50, 10


class Member(NamedTuple):
    """An encoder and the network on it. Only a fine-tuned ensemble has more than one."""

    network: Network
    features: FrozenFeatures


class NeuralPredictor:
    """A `Predictor` that `EncodesText` and `HasDropout`. Its weights are read on first use."""

    def __init__(self, stored: StoredModel, head: type[Head]) -> None:
        assert stored.card.network
        self.scale = stored.card.scale
        self.voters = stored.card.voters
        self.about = stored.card.network
        self._stored = stored
        self._head = head
        self._device = choose_device(stored.device)

    @out_of_memory_as_advice()
    def probabilities(self, posts: pd.DataFrame) -> np.ndarray:
        """Posts × voters × labels."""

        def of_member(number: int) -> np.ndarray:
            network, features = self.member(number)
            return network.probabilities(
                network.standardised(features.of_posts(posts, self.about.input_format))
            )

        if len(self.about.tuned) <= 1:
            return of_member(0)
        return np.stack([of_member(n)[:, n].copy() for n in range(len(self.about.tuned))], axis=1)

    def features(self, posts: pd.DataFrame) -> np.ndarray:
        """Posts × features, as the first member's head reads them."""
        return self.inputs(posts).cpu().numpy()

    def inputs(self, posts: pd.DataFrame) -> Tensor:
        network, features = self.member(0)
        return network.standardised(features.of_posts(posts, self.about.input_format))

    @torch.inference_mode()
    def dropout_variance(
        self, posts: pd.DataFrame, *, through_encoder: bool, progress: Progress
    ) -> np.ndarray:
        """The head's inputs always drop out.

        The encoder's own layers do only if asked, since every pass must then encode the posts anew.
        """
        (network, frozen), input_format = self.member(0), self.about.input_format

        def noisily(passages: list[Passage]) -> Tensor:
            places, vectors = zip(*frozen.encoder.embed(passages, dropout=True), strict=True)
            ordered = np.concatenate(vectors)[np.argsort(np.concatenate(places))]
            return torch.as_tensor(ordered, device=frozen.device)

        features, draws = frozen.of_posts(posts, input_format), []
        passes = PASSES_THROUGH_ENCODER if through_encoder else PASSES
        torch.manual_seed(self._stored.card.settings.seed)
        for done in range(passes):
            if through_encoder:
                progress(Step("Measuring uncertainty", done, passes))
                features = post_features(posts, input_format, noisily)
            noisy = network.mean + torch.dropout(features - network.mean, DROPOUT_RATE, train=True)
            draws.append(network.probabilities(network.standardised(noisy))[:, 0])
        return np.var(draws, axis=0).sum(axis=1)

    def member(self, number: int) -> Member:
        """One member. Those of an ensemble are read anew each time, to bound the memory."""
        return self._load(number) if len(self.about.tuned) > 1 else self._only_member

    @cached_property
    def _only_member(self) -> Member:
        return self._load(0)

    def _load(self, number: int) -> Member:
        about, folder = self.about, member_folder(self._stored.folder, number)
        shape = Shape.of(
            about.features, about.posts, about.input_format, self.voters, self.scale, about.traits
        )
        network = Network(self._head, shape, self._stored.card.settings.focal_loss)
        network.load(folder)
        encoder = about.encoder
        if about.tuned:
            encoder = EncoderId(str((folder / "encoder").resolve()), about.tuned[number].revision)
        features = FrozenFeatures(
            encoder, self._device, self._stored.cache, legacy=about.input_format.legacy
        )
        return Member(network.to(self._device).eval(), features)


class TraitPredictor(NeuralPredictor):
    """One that also `ReadsTraits`."""

    def __init__(self, stored: StoredModel, head: type[Head]) -> None:
        super().__init__(stored, head)
        self.trait_names = self.about.traits.names

    @out_of_memory_as_advice()
    def probabilities_from_traits(self, posts: pd.DataFrame, traits: pd.DataFrame) -> np.ndarray:
        """Posts × annotators × labels."""
        return self.member(0).network.probabilities(
            self.inputs(posts), self.about.traits.encode(traits)
        )
