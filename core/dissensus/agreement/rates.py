"""Whether groups choose different labels for the same items."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.matrix import LabelMatrix, means
from dissensus.agreement.significance import MIN_GROUP, UNTESTED, tested_codes, upper_p
from dissensus.data import Dataset
from dissensus.data.dataset import tally

PERMUTATIONS = 1999
COLUMNS = ["annotators", "items", "label", "own", "others", "difference", "low", "high", "tested"]


@dataclass(frozen=True)
class Rates:
    """Each group's labels beside everyone else's, on the items that both labelled.

    Attributes:
        groups: `items` in common, the `label` compared, and the group's `own` rate of it, the
            `others`' and the `difference`. On an ordinal scale these are mean values. On a nominal
            one, the label is that on which the group differs most. A group with enough
            `annotators` is `tested`, and has a 95% interval from `low` to `high`.
        p: that the groups' annotators differ, by permuting profiles; NaN if it can't be tested.
        annotators: those behind the rates, who share an item with someone outside their group.
    """

    groups: pd.DataFrame
    p: float
    annotators: pd.Index


def compare_rates(dataset: Dataset, groups: pd.Series, *, min_group: int = MIN_GROUP) -> Rates:
    """Compare the groups' label rates, item for item."""
    labels, rows = LabelMatrix.of(dataset), {}
    for name in groups.dropna().unique().sort_values():
        members = (groups == name).to_numpy()
        rate, size = against_others(labels, members), int(members.sum())
        tested = size >= min_group
        margin = _margin(labels, members, rate["label"]) if tested else math.nan
        interval = {"low": rate["difference"] - margin, "high": rate["difference"] + margin}
        rows[name] = {"annotators": size, **rate, **interval, "tested": tested}
    table = pd.DataFrame(rows.values(), pd.Index(rows, dtype="str", name="group"), COLUMNS)
    group = pd.Series(pd.factorize(groups)[0][labels.annotator])
    mixed = group.groupby(labels.item).transform("nunique").to_numpy() > 1
    compared = dataset.annotators.index[np.unique(labels.annotator[mixed])]
    return Rates(table, rates_p(labels, groups, min_group), compared)


def mean_residuals(labels: LabelMatrix, label: str) -> pd.Series:
    """How far above others on the same items each annotator is: in value, or in giving a label."""
    labels, scale = labels.only(labels.company() > 0), labels.scale
    values = scale.values if scale.kind == "ordinal" else np.array(scale.labels) == label
    residuals = labels.residuals(values[labels.label, None].astype(float))[:, 0]
    return pd.Series(residuals).groupby(labels.annotator).mean()


def _margin(labels: LabelMatrix, members: np.ndarray, label: str) -> float:
    """Half of a 95% interval for a group's difference, with the annotator as the unit."""
    each = mean_residuals(labels, label)
    inside, outside = each[members[each.index]], each[~members[each.index]]
    freedom = min(len(inside), len(outside)) - 1
    return scipy.stats.t.ppf(0.975, freedom) * np.hypot(inside.sem(), outside.sem())


def against_others(labels: LabelMatrix, members: np.ndarray) -> dict[str, Any]:
    """One row of `Rates.groups`, for the annotators that a mask picks."""
    inside, scale = members[labels.annotator], labels.scale
    sides = np.stack([labels.only(inside).votes(), labels.only(~inside).votes()])
    sides = sides[:, sides.any(axis=2).all(axis=0)]
    shares = (sides / sides.sum(axis=2, keepdims=True)).sum(axis=1) / (sides.shape[1] or math.nan)
    if scale.kind == "ordinal":
        label, (own, others) = "mean", shares @ scale.numbers
    else:
        widest = int(np.nan_to_num(abs(shares[0] - shares[1])).argmax())
        code = 1 if scale.kind == "binary" else widest
        label, (own, others) = scale.labels[code], shares[:, code]
    return {
        "items": sides.shape[1],
        "label": label,
        "own": own,
        "others": others,
        "difference": own - others,
    }


def rates_p(
    labels: LabelMatrix, groups: pd.Series, min_group: int = MIN_GROUP, seed: int = 0
) -> float:
    """Permute profiles over the annotators' mean residuals.

    The annotator is the unit: shuffling within items would take any two strict people for a
    group effect. Each group is weighted by its own spread, which harder items widen.
    """
    labels = labels.only(labels.company() > 0)
    residual = means(labels.annotator, labels.residuals(labels.scores()), labels.annotators)
    compared = np.bincount(labels.annotator, minlength=labels.annotators) > 0
    codes, names = tested_codes(groups.where(compared), min_group)
    residual, codes = residual[codes != UNTESTED], codes[codes != UNTESTED]
    if len(names) < 2 or residual.var(axis=0).sum() < 1e-12:
        return math.nan
    orders = np.random.default_rng(seed).permuted(np.tile(codes, (PERMUTATIONS + 1, 1)), axis=1)
    orders[0] = codes
    spread = np.sum([_separation(orders, x) for x in residual.T if x.var() > 1e-12], axis=0)
    return float(upper_p(spread[0], spread[1:]))


def _separation(orders: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each assignment of groups, how far their means lie apart in standard errors."""
    shape = len(orders), orders.max() + 1
    draw, group = np.repeat(np.arange(len(orders)), len(values)), orders.ravel()
    size = np.bincount(orders[0])
    mean, square = (
        tally(draw, group, shape, np.tile(values**n, len(orders))) / size for n in (1, 2)
    )
    variance = (size * (square - mean**2) + values.var()) / size  # one pooled degree of freedom
    weight = size / variance
    centre = (weight * mean).sum(axis=1, keepdims=True) / weight.sum(axis=1, keepdims=True)
    return (weight * (mean - centre) ** 2).sum(axis=1)
