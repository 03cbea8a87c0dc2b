"""Whether a predicted probability means what it says."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from dissensus.agreement.majority import alike
from dissensus.evaluation.held_out import HeldOut
from dissensus.models.prediction import likeliest

BINS = 10
FEWEST_IN_BIN = 30

Source = Literal["model", "stated", "learnt"]


@dataclass(frozen=True)
class Calibration:
    """Predicted probabilities against how often they came true.

    Attributes:
        bins: of equal size: `labels`, the mean `predicted` chance, the `observed` share, and its
            95% interval from `low` to `high`, which allows for labels that share an item.
        error: the mean gap between the two (the expected calibration error).
        by_chance: the gap that a perfect model would show on so few labels.
        label: the positive label; None on a wider scale, where each likeliest label is judged.
        near: whether it is rather the chance of a label near the median, as on a long scale.
        source: whose chances they are: a trained "model"'s, those that a judge "stated", or those
            that were "learnt" for a judge's answers.
    """

    bins: pd.DataFrame
    error: float
    by_chance: float
    label: str | None
    near: bool = False
    source: Source = "model"


def calibration(held_out: HeldOut) -> Calibration:
    """Calibration on the annotators' labels, or on the aggregated ones where there are none.

    An outside judge that states probabilities is held to those.
    """
    answers, scale = held_out.answers, held_out.dataset.scale
    item, actual, chances = answers.item, answers.actual, answers.probabilities
    if held_out.dataset.anonymous:
        item, _, actual = held_out.dataset.codes
        chances = held_out.prediction.pool.shares[item]
    if not len(item):
        item = np.flatnonzero(held_out.majority >= 0)
        actual, chances = held_out.majority[item], held_out.prediction.pool.shares[item]
    if (stated := _stated(held_out)) is not None:
        chances = stated[item]
    label, predicted = (1, chances[:, 1]) if scale.positive else likeliest(chances, scale)
    predicted, observed = predicted.astype(float), alike(scale)[actual, label]
    edges = np.quantile(predicted, np.linspace(0, 1, min(BINS, len(item) // FEWEST_IN_BIN) + 1))
    labels = pd.DataFrame({"item": item, "predicted": predicted, "observed": observed})
    labels["bin"] = np.searchsorted(edges[1:-1], predicted)
    by_bin = labels.groupby("bin")
    bins = by_bin[["predicted", "observed"]].mean()
    bins.insert(0, "labels", by_bin.size())

    residual = labels["observed"] - by_bin["observed"].transform("mean")
    by_item = residual.groupby([labels["bin"], labels["item"]]).sum()
    clustered = by_item.pow(2).groupby("bin").sum() ** 0.5 / bins["labels"]
    independent = (bins["predicted"] * (1 - bins["predicted"]) / bins["labels"]) ** 0.5
    error = np.maximum(clustered, independent)
    bins["low"] = (bins["observed"] - 1.96 * error).clip(lower=0)
    bins["high"] = (bins["observed"] + 1.96 * error).clip(upper=1)
    gap = np.average((bins["predicted"] - bins["observed"]).abs(), weights=bins["labels"])
    by_chance = np.average(error * np.sqrt(2 / np.pi), weights=bins["labels"])
    bins = bins.reset_index(drop=True)
    source: Source = "model"
    if held_out.judge:
        source = "learnt" if stated is None else "stated"
    return Calibration(bins, float(gap), float(by_chance), scale.positive, scale.is_long, source)


def _stated(held_out: HeldOut) -> np.ndarray | None:
    """A judge's own probabilities; None without any, or if its scores fall as its labels rise."""
    judge = held_out.judge
    if judge is None or judge.probabilities is None:
        return None
    stated = judge.probabilities.loc[held_out.dataset.items.index].to_numpy()
    score, label = stated[:, -1], held_out.prediction.pool.label
    return None if judge.kind == "scores" and (score - score.mean()) @ label < 0 else stated
