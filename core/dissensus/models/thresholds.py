"""Precision, recall and F1, and choosing the thresholds that give the best F1."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy

from dissensus.data import Dataset, Scale
from dissensus.data.dataset import tally
from dissensus.models import prediction
from dissensus.models.voters import Voters

MOST_CELLS, FEWEST_ITEMS = 10_000_000, 500


def sample_for_thresholds(validation: Dataset, voters: Voters) -> Dataset:
    """The items to choose on: all of them, or with thousands of voters an even sample."""
    most = max(MOST_CELLS // (len(voters) * len(validation.scale)), FEWEST_ITEMS)
    step = math.ceil(len(validation.items) / most)
    return validation.only_items(validation.items.index[::step]) if step > 1 else validation


def fit_thresholds(
    probabilities: np.ndarray, voters: Voters, validation: Dataset
) -> prediction.Thresholds:
    """The label weights with the best F1 against the majority, and against individual labels."""
    scale, (item, annotator, label) = validation.scale, validation.codes
    if scale.is_long:  # there is no F1 to choose them for
        return prediction.Thresholds([1.0] * len(scale), [1.0] * len(scale))
    voter = voters.index(validation.annotators.index)[annotator]
    own = prediction.individual_probabilities(probabilities, voters, item, voter)
    majority = Voters.of_everyone(validation).targets(validation)
    if scale.kind == "binary":  # the best threshold is half the F1 (Lipton et al. 2014)
        candidates = [[t, 1 - t] for t in np.linspace(0.04, 0.5, 24).tolist()]
    else:  # from the likeliest label to the label most above its usual rate
        usual = probabilities.mean(axis=(0, 1), dtype=float) + 1e-3
        candidates = [(usual**-power).tolist() for power in np.linspace(0, 1.2, 25)]

    def best(actual: np.ndarray, predict: Callable[[list[float]], np.ndarray]) -> list[float]:
        f1 = np.nan_to_num([f1_scores(actual, predict(each), scale).f1 for each in candidates])
        if not f1.any():
            return [1.0] * len(scale)
        # On a few hundred items the curve is jagged, and its highest spike is luck.
        return candidates[int(scipy.ndimage.gaussian_filter1d(f1, 2, mode="nearest").argmax())]

    pool = partial(prediction.predicted_majority, probabilities[majority.item], voters, scale)
    return prediction.Thresholds(
        majority=best(majority.label, lambda each: pool(label_weights=each).label),
        individual=best(label, lambda each: prediction.decide(own, scale, each)),
    )


class F1(NamedTuple):
    """Of the positive label on a binary scale, else the mean over labels. NaN where undefined."""

    precision: float
    recall: float
    f1: float
    macro_f1: float


def f1_scores(actual: np.ndarray, predicted: np.ndarray, scale: Scale) -> F1:
    """Score predicted labels."""
    confusion = tally(actual, predicted, (len(scale), len(scale)))
    counts = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    return F1(*map(float, f1_from_counts(*counts, scale)))


def f1_from_counts(
    hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray, scale: Scale
) -> np.ndarray:
    """The fields of `F1` along a new first axis, from counts that are … × labels.

    A label that is neither actual nor predicted is left out of means. On a long scale all are NaN,
    since F1 would count a near miss as wrong.
    """
    if scale.is_long:
        return np.full((len(F1._fields), *hits.shape[:-1]), np.nan)
    with np.errstate(invalid="ignore"):
        each = np.stack([hits / predicted, hits / actual, 2 * hits / (actual + predicted)])
        macro = np.nan_to_num(each).sum(axis=-1) / (actual + predicted > 0).sum(axis=-1)
    return np.concatenate([each[..., 1] if scale.kind == "binary" else macro, macro[2:]])
