"""Krippendorff's alpha for a whole dataset."""

from dataclasses import dataclass
from math import nan
from typing import Literal

import numpy as np
import pandas as pd

from dissensus.dataset import Dataset
from dissensus.scale import Scale

Level = Literal["nominal", "ordinal", "interval"]

# A longer scale is a score. Pairwise ordinal alpha would also need a product for each two points.
MOST_ORDINAL_POINTS = 12
# The `krippendorff` package holds several arrays of items × labels × labels.
MOST_PACKAGE_CELLS = 5_000_000


@dataclass(frozen=True)
class Alpha:
    """Alpha, with what is needed to read it.

    Attributes:
        value: 1 is perfect agreement and 0 is chance; NaN when undefined.
        low, high: a 95% interval, from resampling the items.
        undefined: why it is NaN, else None.
        raw_agreement: the chance that two labels of one item are the same.
        items: how many items have two labels or more; the others don't count.
        rarest_label, rarest_share: a rare label makes alpha low even when raw agreement is high.
    """

    value: float
    low: float
    high: float
    undefined: str | None
    level: Level
    raw_agreement: float
    items: int
    rarest_label: str
    rarest_share: float


def overall_alpha(dataset: Dataset, level: Level | None = None, seed: int = 0) -> Alpha:
    """Alpha over all annotators: by default at the level that suits the scale."""
    scale = dataset.scale
    level = level or level_of(scale)
    votes = dataset.votes().to_numpy()
    votes = votes[votes.sum(axis=1) > 1]
    if not len(votes):
        return Alpha(nan, nan, nan, "no item has two labels", level, nan, 0, "", nan)
    pairs = coincidences(votes)
    shares = pairs.sum(axis=0) / pairs.sum()
    rarest = int(np.where(shares > 0, shares, np.inf).argmin())
    varies = np.count_nonzero(shares) > 1
    low, high = _interval(votes, scale, level, seed)
    return Alpha(
        value=_alpha(votes, scale, level) if varies else nan,
        low=low,
        high=high,
        undefined=None if varies else "every label is the same, so there is nothing to agree on",
        level=level,
        raw_agreement=float(pairs.trace() / pairs.sum()),
        items=len(votes),
        rarest_label=scale.labels[rarest],
        rarest_share=float(shares[rarest]),
    )


def level_of(scale: Scale) -> Level:
    """The level of measurement that suits a scale."""
    if scale.kind != "ordinal":
        return "nominal"
    return "ordinal" if len(scale) <= MOST_ORDINAL_POINTS else "interval"


def coincidences(votes: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """How often two labels meet on one item (labels × labels), optionally weighting the items."""
    size = votes @ np.ones(votes.shape[1])  # several times faster than summing a short axis
    weighted = votes * np.where(size > 1, weights / np.maximum(size - 1, 1), 0)[:, None]
    return weighted.T @ votes - np.diag(np.ones(len(votes)) @ weighted)


def alpha_of(pairs: np.ndarray, scale: Scale, level: Level) -> float:
    """Alpha from a coincidence matrix; NaN without variation."""
    totals = pairs.sum(axis=0)
    distances = distances_at(level, scale, totals)
    expected = totals @ distances @ totals
    if expected <= 0:
        return nan
    return float(1 - (totals.sum() - 1) * (pairs * distances).sum() / expected)


def distances_at(level: Level, scale: Scale, totals: np.ndarray) -> np.ndarray:
    """Krippendorff's distances between labels. Ordinal ones depend on how often each is used."""
    if level == "nominal":
        return 1 - np.eye(len(totals))
    places = totals.cumsum() - totals / 2 if level == "ordinal" else scale.values
    return np.subtract.outer(places, places) ** 2


def _interval(votes: np.ndarray, scale: Scale, level: Level, seed: int) -> tuple[float, float]:
    patterns, times = np.unique(votes, axis=0, return_counts=True)  # far fewer than the items
    resamples = 1000 if patterns.size * len(scale) < 1_000_000 else 200
    rng, patterns = np.random.default_rng(seed), patterns.astype(float)
    weights = (rng.multinomial(len(votes), times / len(votes)) for _ in range(resamples))
    alphas = pd.Series([alpha_of(coincidences(patterns, each), scale, level) for each in weights])
    low, high = alphas.quantile([0.025, 0.975])
    return low, high


def _alpha(votes: np.ndarray, scale: Scale, level: Level) -> float:
    if votes.size * len(scale) > MOST_PACKAGE_CELLS:
        return alpha_of(coincidences(votes), scale, level)
    import krippendorff  # here, so that training needs no more than torch's neighbours

    return float(
        krippendorff.alpha(
            value_counts=votes, value_domain=scale.values, level_of_measurement=level
        )
    )
