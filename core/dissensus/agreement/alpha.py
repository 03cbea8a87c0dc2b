"""Krippendorff's alpha for a whole dataset."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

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
        undefined: why it is NaN, else None.
        raw_agreement: the chance that two labels of one item are the same.
        items: how many items have two labels or more; the others don't count.
        rarest_label, rarest_share: a rare label makes alpha low even when raw agreement is high.
    """

    value: float
    undefined: str | None
    level: Level
    raw_agreement: float
    items: int
    rarest_label: str
    rarest_share: float


def overall_alpha(dataset: Dataset, level: Level | None = None) -> Alpha:
    """Alpha over all annotators: by default at the level that suits the scale."""
    scale = dataset.scale
    level = level or level_of(scale)
    votes = dataset.votes().to_numpy()
    votes = votes[votes.sum(axis=1) > 1]
    if not len(votes):
        return Alpha(math.nan, "no item has two labels", level, math.nan, 0, "", math.nan)
    pairs = coincidences(votes)
    shares = pairs.sum(axis=0) / pairs.sum()
    rarest = int(np.where(shares > 0, shares, np.inf).argmin())
    varies = np.count_nonzero(shares) > 1
    return Alpha(
        value=_alpha(votes, scale, level) if varies else math.nan,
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
    size = votes.sum(axis=1)
    weighted = votes * np.where(size > 1, weights / np.maximum(size - 1, 1), 0)[:, None]
    return weighted.T @ votes - np.diag(weighted.sum(axis=0))


def alpha_of(pairs: np.ndarray, scale: Scale, level: Level) -> float:
    """Alpha from a coincidence matrix; NaN without variation."""
    totals = pairs.sum(axis=0)
    if level == "nominal":
        distances = 1 - np.eye(len(totals))
    else:
        places = totals.cumsum() - totals / 2 if level == "ordinal" else scale.values
        distances = np.subtract.outer(places, places) ** 2
    expected = totals @ distances @ totals
    if expected <= 0:
        return math.nan
    return float(1 - (totals.sum() - 1) * (pairs * distances).sum() / expected)


def _alpha(votes: np.ndarray, scale: Scale, level: Level) -> float:
    if votes.size * len(scale) > MOST_PACKAGE_CELLS:
        return alpha_of(coincidences(votes), scale, level)
    import krippendorff  # here, so that training needs no more than torch's neighbours

    return float(
        krippendorff.alpha(
            value_counts=votes, value_domain=scale.values, level_of_measurement=level
        )
    )
