"""What a model must do to be evaluated, routed, queued and put before a jury.

`Predictor` is all that is required. The other protocols are optional abilities, which a caller
asks for with `isinstance`.
"""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from dissensus.data import Dataset, Scale
from dissensus.models.progress import Progress
from dissensus.models.voters import Voters


@runtime_checkable
class Predictor(Protocol):
    """Anything that says how likely each of its voters is to give a post each label.

    Attributes:
        scale: the labels.
        voters: whom it predicts: annotators, clusters, groups, or everyone as one.
    """

    scale: Scale
    voters: Voters

    def probabilities(self, posts: pd.DataFrame) -> np.ndarray:
        """Posts × voters × labels, for one post or more with `text` and optionally `context`."""


@runtime_checkable
class ReadsTraits(Protocol):
    """It can predict an annotator whom it has never seen, from the traits in `trait_names`."""

    trait_names: list[str]

    def probabilities_from_traits(self, posts: pd.DataFrame, traits: pd.DataFrame) -> np.ndarray:
        """Posts × annotators × labels, given a row of traits for each annotator."""


@runtime_checkable
class EncodesText(Protocol):
    """It turns posts into feature vectors, on which other models can be fitted."""

    def features(self, posts: pd.DataFrame) -> np.ndarray:
        """Posts × features."""


@runtime_checkable
class ReadsPassages(Protocol):
    """It judges a long post by its most severe passage."""

    def as_read(self, posts: pd.DataFrame) -> pd.DataFrame:
        """The posts, each with the part of its text that its prediction is made from."""


@runtime_checkable
class GivesLabels(Protocol):
    """It has a label of its own for each post, whatever its probabilities say, as a judge does."""

    def labels(self, posts: pd.DataFrame) -> np.ndarray:
        """For each post, a position in the scale."""


@runtime_checkable
class ReadsColumns(Protocol):
    """It needs more of a table than the texts, as a judge whose scores come with the posts does."""

    def columns_of(self, table: pd.DataFrame) -> pd.DataFrame:
        """What to join to the posts, or an error that says what the table lacks."""


@runtime_checkable
class HasDropout(Protocol):
    """It can say how far a prediction moves under noise (Gal & Ghahramani 2016)."""

    def dropout_variance(
        self, posts: pd.DataFrame, *, through_encoder: bool, progress: Progress
    ) -> np.ndarray:
        """For each post, the variance of its first voter's probabilities, summed over labels."""


@runtime_checkable
class KnowsItsLimits(Protocol):
    """It can tell which posts are unlike all that it learnt from."""

    def unfamiliar(self, posts: pd.DataFrame) -> np.ndarray:
        """For each post, whether it is unlike those."""


@runtime_checkable
class HasItemEffect(Protocol):
    """It can tell posts that split people from posts that it merely can't read."""

    def correlation(self, posts: pd.DataFrame) -> np.ndarray:
        """For each post, how far its votes go together, from 0 to 1. See `item_effect.py`."""


@runtime_checkable
class SummarisesCrowd(Protocol):
    """It can predict the whole pool without predicting each of thousands of voters."""

    def crowd(self, posts: pd.DataFrame) -> "Crowd":
        """The pool on these posts, with voters who are nearly alike as one."""

    def probabilities_of(
        self, posts: pd.DataFrame, post: np.ndarray, voter: np.ndarray
    ) -> np.ndarray:
        """Pairs × labels, for only these positions among the posts and the voters."""


class Crowd(NamedTuple):
    """What a pool's voters say of some posts.

    Attributes:
        probabilities: posts × voters × labels.
        weights, sizes: how much each counts in the expected shares, and in a count of votes.
    """

    probabilities: np.ndarray
    weights: np.ndarray
    sizes: np.ndarray


class Rationale(NamedTuple):
    """A row for each annotation, and a column for each of the predictor's `trait_names`.

    Attributes:
        weight: the gate's chance, or the saliency. Its mean is the trait's importance.
        kept: whether the classifier read the trait.
        push: also × labels: how far each probability is from where it would be without the trait.
    """

    weight: np.ndarray
    kept: np.ndarray
    push: np.ndarray


@runtime_checkable
class GivesRationales(ReadsTraits, Protocol):
    """It can say what each trait added to each label (Davani 2022, chapter 5)."""

    def rationale(self, dataset: Dataset) -> Rationale:
        """For a dataset's annotations, whether or not it has seen their annotators."""
