"""From a probability for each item, voter and label to predicted labels and votes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dissensus.models.panel import UNSEEN
from dissensus.scale import Scale


@dataclass(frozen=True)
class Thresholds:
    """Weights on the labels' probabilities that gave the best F1 on the validation items.

    The best decision for F1 is not the one with the least error: it flags more. On a binary
    scale, weights (t, 1 − t) are a threshold of t.
    """

    majority: list[float]
    individual: list[float]


class PoolPrediction(NamedTuple):
    """What all the voters together say of each item. Labels are positions in the scale.

    Attributes:
        shares: items × labels, the expected split of the annotators' votes.
        votes: items × labels, how many voters are predicted to choose each label.
        label, label_for_f1: the predicted majority, decided for least error and for best F1.
    """

    shares: np.ndarray
    votes: np.ndarray
    label: np.ndarray
    label_for_f1: np.ndarray


class IndividualPrediction(NamedTuple):
    """What one annotator says of one item, for each pair asked about."""

    probabilities: np.ndarray
    label: np.ndarray
    label_for_f1: np.ndarray


class Prediction(NamedTuple):
    """The one prediction type of every model."""

    pool: PoolPrediction
    individual: IndividualPrediction


def decide(
    probabilities: np.ndarray, scale: Scale, weights: Sequence[float] | None = None
) -> np.ndarray:
    """The label with the most weighted probability, or by default the least expected error."""
    if weights is not None:
        return (probabilities * np.asarray(weights, np.float32)).argmax(axis=-1)
    if scale.kind == "ordinal":  # the median
        return (probabilities.cumsum(axis=-1)[..., :-1] < 0.5).sum(axis=-1)
    return probabilities.argmax(axis=-1)


def expected_shares(probabilities: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The voters' mean probabilities, each counting for the annotators that it speaks for."""
    return np.einsum("ivl,v->il", probabilities, sizes / sizes.sum())


def vote(
    probabilities: np.ndarray,
    sizes: np.ndarray,
    scale: Scale,
    weights: Sequence[float] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The votes, one for each voter that isn't thin, and their winner.

    An even split goes to the label with the higher mean probability.
    """
    choices = decide(probabilities[:, sizes > 0], scale, weights)  # items × voters
    votes = np.stack([(choices == label).sum(axis=1) for label in range(len(scale))], axis=1)
    support = expected_shares(probabilities, sizes) * (1 if weights is None else np.array(weights))
    return votes, np.where(votes == votes.max(axis=1, keepdims=True), support, -1).argmax(axis=1)


def individual_probabilities(
    probabilities: np.ndarray, sizes: np.ndarray, item: np.ndarray, voter: np.ndarray
) -> np.ndarray:
    """Pairs × labels. An annotator whom the model hasn't seen gets the pool's mean."""
    shares = expected_shares(probabilities, sizes)
    return np.where((voter == UNSEEN)[:, None], shares[item], probabilities[item, voter])


def predict_from(
    probabilities: np.ndarray,
    item: np.ndarray,
    voter: np.ndarray,
    *,
    sizes: np.ndarray,
    scale: Scale,
    thresholds: Thresholds,
) -> Prediction:
    """Summarise probabilities (items × voters × labels) for the pool and for some pairs."""
    votes, majority = vote(probabilities, sizes, scale)
    _, majority_for_f1 = vote(probabilities, sizes, scale, thresholds.majority)
    own = individual_probabilities(probabilities, sizes, item, voter)
    return Prediction(
        PoolPrediction(expected_shares(probabilities, sizes), votes, majority, majority_for_f1),
        IndividualPrediction(own, decide(own, scale), decide(own, scale, thresholds.individual)),
    )


def joined(parts: Sequence[Prediction]) -> Prediction:
    """Predictions for consecutive batches of items, as one."""
    pool = zip(*(part.pool for part in parts), strict=True)
    individual = zip(*(part.individual for part in parts), strict=True)
    return Prediction(
        PoolPrediction(*map(np.concatenate, pool)),
        IndividualPrediction(*map(np.concatenate, individual)),
    )


def rows_of(prediction: Prediction, items: np.ndarray, pairs: np.ndarray) -> Prediction:
    """The predictions at these positions."""
    return Prediction(
        PoolPrediction(*(array[items] for array in prediction.pool)),
        IndividualPrediction(*(array[pairs] for array in prediction.individual)),
    )
