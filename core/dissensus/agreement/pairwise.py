"""Krippendorff's alpha for every pair of annotators at once, from sparse products."""

from itertools import combinations

import numpy as np
from scipy import sparse

from dissensus.agreement.alpha import level_of
from dissensus.agreement.matrix import LabelMatrix, product


def shared_items(labels: LabelMatrix) -> np.ndarray:
    """How many items each pair of annotators both labelled."""
    labelled = labels.sparse()
    return product(labelled, labelled)


def pairwise_alpha(labels: LabelMatrix) -> np.ndarray:
    """Alpha of each pair on the items that they share (Lo & Basile 2023).

    It is 0 for a pair that shares none, and 1 for a pair that only ever gave one and the same
    label, where the formula is 0/0.
    """
    shared = shared_items(labels)
    sums = {"nominal": _nominal, "ordinal": _ordinal, "interval": _interval}
    observed, expected = sums[level_of(labels.scale)](labels, shared)
    alpha = 1 - (2 * shared - 1) * observed / np.where(expected > 1e-9, expected, np.inf)
    return np.where(shared > 0, alpha, 0.0)


# Each of these returns two sums of distances for every pair of annotators: between their two
# labels of each item (both ways round), and between all of their labels on the shared items.


def _nominal(labels: LabelMatrix, shared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    labelled = labels.sparse()
    observed, expected = 2 * shared, (2 * shared) ** 2
    for chose in labels.indicators():
        observed -= 2 * product(chose, chose)
        expected -= _both_ways(chose, labelled) ** 2
    return observed, expected


def _ordinal(labels: LabelMatrix, shared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    labelled, indicators = labels.sparse(), labels.indicators()
    uses = np.stack([_both_ways(chose, labelled) for chose in indicators])
    ranks = uses.cumsum(axis=0) - uses / 2
    observed, expected = np.zeros_like(shared), np.zeros_like(shared)
    for low, high in combinations(range(len(indicators)), 2):
        distance = 2 * (ranks[high] - ranks[low]) ** 2
        observed += distance * _both_ways(indicators[low], indicators[high])
        expected += distance * uses[low] * uses[high]
    return observed, expected


def _interval(labels: LabelMatrix, shared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values = labels.scale.positions[labels.label]
    labelled, gave = labels.sparse(), labels.sparse(values)
    squares = _both_ways(labels.sparse(values**2), labelled)
    observed = 2 * squares - 4 * product(gave, gave)
    return observed, 4 * shared * squares - 2 * _both_ways(gave, labelled) ** 2


def _both_ways(first: sparse.csr_array, second: sparse.csr_array) -> np.ndarray:
    one_way = product(first, second)
    return one_way + one_way.T
