"""Annotators by how they depart from their co-annotators (ours)."""

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import pdist, squareform

from dissensus.agreement.matrix import LabelMatrix, means, product
from dissensus.agreement.pairwise import shared_items
from dissensus.clustering.representations.base import Representation
from dissensus.wording import count

SHRINK = 20  # labels' worth of doubt about an annotator's strictness
MOST_FACTORS = 4
SHUFFLES = 19


def represent(labels: LabelMatrix, rng: np.random.Generator) -> Representation:
    """Strictness, beside the patterns of concern that shuffled labels can't match.

    Nothing is standardised: each coordinate keeps the size that it has in the labels.
    """
    labels = labels.only(labels.company() > 0)
    scores = labels.scores()
    strictness = means(labels.annotator, labels.residuals(scores), labels.annotators, SHRINK)
    factors = _factors(labels, labels.residuals(scores - strictness[labels.annotator]), rng)
    features = np.hstack([strictness, factors])
    found = factors.shape[1]
    note = (
        f"Strictness, and {count(found, 'pattern')} of concern beyond it."
        if found
        else "Strictness alone: no pattern beyond it stands out from shuffled labels."
    )
    return Representation(features, squareform(pdist(features)), note)


def _factors(labels: LabelMatrix, residuals: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The leading eigenvectors of the annotators' covariance, each times its root eigenvalue."""
    shared = shared_items(labels)
    pairs = ~np.eye(labels.annotators, dtype=bool)
    weight = pairs / np.maximum(shared + shared[pairs].mean(), 1e-9)
    # An item's residuals sum to zero, which makes any two of them covary by −v / (L − 1).
    variance = means(labels.item, residuals**2, labels.items).sum(axis=1)
    offset = product(labels.sparse(variance[labels.item] / labels.company()), labels.sparse())
    places = labels.sparse(np.arange(1, len(residuals) + 1))  # built once, refilled each shuffle
    entries = places.data.astype(int) - 1

    def spectrum(values: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
        covariance = offset.copy()
        for column in values[entries].T:
            places.data = np.ascontiguousarray(column)
            covariance += product(places, places)
        top = max(labels.annotators - most, 0), labels.annotators - 1
        return eigh(covariance * weight, subset_by_index=top, check_finite=False)

    values, vectors = spectrum(residuals, MOST_FACTORS)
    noise = 1e-9
    for _ in range(SHUFFLES):
        if noise < values.max():  # once nothing can survive, more shuffles change nothing
            noise = max(noise, spectrum(residuals[labels.shuffle(rng)], 1)[0].max(initial=0))
    kept = np.flatnonzero(values > noise)[::-1]
    return vectors[:, kept] * np.sqrt(values[kept])
