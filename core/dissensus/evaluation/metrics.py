"""How good a model's held-out predictions are."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.data import Dataset, Scale
from dissensus.data.dataset import tally
from dissensus.evaluation.held_out import HeldOut
from dissensus.models.thresholds import f1_from_counts, f1_scores

DRAWS, FEWEST_DRAWS, DRAWS_AT_ONCE, MOST_CELLS = 1000, 200, 100, 20_000_000


@dataclass(frozen=True)
class Scores:
    """A model's scores on held-out items. Each is NaN where those items can't define it.

    F1, precision and recall are of the positive label on a binary scale, else macro-averaged,
    and are taken at thresholds chosen for F1 on the validation items. A long scale has none of
    them, and anonymous votes have no individual scores.

    Attributes:
        majority_f1: the predicted majority against the actual one, where the tie rule gives one.
        individual_f1: each annotator's predicted label against their own.
        individual_error: the share of an item's annotators predicted wrongly, or on an ordinal
            scale their distance over the number of points; averaged over items.
        soft_distance: between the predicted and actual split of votes: Manhattan, or Wasserstein
            on an ordinal scale; averaged over items.
        uncertainty_correlation: Pearson's r between the expected and actual variance of votes.
        majority_precision, majority_recall: those behind `majority_f1`.
        individual_precision, individual_recall: those behind `individual_f1`.
        majority_macro_f1, individual_macro_f1: the mean of every label's F1, on any scale.
        flag_everything_f1: the individual F1 of calling everything positive, a floor to beat.
        items, annotations: how many were scored.
    """

    majority_f1: float
    individual_f1: float
    individual_error: float
    soft_distance: float
    uncertainty_correlation: float
    majority_precision: float
    majority_recall: float
    majority_macro_f1: float
    individual_precision: float
    individual_recall: float
    individual_macro_f1: float
    flag_everything_f1: float
    items: int
    annotations: int


class Metric(NamedTuple):
    """A score's title, what it measures, and which way is better."""

    title: str
    meaning: str
    higher_is_better: bool


HEADLINE = {
    "individual_f1": Metric("Individual F1", "How well it predicts each annotator's label.", True),
    "majority_f1": Metric("Majority F1", "How well it predicts the majority label.", True),
    "individual_error": Metric("Individual error", "How far off an annotator's label is.", False),
    "soft_distance": Metric("Soft distance", "How far off the split of the votes is.", False),
    "uncertainty_correlation": Metric(
        "Uncertainty correlation", "Whether it is unsure where annotators disagree.", True
    ),
}


def score(held_out: HeldOut) -> Scores:
    """Score predictions against the labels that annotators gave."""
    scale, answers, items = held_out.dataset.scale, held_out.answers, len(held_out.dataset.items)
    untied = held_out.majority >= 0
    predicted = held_out.prediction.pool.label_for_f1
    of_majority = f1_scores(held_out.majority[untied], predicted[untied], scale)
    of_individuals = f1_scores(answers.actual, answers.predicted_for_f1, scale)
    flag_everything = f1_scores(answers.actual, np.ones_like(answers.actual), scale)
    labels = held_out.dataset.annotations if held_out.dataset.anonymous else answers.actual
    return Scores(
        **{f"majority_{name}": value for name, value in of_majority._asdict().items()}
        | {f"individual_{name}": value for name, value in of_individuals._asdict().items()}
        | weighted_scorer(held_out)(np.ones((1, items))).iloc[0].to_dict(),
        flag_everything_f1=flag_everything.f1 if scale.positive else math.nan,
        items=items,
        annotations=len(labels),
    )


def weighted_scorer(held_out: HeldOut) -> Callable[[np.ndarray], pd.DataFrame]:
    """A function from weights on the items (draws × items) to each draw's `HEADLINE` scores."""
    dataset, pool, answers = held_out.dataset, held_out.prediction.pool, held_out.answers
    scale, items = dataset.scale, len(dataset.items)

    def counts(item: np.ndarray, actual: np.ndarray, predicted: np.ndarray) -> list[np.ndarray]:
        hit = actual == predicted
        pairs = (item[hit], actual[hit]), (item, actual), (item, predicted)
        return [tally(rows, labels, (items, len(scale))).astype(float) for rows, labels in pairs]

    untied = np.flatnonzero(held_out.majority >= 0)
    of_majority = counts(untied, held_out.majority[untied], pool.label_for_f1[untied])
    of_individuals = counts(answers.item, answers.actual, answers.predicted_for_f1)
    errors = pd.Series(label_errors(answers.actual, answers.predicted, scale))
    error = errors.groupby(answers.item).mean().reindex(range(items)).to_numpy()
    shares = dataset.vote_shares().to_numpy()
    if scale.is_long and dataset.annotations.empty:  # without F1, nothing else could score these
        shares = np.eye(len(scale))[held_out.majority]
    distance = soft_distances(shares, pool.shares, scale)
    expected, real = held_out.uncertainty, actual_variance(dataset)

    def scores(weights: np.ndarray) -> pd.DataFrame:
        def f1(of: list[np.ndarray]) -> np.ndarray:
            return f1_from_counts(weights @ of[0], weights @ of[1], weights @ of[2], scale)[2]

        return pd.DataFrame(
            {
                "individual_f1": f1(of_individuals),
                "majority_f1": f1(of_majority),
                "individual_error": _weighted_mean(error, weights),
                "soft_distance": _weighted_mean(distance, weights),
                "uncertainty_correlation": weighted_correlation(expected, real, weights),
            }
        )

    return scores


def actual_variance(dataset: Dataset) -> np.ndarray:
    """The variance of each item's votes; NaN with fewer than two."""
    enough = dataset.votes().sum(axis=1) > 1
    return np.where(enough, dataset.scale.variance(dataset.vote_shares().to_numpy()), np.nan)


def label_errors(actual: np.ndarray, predicted: np.ndarray, scale: Scale) -> np.ndarray:
    """0 or 1, or on an ordinal scale the distance over the number of points (as in LeWiDi).

    A long scale's labels may be unevenly spaced, so there it is a share of the scale's length.
    """
    if scale.is_long:
        return np.abs(scale.positions[actual] - scale.positions[predicted])
    if scale.kind == "ordinal":
        return np.abs(actual - predicted) / len(scale)
    return (actual != predicted).astype(float)


def soft_distances(actual: np.ndarray, predicted: np.ndarray, scale: Scale) -> np.ndarray:
    """The distance between two splits of the votes, for each item."""
    gap = actual - predicted
    if scale.is_long:  # in the labels' own numbers
        return np.abs(gap.cumsum(axis=1)[:, :-1]) @ np.diff(scale.values)
    return np.abs(gap.cumsum(axis=1) if scale.kind == "ordinal" else gap).sum(axis=1)


def weighted_correlation(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Pearson's r for each row of weights; NaN on fewer than three values or without variation."""
    both = ~np.isnan(first + second)
    if both.sum() < 3 or min(np.ptp(first[both]), np.ptp(second[both])) < 1e-9:
        return np.full(len(weights), np.nan)
    x, y = (np.where(both, (v - v[both].mean()) / v[both].std(), np.nan) for v in (first, second))
    mx, my, xx, yy, xy = (_weighted_mean(v, weights) for v in (x, y, x * x, y * y, x * y))
    spread = (xx - mx**2) * (yy - my**2)
    return (xy - mx * my) / np.sqrt(np.where(spread > 1e-12, spread, np.nan))


def _weighted_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return (weights @ np.nan_to_num(values)) / (weights @ ~np.isnan(values))


def resamples(size: int, draws: int = DRAWS) -> Iterator[np.ndarray]:
    """Bootstrap draws in batches (draws × items): how often each item is drawn."""
    rng = np.random.default_rng(0)
    for _ in range(draws // DRAWS_AT_ONCE):
        yield rng.multinomial(size, np.full(size, 1 / size), DRAWS_AT_ONCE).astype(float)


def percentile_interval(draws: np.ndarray) -> tuple[float, float]:
    """The 95% interval of a value, from the value itself followed by its resamples."""
    low, high = pd.Series(draws[1:]).quantile([0.025, 0.975])
    return low, high


def item_weights(size: int) -> np.ndarray:
    """Weights on the items: a row of ones, then as many bootstrap draws as fit in memory."""
    draws = min(DRAWS, max(FEWEST_DRAWS, MOST_CELLS // size))
    return np.vstack([np.ones(size), *resamples(size, draws)])
