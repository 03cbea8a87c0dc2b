"""Choosing the decision thresholds for F1, on validation items."""

import math
from collections.abc import Callable

import numpy as np
import scipy

from dissensus.dataset import Dataset
from dissensus.models.f1 import f1_scores
from dissensus.models.panel import Panel
from dissensus.models.prediction import Thresholds, decide, individual_probabilities, vote

MOST_CHANCES, FEWEST_ITEMS = 10_000_000, 500


def thinned(validation: Dataset, panel: Panel) -> Dataset:
    """The items to choose on: all of them, or with thousands of voters an even sample."""
    most = max(MOST_CHANCES // (len(panel.voters) * len(validation.scale)), FEWEST_ITEMS)
    step = math.ceil(len(validation.items) / most)
    return validation.only_items(validation.items.index[::step]) if step > 1 else validation


def fit_thresholds(probabilities: np.ndarray, panel: Panel, validation: Dataset) -> Thresholds:
    """The label weights with the best F1 against the majority, and against individual labels."""
    scale, sizes = validation.scale, panel.sizes
    item, annotator, label = validation.codes
    voter = panel.seats(validation.annotators.index)[annotator]
    own = individual_probabilities(probabilities, sizes, item, voter)
    majority = Panel.of_everyone(validation).targets(validation)

    if scale.kind == "binary":
        candidates = [[t, 1 - t] for t in np.linspace(0.04, 0.96, 47).tolist()]
    else:  # from the likeliest label to the label most above its usual rate
        usual = probabilities.mean(axis=(0, 1), dtype=float) + 1e-3
        candidates = [(usual**-power).tolist() for power in np.linspace(0, 1.2, 25)]

    def best(actual: np.ndarray, predict: Callable[[list[float]], np.ndarray]) -> list[float]:
        f1 = np.nan_to_num([f1_scores(actual, predict(each), scale).f1 for each in candidates])
        if not f1.any():
            return [1.0] * len(scale)
        # On a few hundred items the curve is jagged, and its highest spike is luck.
        return candidates[int(scipy.ndimage.gaussian_filter1d(f1, 2, mode="nearest").argmax())]

    with_majority = probabilities[majority.item]
    return Thresholds(
        majority=best(majority.label, lambda each: vote(with_majority, sizes, scale, each)[1]),
        individual=best(label, lambda each: decide(own, scale, each)),
    )
