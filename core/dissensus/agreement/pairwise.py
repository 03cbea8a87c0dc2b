"""Krippendorff's alpha for every pair of annotators at once, from sparse products."""

from itertools import combinations

import numpy as np
from scipy import sparse

from dissensus.agreement.alpha import level_of
from dissensus.dataset import Dataset


def by_annotator(dataset: Dataset, values: np.ndarray | float = 1.0) -> sparse.csr_array:
    """A value for each annotation, as a sparse matrix of annotators × items."""
    item, annotator, _ = dataset.codes
    shape = len(dataset.annotators), len(dataset.items)
    entries = np.broadcast_to(values, item.shape).astype(float)
    matrix = sparse.csr_array((entries, (annotator, item)), shape=shape)
    matrix.eliminate_zeros()
    return matrix


def label_indicators(dataset: Dataset) -> list[sparse.csr_array]:
    """For each label in use, who gave it to what."""
    label = dataset.codes.label
    return [by_annotator(dataset, label == code) for code in np.unique(label)]


def shared_items(dataset: Dataset) -> np.ndarray:
    """How many items each pair of annotators both labelled."""
    labelled = by_annotator(dataset)
    return _product(labelled, labelled)


def pairwise_alpha(dataset: Dataset) -> np.ndarray:
    """Alpha of each pair on the items that they share (Lo & Basile 2023).

    It is 0 for a pair that shares none, and 1 for a pair that only ever gave one and the same
    label, where the formula is 0/0.
    """
    shared = shared_items(dataset)
    sums = {"nominal": _nominal, "ordinal": _ordinal, "interval": _interval}
    observed, expected = sums[level_of(dataset.scale)](dataset, shared)
    alpha = 1 - (2 * shared - 1) * observed / np.where(expected > 1e-9, expected, np.inf)
    return np.where(shared > 0, alpha, 0.0)


# Each of these returns two sums of distances for every pair of annotators: between their two
# labels of each item (both ways round), and between all of their labels on the shared items.


def _nominal(dataset: Dataset, shared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    labelled = by_annotator(dataset)
    observed, expected = 2 * shared, (2 * shared) ** 2
    for chose in label_indicators(dataset):
        observed -= 2 * _product(chose, chose)
        expected -= _both_ways(chose, labelled) ** 2
    return observed, expected


def _ordinal(dataset: Dataset, shared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    labelled, indicators = by_annotator(dataset), label_indicators(dataset)
    uses = np.stack([_both_ways(chose, labelled) for chose in indicators])
    ranks = uses.cumsum(axis=0) - uses / 2
    observed, expected = np.zeros_like(shared), np.zeros_like(shared)
    for low, high in combinations(range(len(indicators)), 2):
        distance = 2 * (ranks[high] - ranks[low]) ** 2
        observed += distance * _both_ways(indicators[low], indicators[high])
        expected += distance * uses[low] * uses[high]
    return observed, expected


def _interval(dataset: Dataset, shared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values = dataset.scale.positions[dataset.codes.label]
    labelled, gave = by_annotator(dataset), by_annotator(dataset, values)
    squares = _both_ways(by_annotator(dataset, values**2), labelled)
    observed = 2 * squares - 4 * _product(gave, gave)
    return observed, 4 * shared * squares - 2 * _both_ways(gave, labelled) ** 2


def _product(first: sparse.csr_array, second: sparse.csr_array) -> np.ndarray:
    return (first @ second.T).toarray()


def _both_ways(first: sparse.csr_array, second: sparse.csr_array) -> np.ndarray:
    product = _product(first, second)
    return product + product.T
