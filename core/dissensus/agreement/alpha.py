"""Krippendorff's alpha, for a whole dataset and for every pair of annotators."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import nan
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from dissensus.agreement.majority import alike
from dissensus.agreement.matrix import LabelMatrix, product, vote_patterns
from dissensus.data import Dataset, Scale
from dissensus.data.dataset import tally

Level = Literal["nominal", "ordinal", "interval"]
# The `krippendorff` package holds several arrays of items × labels × labels.
MOST_PACKAGE_CELLS = 5_000_000
CELLS_AT_ONCE = 50_000  # few enough for the arrays to stay in the processor's cache


@dataclass(frozen=True)
class Alpha:
    """Alpha, with what is needed to read it.

    Attributes:
        value: 1 is perfect agreement and 0 is chance; NaN when undefined.
        low, high: a 95% interval, from resampling the items.
        undefined: why it is NaN, else None.
        level: the level of measurement: "nominal", "ordinal" or "interval".
        raw_agreement: the chance that two labels of one item are the same; on a long scale, near.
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


def overall_alpha(dataset: Dataset, level: Level | None = None) -> Alpha:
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
    undefined = None
    if np.count_nonzero(shares) == 1:
        undefined = "every label is the same, so there is nothing to agree on"
    elif len(votes) == 1:  # the formula gives 0, however its votes are split
        undefined = "it takes several items with two labels or more, and there is only one"
    low = high = nan
    if not undefined:
        drawn = resampled_alphas(votes[:, None], scale, level, np.random.default_rng(0))
        low, high = drawn[0].quantile([0.025, 0.975])
    return Alpha(
        value=nan if undefined else _alpha(votes, scale, level),
        low=low,
        high=high,
        undefined=undefined,
        level=level,
        raw_agreement=float(pairs[alike(scale)].sum() / pairs.sum()),
        items=len(votes),
        rarest_label=scale.labels[rarest],
        rarest_share=float(shares[rarest]),
    )


def level_of(scale: Scale) -> Level:
    """The level of measurement that suits a scale."""
    if scale.kind != "ordinal":
        return "nominal"
    return "interval" if scale.is_long else "ordinal"


def coincidences(votes: np.ndarray) -> np.ndarray:
    """Krippendorff's coincidence matrix: how often two labels share an item (labels × labels)."""
    size = votes @ np.ones(votes.shape[1])  # several times faster than summing a short axis
    weighted = votes * np.where(size > 1, 1 / np.maximum(size - 1, 1), 0)[:, None]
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


def resampled_alphas(
    votes: np.ndarray, scale: Scale, level: Level, rng: np.random.Generator
) -> pd.DataFrame:
    """Alpha in resamples of the items: a row a resample, and a column for each set of votes.

    Args:
        votes: items × sets × labels. An item is drawn with its votes in every set.
    """
    patterns, which, times = vote_patterns(votes.reshape(len(votes), -1))
    sets = [_pairs_within(part) for part in np.hsplit(patterns, votes.shape[1])]
    if patterns.size * len(scale) < 1_000_000:  # usually, there are far fewer of them than items
        drawn = (rng.multinomial(len(votes), times / len(votes)) for _ in range(1000))
    else:
        resamples = (rng.choice(which, len(which)) for _ in range(200))
        drawn = (np.bincount(resample, minlength=len(times)) for resample in resamples)
    return pd.DataFrame(
        [alpha_of((pairs @ each).reshape(len(scale), -1), scale, level) for pairs in sets]
        for each in drawn
    )


def _pairs_within(votes: np.ndarray) -> csr_array:
    """Each item's `coincidences` as a column, so that any weighting of the items is one product."""
    item, label = np.nonzero(votes)
    cells = pd.DataFrame({"item": item, "label": label, "votes": votes[item, label]})
    both = cells.merge(cells, on="item")
    pairs = both["votes_x"] * (both["votes_y"] - (both["label_x"] == both["label_y"]))
    pairs /= np.maximum(votes.sum(axis=1) - 1, 1)[both["item"]]
    place = both["label_x"] * votes.shape[1] + both["label_y"]
    return csr_array((pairs, (place, both["item"])), (votes.shape[1] ** 2, len(votes)))


def _alpha(votes: np.ndarray, scale: Scale, level: Level) -> float:
    if votes.size * len(scale) > MOST_PACKAGE_CELLS:
        return alpha_of(coincidences(votes), scale, level)
    import krippendorff  # here, so that a machine that only trains can do without it

    return float(
        krippendorff.alpha(
            value_counts=votes, value_domain=scale.values, level_of_measurement=level
        )
    )


class _Overlap(NamedTuple):
    """An entry for each item that two annotators share: which of the `pairs`, and both labels."""

    pair: np.ndarray
    first: np.ndarray
    second: np.ndarray
    pairs: int

    def total(self, values: np.ndarray | None = None) -> np.ndarray:
        """Each pair's sum of these values; by default, its number of items."""
        return np.bincount(self.pair, values, self.pairs)

    def uses(self, options: int) -> np.ndarray:
        """Labels × pairs: how often either of the two gave it."""
        uses = tally(self.first, self.pair, (options, self.pairs))
        uses += tally(self.second, self.pair, (options, self.pairs))
        return uses


def shared_items(labels: LabelMatrix) -> np.ndarray:
    """How many items each pair of annotators both labelled."""
    labelled = labels.sparse()
    return product(labelled, labelled)


def pairwise_alpha(labels: LabelMatrix) -> np.ndarray:
    """Alpha of each pair on the items that they share (Lo & Basile 2023).

    It is 0 for a pair that shares none, and 1 for a pair that only ever gave one and the same
    label, where the formula is 0/0.
    """
    by_level = {"nominal": _nominal_sums, "ordinal": _ordinal_sums, "interval": _interval_sums}
    sums = by_level[level_of(labels.scale)]
    alpha = np.empty((labels.annotators, labels.annotators))
    for start, stop, overlap in _overlaps(labels):
        size = 2 * overlap.total()
        observed, expected = sums(overlap, size, labels.scale)
        block = (size > 0) - (size - 1) * observed / np.maximum(expected, 1e-30)
        block = block.reshape(stop - start, -1)
        among_themselves = block[:, : stop - start]
        among_themselves += among_themselves.T
        alpha[start:stop, start:], alpha[start:, start:stop] = block, block.T
    np.fill_diagonal(alpha, np.bincount(labels.annotator, minlength=labels.annotators) > 0)
    return alpha


def _overlaps(labels: LabelMatrix) -> Iterator[tuple[int, int, _Overlap]]:
    """For a few annotators at a time, from `start` to `stop`, the items shared with later ones.

    Pairs are numbered row by row, in a table of those annotators × everyone from `start` on.
    """
    people = labels.annotators
    place = labels.item * people + labels.annotator
    if (place[1:] < place[:-1]).any():  # a dataset's own labels come in order
        labels = labels.only(place.argsort())
    item, annotator, label = labels.item, labels.annotator, labels.label
    later = np.bincount(item).cumsum()[item] - np.arange(1, len(item) + 1)  # on the same item
    cells_a_pair = 1 if level_of(labels.scale) == "interval" else len(labels.scale)
    cells = 2 * np.bincount(annotator, later, people) + cells_a_pair * np.arange(people, 0, -1)
    _, starts = np.unique(cells.cumsum() // CELLS_AT_ONCE, return_index=True)
    for start, stop in pairwise([*starts, people]):
        own = np.flatnonzero((start <= annotator) & (annotator < stop))
        times, width = later[own], people - start
        # Each annotation is paired with the `times` that come straight after it.
        other = np.arange(times.sum()) + np.repeat(own + 1 + times - times.cumsum(), times)
        pair = np.repeat((annotator[own] - start) * width - start, times) + annotator[other]
        first, second = np.repeat(label[own], times), label[other]
        yield start, stop, _Overlap(pair, first, second, (stop - start) * width)


# Two sums of distances for every pair of annotators: between their two labels of each item, and
# between any two of the `size` labels that they gave on those items.
_Sums = tuple[np.ndarray, np.ndarray]


def _nominal_sums(overlap: _Overlap, size: np.ndarray, scale: Scale) -> _Sums:
    same = (overlap.uses(len(scale)) ** 2).sum(axis=0)
    return overlap.total(overlap.first != overlap.second), (size**2 - same) / 2


def _ordinal_sums(overlap: _Overlap, size: np.ndarray, scale: Scale) -> _Sums:
    uses = overlap.uses(len(scale))
    ranks = (np.tri(len(scale)) - np.eye(len(scale)) / 2) @ uses  # the middle of each label's run
    first, second = ranks[overlap.first, overlap.pair], ranks[overlap.second, overlap.pair]
    return _squared_gaps(overlap, size, first, second)


def _interval_sums(overlap: _Overlap, size: np.ndarray, scale: Scale) -> _Sums:
    first, second = scale.positions[overlap.first], scale.positions[overlap.second]
    return _squared_gaps(overlap, size, first, second)


def _squared_gaps(
    overlap: _Overlap, size: np.ndarray, first: np.ndarray, second: np.ndarray
) -> _Sums:
    expected = size * overlap.total(first**2 + second**2) - overlap.total(first + second) ** 2
    return overlap.total((first - second) ** 2), expected
