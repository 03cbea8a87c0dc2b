"""How good a model's held-out predictions are."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.evaluation.held_out import HeldOut
from dissensus.models.f1 import f1_scores
from dissensus.scale import Scale


@dataclass(frozen=True)
class Scores:
    """Each is NaN where the held-out items can't define it.

    F1, precision and recall are of the positive label on a binary scale, else macro-averaged,
    and are taken at thresholds chosen for F1 on the validation items.

    Attributes:
        majority_f1: the predicted majority against the actual one; tied items are skipped.
        individual_f1: each annotator's predicted label against their own.
        individual_error: the share of an item's annotators predicted wrongly, or on an ordinal
            scale their distance over the number of points; averaged over items.
        soft_distance: between the predicted and actual split of votes: Manhattan, or Wasserstein
            on an ordinal scale; averaged over items.
        uncertainty_correlation: Pearson's r between the expected and actual variance of votes.
        flag_everything_f1: the individual F1 of calling everything positive, a floor to beat.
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
    """How to introduce a score."""

    title: str
    meaning: str
    higher_is_better: bool


THRESHOLD_NOTE = (
    "F1 is taken at the threshold that is best for F1, which flags more posts than the "
    "least-error rule behind the error and the predictions."
)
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
    dataset, pool = held_out.dataset, held_out.prediction.pool
    scale, label = dataset.scale, dataset.codes.label
    majority = held_out.majority
    untied = majority >= 0
    of_majority = f1_scores(majority[untied], pool.label_for_f1[untied], scale)
    of_individuals = f1_scores(label, held_out.prediction.individual.label_for_f1, scale)
    votes = dataset.votes().to_numpy()
    size = votes.sum(axis=1)
    shares = votes / np.maximum(size, 1)[:, None]
    return Scores(
        **{f"majority_{name}": value for name, value in of_majority._asdict().items()},
        **{f"individual_{name}": value for name, value in of_individuals._asdict().items()},
        individual_error=float(item_errors(held_out).mean()),
        soft_distance=float(pd.Series(soft_distances(shares, pool.shares, scale)[size > 0]).mean()),
        uncertainty_correlation=correlation(
            held_out.uncertainty[size > 1], scale.variance(shares[size > 1])
        ),
        flag_everything_f1=f1_scores(label, np.ones_like(label), scale).f1
        if scale.positive
        else math.nan,
        items=len(dataset.items),
        annotations=len(label),
    )


def item_errors(held_out: HeldOut) -> pd.Series:
    """The mean error over each item's annotators, by the item's position."""
    item, _, label = held_out.dataset.codes
    errors = label_errors(label, held_out.prediction.individual.label, held_out.dataset.scale)
    return pd.Series(errors).groupby(item).mean()


def label_errors(actual: np.ndarray, predicted: np.ndarray, scale: Scale) -> np.ndarray:
    """0 or 1, or on an ordinal scale the distance over the number of points (as in LeWiDi)."""
    if scale.kind == "ordinal":
        return np.abs(actual - predicted) / len(scale)
    return (actual != predicted).astype(float)


def soft_distances(actual: np.ndarray, predicted: np.ndarray, scale: Scale) -> np.ndarray:
    """The distance between two splits of the votes, for each item."""
    gap = actual - predicted
    return np.abs(gap.cumsum(axis=1) if scale.kind == "ordinal" else gap).sum(axis=1)


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Pearson's r; NaN on fewer than three values or without variation."""
    if len(first) < 3 or min(np.ptp(first), np.ptp(second)) < 1e-9:
        return math.nan
    return float(np.corrcoef(first, second)[0, 1])
