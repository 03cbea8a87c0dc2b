"""From a predictor's probabilities to predicted labels, and to the one predicted majority."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.agreement.majority import alike
from dissensus.data import Scale
from dissensus.models.item_effect import pool_outlook
from dissensus.models.predictor import (
    Crowd,
    GivesLabels,
    HasItemEffect,
    KnowsItsLimits,
    Predictor,
    ReadsTraits,
    SummarisesCrowd,
)
from dissensus.models.progress import Progress, Step, silently
from dissensus.models.voters import UNSEEN, Voters

POSTS_A_BATCH, CELLS_A_BATCH = 2_000, 4_000_000
LARGEST_CROWD = 600  # voters, once a larger pool has been summarised


@dataclass(frozen=True)
class Thresholds:
    """Weights on the labels' probabilities that gave the best F1 on the validation items.

    The best decision for F1 is not the one with the least error: it flags more. On a binary
    scale, weights (t, 1 − t) are a threshold of t.
    """

    majority: list[float]
    individual: list[float]


class Majority(NamedTuple):
    """Each post's predicted majority `label`, and the `split` (posts × labels) that decides it."""

    label: np.ndarray
    split: np.ndarray


class PoolPrediction(NamedTuple):
    """What all the voters together say of each post. Labels are positions in the scale.

    Attributes:
        shares: posts × labels, the chance that an annotator gives each label.
        votes: posts × labels, how many voters are predicted to choose each label.
        label, label_for_f1: the predicted majority, decided for least error and for best F1.
        split: what decides `label`: the shares or, if the voters go by vote, those of the votes.
        uncertainty: the expected variance of people's votes.
        doubt: the chance that `label` is not the people's majority.
        unfamiliar: whether the post is unlike those that the model learnt from.
    """

    shares: np.ndarray
    votes: np.ndarray
    label: np.ndarray
    label_for_f1: np.ndarray
    split: np.ndarray
    uncertainty: np.ndarray
    doubt: np.ndarray
    unfamiliar: np.ndarray


class IndividualPrediction(NamedTuple):
    """What one annotator says of one post, for each pair asked about."""

    probabilities: np.ndarray
    label: np.ndarray
    label_for_f1: np.ndarray


class Prediction(NamedTuple):
    """The one prediction type of every model."""

    pool: PoolPrediction
    individual: IndividualPrediction


def single_post(text: str, context: str | None = None) -> pd.DataFrame:
    """One post as the table that a `Predictor` takes."""
    return pd.DataFrame({"text": [text], "context": [context]}, dtype="str")


def batch_size(voters: int, scale: Scale) -> int:
    """How many posts to predict at once, so that so many voters' probabilities fit in memory."""
    return min(POSTS_A_BATCH, CELLS_A_BATCH // (voters * len(scale)) + 1)


def decide(
    probabilities: np.ndarray, scale: Scale, label_weights: Sequence[float] | None = None
) -> np.ndarray:
    """The label with the most weighted probability, or by default the least expected error.

    A long scale has no F1 to weight the labels for, so its label is always the median.
    """
    if label_weights is not None and not scale.is_long:
        return (probabilities * np.asarray(label_weights, np.float32)).argmax(axis=-1)
    if scale.kind == "ordinal":  # the median
        return (probabilities.cumsum(axis=-1)[..., :-1] < 0.5).sum(axis=-1)
    return probabilities.argmax(axis=-1)


def likeliest(probabilities: np.ndarray, scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    """Each row's likeliest label and its chance; on a long scale, the median or one near."""
    label = decide(probabilities, scale) if scale.is_long else probabilities.argmax(axis=-1)
    return label, (probabilities * alike(scale)[label]).sum(axis=-1)


def chance_against(chances: np.ndarray, label: np.ndarray, scale: Scale) -> np.ndarray:
    """Each row's chance of another label than `label`. On a long scale, of one far from it."""
    return (chances * ~alike(scale)[label]).sum(axis=-1).clip(0, 1)


def expected_shares(probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The voters' mean probabilities, each counting by its weight."""
    return (weights / weights.sum()) @ probabilities


def count_votes(
    probabilities: np.ndarray,
    voter_weights: np.ndarray,
    scale: Scale,
    label_weights: Sequence[float] | None = None,
) -> np.ndarray:
    """Posts × labels: the votes, when each voter gives its whole weight to the label it decides."""
    voting = voter_weights > 0
    choices, weights = decide(probabilities[:, voting], scale, label_weights), voter_weights[voting]
    return np.stack([(choices == label) @ weights for label in range(len(scale))], axis=1)


def predicted_majority(
    probabilities: np.ndarray,
    voters: Voters,
    scale: Scale,
    *,
    voter_weights: np.ndarray | None = None,
    label_weights: Sequence[float] | None = None,
) -> Majority:
    """The predicted majority, wherever one is shown or scored.

    It is decided on the voters' probabilities added up. If the voters go `by_vote`, it is the label
    with the most votes instead, and an even vote goes to the one with the higher probability. On a
    long scale it is the median vote.

    Args:
        probabilities: posts × voters × labels.
        voter_weights: how much each voter counts, as on a jury; by default, as in the whole pool.
        label_weights: as for `decide`.
    """
    if voter_weights is None:
        in_shares, in_votes = voters.weights, np.sign(voters.sizes)
    else:
        in_shares = in_votes = voter_weights
    shares = expected_shares(probabilities, in_shares)
    if not voters.by_vote:
        return Majority(decide(shares, scale, label_weights), shares)
    votes = count_votes(probabilities, in_votes, scale, label_weights)
    split = votes / in_votes.sum()
    if scale.is_long:
        return Majority(decide(split, scale), split)
    leading = np.isclose(votes, votes.max(axis=1, keepdims=True))
    support = shares if label_weights is None else shares * label_weights
    return Majority(np.where(leading, support, -1).argmax(axis=1), split)


def individual_probabilities(
    probabilities: np.ndarray, voters: Voters, post: np.ndarray, voter: np.ndarray
) -> np.ndarray:
    """Pairs × labels. An annotator whom the model hasn't seen gets the pool's mean."""
    shares = expected_shares(probabilities, voters.weights)
    return np.where((voter == UNSEEN)[:, None], shares[post], probabilities[post, voter])


def predict(
    predictor: Predictor,
    posts: pd.DataFrame,
    post: np.ndarray,
    annotators: pd.Series,
    *,
    traits: pd.DataFrame | None = None,
    thresholds: Thresholds | None = None,
    doubt_for_f1: bool = False,
    progress: Progress = silently,
) -> Prediction:
    """What the pool says of each post, and what `annotators[i]` says of `posts[post[i]]`.

    Only a batch of the voters' probabilities is held at a time.

    Args:
        post: positions in `posts`, sorted.
        traits: a row for each annotator, by which a `ReadsTraits` predicts unseen ones.
        thresholds: for the F1 decisions. Without any, those are the likeliest labels.
        doubt_for_f1: give the `doubt` of the majority that is decided for F1.
    """
    scale, voters = predictor.scale, predictor.voters
    thresholds = thresholds or Thresholds([1] * len(scale), [1] * len(scale))
    voter, unseen = voters.index(annotators), None
    if traits is not None and isinstance(predictor, ReadsTraits) and predictor.trait_names:
        unseen = traits.drop(voters.names, errors="ignore").dropna(how="all")
    in_memory = len(voters)
    if isinstance(predictor, SummarisesCrowd):
        in_memory = min(in_memory, LARGEST_CROWD)
    size = batch_size(in_memory + (0 if unseen is None else len(unseen)), scale)
    parts = []
    for start in range(0, max(len(posts), 1), size):
        progress(Step("Predicting", start, len(posts)))
        batch = posts.iloc[start : start + size] if len(posts) > size else posts
        asked = slice(*np.searchsorted(post, [start, start + size]))
        place = post[asked] - start
        crowd, own = _crowd_and_pairs(predictor, batch, place, voter[asked])
        if unseen is not None and isinstance(predictor, ReadsTraits):
            row = unseen.index.get_indexer(annotators.iloc[asked])
            if (known := row >= 0).any():
                from_traits = predictor.probabilities_from_traits(batch, unseen)
                own[known] = from_traits[place[known], row[known]]
        labels = decide(own, scale), decide(own, scale, thresholds.individual)
        pool = _pool(predictor, batch, crowd, thresholds, doubt_for_f1)
        if isinstance(predictor, GivesLabels):
            labels = pool.label[place], pool.label[place]
        parts.append(Prediction(pool, IndividualPrediction(own, *labels)))
    return joined(parts)


def predict_pool(
    predictor: Predictor, posts: pd.DataFrame, progress: Progress = silently
) -> PoolPrediction:
    """What all the voters together say of each post."""
    nobody = np.zeros(0, int), pd.Series(dtype="str")
    return predict(predictor, posts, *nobody, progress=progress).pool


def joined(parts: Sequence[Prediction]) -> Prediction:
    """Predictions for consecutive batches of posts, as one."""
    pool = zip(*(part.pool for part in parts), strict=True)
    individual = zip(*(part.individual for part in parts), strict=True)
    return Prediction(
        PoolPrediction(*map(np.concatenate, pool)),
        IndividualPrediction(*map(np.concatenate, individual)),
    )


def rows_of(prediction: Prediction, posts: np.ndarray, pairs: np.ndarray) -> Prediction:
    """The predictions at these positions."""
    return Prediction(
        PoolPrediction(*(array[posts] for array in prediction.pool)),
        IndividualPrediction(*(array[pairs] for array in prediction.individual)),
    )


def _crowd_and_pairs(
    predictor: Predictor, posts: pd.DataFrame, post: np.ndarray, voter: np.ndarray
) -> tuple[Crowd, np.ndarray]:
    """What the whole pool says of a batch, and `individual_probabilities`."""
    voters = predictor.voters
    if len(posts) and isinstance(predictor, SummarisesCrowd):
        crowd, known = predictor.crowd(posts), voter != UNSEEN
        own = expected_shares(crowd.probabilities, crowd.weights)[post]
        if known.any():
            own[known] = predictor.probabilities_of(posts, post[known], voter[known])
        return crowd, own
    probabilities = np.zeros((0, len(voters), len(predictor.scale)), np.float32)
    if len(posts):
        probabilities = predictor.probabilities(posts)
    crowd = Crowd(probabilities, voters.weights, (voters.sizes > 0).astype(int))
    return crowd, individual_probabilities(probabilities, voters, post, voter)


def _pool(
    predictor: Predictor,
    posts: pd.DataFrame,
    crowd: Crowd,
    thresholds: Thresholds,
    doubt_for_f1: bool,
) -> PoolPrediction:
    probabilities, weights, sizes = crowd
    voters, scale = predictor.voters, predictor.scale
    in_pool = None if voters.by_vote else weights
    majority = partial(predicted_majority, probabilities, voters, scale, voter_weights=in_pool)
    label, split = majority()
    for_f1 = majority(label_weights=thresholds.majority).label
    shares = expected_shares(probabilities, weights)
    votes = count_votes(probabilities, sizes, scale)
    if len(posts) and isinstance(predictor, GivesLabels):
        label = for_f1 = predictor.labels(posts)
        votes = np.eye(len(scale), dtype=votes.dtype)[label]
    uncertainty, chances = scale.variance(shares), shares  # without an item effect
    unfamiliar = np.zeros(len(posts), bool)
    if len(posts) and isinstance(predictor, HasItemEffect):
        correlation = predictor.correlation(posts)
        uncertainty, chances = pool_outlook(probabilities, weights, correlation, scale)
    doubt = chance_against(chances, for_f1 if doubt_for_f1 else label, scale)
    if len(posts) and isinstance(predictor, KnowsItsLimits):
        unfamiliar = predictor.unfamiliar(posts)
    return PoolPrediction(shares, votes, label, for_f1, split, uncertainty, doubt, unfamiliar)
