"""Precision, recall and F1, which both thresholds and scores rest on."""

from typing import NamedTuple

import numpy as np

from dissensus.dataset import tally
from dissensus.scale import Scale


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
    hits: np.ndarray, truths: np.ndarray, calls: np.ndarray, scale: Scale
) -> np.ndarray:
    """The fields of `F1` along a new first axis, from counts that are … × labels.

    A label that is neither actual nor predicted is left out of means.
    """
    with np.errstate(invalid="ignore"):
        each = np.stack([hits / calls, hits / truths, 2 * hits / (truths + calls)])
        macro = np.nan_to_num(each).sum(axis=-1) / (truths + calls > 0).sum(axis=-1)
    return np.concatenate([each[..., 1] if scale.kind == "binary" else macro, macro[2:]])
