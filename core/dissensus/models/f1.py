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


def f1_scores(
    actual: np.ndarray, predicted: np.ndarray, scale: Scale, weights: np.ndarray | None = None
) -> F1:
    """Score predicted labels. A label that is neither actual nor predicted is left out of means."""
    confusion = tally(actual, predicted, (len(scale), len(scale)), weights)
    hits, truths, calls = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    present = truths + calls > 0
    if not present.any():
        return F1(np.nan, np.nan, np.nan, np.nan)
    with np.errstate(invalid="ignore"):
        each = np.stack([hits / calls, hits / truths, 2 * hits / (truths + calls)])
    macro = np.nan_to_num(each[:, present]).mean(axis=1)
    precision, recall, f1 = each[:, 1] if scale.kind == "binary" else macro
    return F1(float(precision), float(recall), float(f1), float(macro[2]))
