"""A trained encoder and head as a `Predictor`."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from dissensus.models.card import LAYERS, LONGEST_TEXT, member_folder
from dissensus.models.encoders import EncoderId
from dissensus.models.familiarity import Familiarity, examples_of
from dissensus.models.neural.devices import choose_device, out_of_memory_as_advice
from dissensus.models.neural.encoder import Passage
from dissensus.models.neural.features import FrozenFeatures, as_written, passages_of, post_features
from dissensus.models.neural.network import Head, Network, Shape
from dissensus.models.prediction import CELLS_A_BATCH, POSTS_A_BATCH, expected_shares
from dissensus.models.progress import Progress, Step, silently
from dissensus.models.training import StoredModel, Training

DROPOUT_RATE = 0.1
PASSES, PASSES_THROUGH_ENCODER = 50, 10


class Member(NamedTuple):
    """An encoder and the network on it. Only a fine-tuned ensemble has more than one."""

    network: Network
    features: FrozenFeatures


class NeuralPredictor:
    """A `Predictor` that `EncodesText`, `ReadsPassages`, `HasDropout` and `KnowsItsLimits`.

    Its files are read on first use.
    """

    def __init__(self, stored: StoredModel, head: type[Head]) -> None:
        assert stored.card.network
        self.scale = stored.card.scale
        self.voters = stored.card.voters
        self.about = stored.card.network
        self._stored = stored
        self._head = head
        self._device = choose_device(stored.device)
        self._last_inputs: tuple[list[Passage], Tensor] | None = None

    @out_of_memory_as_advice()
    def probabilities(self, posts: pd.DataFrame) -> np.ndarray:
        """Posts × voters × labels."""
        if len(self.about.tuned) <= 1:
            return self.member(0).network.probabilities(self.inputs(posts))
        posts, columns = self.as_read(posts), []
        for number in range(len(self.about.tuned)):
            member = self.member(number)
            of_all = member.network.probabilities(self._inputs(posts, member))
            columns.append(of_all[:, number].copy())
        return np.stack(columns, axis=1)

    def features(self, posts: pd.DataFrame) -> np.ndarray:
        """Posts × features, as the first member's head would read each whole post."""
        return self._inputs(posts, self.member(0)).cpu().numpy()

    @out_of_memory_as_advice()
    @torch.inference_mode()
    def inputs(self, posts: pd.DataFrame) -> Tensor:
        """The `features` of the posts `as_read`. A prediction asks often, so the last are kept."""
        if len(posts) > POSTS_A_BATCH:
            starts = range(0, len(posts), POSTS_A_BATCH)
            return torch.cat([self.inputs(posts.iloc[at : at + POSTS_A_BATCH]) for at in starts])
        asked, last = as_written(posts, self.about.input_format), self._last_inputs
        if not (last and last[0] == asked):
            last = self._last_inputs = asked, self._inputs(self.as_read(posts), self.member(0))
        return last[1]

    @out_of_memory_as_advice()
    def as_read(self, posts: pd.DataFrame) -> pd.DataFrame:
        """The posts, with each long one's most severe passage, by the first member, as its text."""
        if self.about.input_format.legacy or not self.about.long_posts:
            return posts
        if all(len(text) <= self.about.long_posts.longer_than for text in posts["text"].tolist()):
            return posts
        cut = posts.assign(text=posts["text"].str[:LONGEST_TEXT])
        return self.about.long_posts.most_severe(cut, self.shares_as_written)

    @out_of_memory_as_advice()
    def unfamiliar(self, posts: pd.DataFrame) -> np.ndarray:
        """For each post, whether it is unlike all that it learnt from, or too long to read."""
        if not self.about.marks_unfamiliar:
            return np.zeros(len(posts), bool)
        texts = posts["text"].tolist()
        cut = np.array([len(text) > LONGEST_TEXT for text in texts], bool)
        return cut | self._familiarity.unfamiliar(texts, self._last_layer(posts))

    @out_of_memory_as_advice()
    def learn_familiarity(self, training: Training) -> Familiarity:
        """What the posts that it was trained on are like, to its own encoder."""
        posts = examples_of(pd.concat([training.train.items, training.validation.items]))
        return Familiarity.of(posts["text"].tolist(), self._last_layer(posts, training.progress))

    @torch.inference_mode()
    def dropout_variance(
        self, posts: pd.DataFrame, *, through_encoder: bool, progress: Progress
    ) -> np.ndarray:
        """For each post, the variance of the first voter's probabilities under dropout.

        The head's inputs always drop out. The encoder's own layers do only if asked, since every
        pass must then encode the posts anew.
        """
        (network, frozen), input_format = self.member(0), self.about.input_format

        def noisily(passages: list[Passage]) -> Tensor:
            places, vectors = zip(*frozen.encoder.embed(passages, dropout=True), strict=True)
            ordered = np.concatenate(vectors)[np.argsort(np.concatenate(places))]
            return torch.as_tensor(ordered, device=frozen.device)

        posts = self.as_read(posts)
        features, draws = frozen.of_posts(posts, input_format), []
        passes = PASSES_THROUGH_ENCODER if through_encoder else PASSES
        torch.manual_seed(self._stored.card.settings.seed)
        for done in range(passes):
            if through_encoder:
                progress(Step("Measuring uncertainty", done, passes))
                features = post_features(posts, input_format, noisily)
            # A post's variance is over the passes, so the posts of one pass can share a mask.
            mask = torch.dropout(torch.ones_like(network.mean), DROPOUT_RATE, train=True)
            noisy = (network.mean.lerp(each.float(), mask) for each in features.split(256))
            inputs = map(network.standardised, noisy)
            draws.append(np.concatenate([network.probabilities(each)[:, 0] for each in inputs]))
        return np.var(draws, axis=0).sum(axis=1)

    def member(self, number: int) -> Member:
        """One member. Those of an ensemble are read anew each time, to bound the memory."""
        return self._load(number) if len(self.about.tuned) > 1 else self._only_member

    def _inputs(self, posts: pd.DataFrame, member: Member) -> Tensor:
        """What a member's head reads of these very texts."""
        return member.network.standardised(member.features.of_posts(posts, self.about.input_format))

    @torch.inference_mode()
    def shares_as_written(self, posts: pd.DataFrame) -> np.ndarray:
        """Posts × labels: the pool's expected shares on these very texts, by the first member."""
        size = CELLS_A_BATCH // (len(self.voters) * len(self.scale)) + 1
        batches = self._inputs(posts, self.member(0)).split(size)
        return np.vstack([self._expected_shares(inputs) for inputs in batches])

    def _expected_shares(self, inputs: Tensor) -> np.ndarray:
        return expected_shares(self.member(0).network.probabilities(inputs), self.voters.weights)

    def _last_layer(self, posts: pd.DataFrame, progress: Progress = silently) -> np.ndarray:
        """Posts × dimensions: each whole post, in the first member's encoder's last layer."""
        passages = passages_of(posts, self.about.input_format)[: len(posts)]
        layers = self.member(0).features.of_passages(passages, progress).chunk(LAYERS, dim=1)
        return layers[-1].cpu().numpy()

    @cached_property
    def _familiarity(self) -> Familiarity:
        return Familiarity.load(self._stored.folder)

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
            encoder,
            self._device,
            self._stored.cache,
            legacy=about.input_format.legacy,
            live=self._stored.live,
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
        unseen = self.about.traits.encode(traits)
        return self.member(0).network.probabilities(self.inputs(posts), unseen)
