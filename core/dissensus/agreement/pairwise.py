"""Krippendorff's alpha for every pair of annotators, from the items on which they meet."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dissensus.agreement.alpha import level_of
from dissensus.agreement.matrix import LabelMatrix, product
from dissensus.dataset import tally
from dissensus.scale import Scale

CELLS_AT_ONCE = 50_000  # few enough for the arrays to stay in the processor's cache


class _Meetings(NamedTuple):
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
    sums = {"nominal": _nominal, "ordinal": _ordinal, "interval": _interval}[level_of(labels.scale)]
    alpha = np.empty((labels.annotators, labels.annotators))
    for start, stop, met in _meetings(labels):
        size = 2 * met.total()
        observed, expected = sums(met, size, labels.scale)
        block = (size > 0) - (size - 1) * observed / np.maximum(expected, 1e-30)
        block = block.reshape(stop - start, -1)
        among_themselves = block[:, : stop - start]
        among_themselves += among_themselves.T
        alpha[start:stop, start:], alpha[start:, start:stop] = block, block.T
    np.fill_diagonal(alpha, np.bincount(labels.annotator, minlength=labels.annotators) > 0)
    return alpha


def _meetings(labels: LabelMatrix) -> Iterator[tuple[int, int, _Meetings]]:
    """For a few annotators at a time, from `start` to `stop`, their meetings with later ones.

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
        yield start, stop, _Meetings(pair, first, second, (stop - start) * width)


# Each of these returns two sums of distances for every pair of annotators: between their two
# labels of each item, and between any two of the `size` labels that they gave on those items.


def _nominal(met: _Meetings, size: np.ndarray, scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    alike = (met.uses(len(scale)) ** 2).sum(axis=0)
    return met.total(met.first != met.second), (size**2 - alike) / 2


def _ordinal(met: _Meetings, size: np.ndarray, scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    uses = met.uses(len(scale))
    ranks = (np.tri(len(scale)) - np.eye(len(scale)) / 2) @ uses  # the middle of each label's run
    return _squared_gaps(met, size, ranks[met.first, met.pair], ranks[met.second, met.pair])


def _interval(met: _Meetings, size: np.ndarray, scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    return _squared_gaps(met, size, scale.positions[met.first], scale.positions[met.second])


def _squared_gaps(
    met: _Meetings, size: np.ndarray, first: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    expected = size * met.total(first**2 + second**2) - met.total(first + second) ** 2
    return met.total((first - second) ** 2), expected
