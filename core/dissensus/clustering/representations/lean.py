"""Annotators by how they depart from their co-annotators (ours)."""

from typing import TypeAlias

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import eigsh

from dissensus.agreement.matrix import LabelMatrix, means
from dissensus.clustering.representations.base import MOST_TO_PAIR, Representation
from dissensus.wording import count

SHRINK = 20  # labels' worth of doubt about an annotator's strictness
MOST_FACTORS = 4
SHUFFLES = 19
MOST_TO_SOLVE_EXACTLY = 300

Matrix: TypeAlias = np.ndarray | csr_array


def represent(labels: LabelMatrix, rng: np.random.Generator) -> Representation:
    """Strictness, beside the other patterns that shuffled labels can't match.

    Nothing is standardised: each coordinate keeps the size that it has in the labels.
    """
    labels = labels.only(labels.company() > 0)
    scores = labels.scores()
    strictness = means(labels.annotator, labels.residuals(scores), labels.annotators, SHRINK)
    factors = _factors(labels, labels.residuals(scores - strictness[labels.annotator]), rng)
    features = np.hstack([strictness, factors])
    found = factors.shape[1]
    note = (
        f"It places them by strictness and {count(found, 'other pattern')} in their labels."
        if found
        else "It places them by strictness alone: no other pattern stands out from shuffled labels."
    )
    return Representation(features, note)


def _factors(labels: LabelMatrix, residuals: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The leading eigenvectors of the annotators' covariance, each times its root eigenvalue."""
    people, labelled = labels.annotators, labels.sparse()

    def held(pairs: csr_array) -> Matrix:
        """A crowd's pairs stay sparse; few of them share an item."""
        return pairs if people > MOST_TO_PAIR else pairs.toarray()

    weight = labelled @ labelled.T
    weight -= diags_array(weight.diagonal())
    weight.data = 1 / (weight.data + weight.sum() / (people * (people - 1)))
    weight = held(weight)
    # An item's residuals sum to zero, which makes any two of them covary by −v / (L − 1).
    variance = means(labels.item, residuals**2, labels.items).sum(axis=1)
    offset = held(labels.sparse(variance[labels.item] / labels.company()) @ labelled.T)
    places = labels.sparse(np.arange(1, len(residuals) + 1))  # built once, refilled each shuffle
    entries = places.data.astype(int) - 1

    def spectrum(values: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
        covariance = offset
        for column in values[entries].T:
            places.data = np.ascontiguousarray(column)
            covariance = covariance + held(places @ places.T)
        return _leading(covariance * weight, most)

    values, vectors = spectrum(residuals, MOST_FACTORS)
    noise = 1e-9
    for _ in range(SHUFFLES):
        if noise < values.max():  # once nothing can survive, more shuffles change nothing
            noise = max(noise, spectrum(residuals[labels.shuffle(rng)], 1)[0].max(initial=0))
    kept = np.flatnonzero(values > noise)[::-1]
    return vectors[:, kept] * np.sqrt(values[kept])


def _leading(matrix: Matrix, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues, the last the largest, with their eigenvectors."""
    size = matrix.shape[0]
    if size <= MOST_TO_SOLVE_EXACTLY:
        return eigh(matrix, subset_by_index=(max(size - most, 0), size - 1), check_finite=False)
    start = np.random.default_rng(0).normal(size=size)
    if not (matrix @ start).any():  # everyone agrees, which Lanczos's method can't start from
        return np.zeros(most), np.zeros((size, most))
    return eigsh(matrix, most, which="LA", v0=start, tol=1e-2 if most == 1 else 1e-5)
