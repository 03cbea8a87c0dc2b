"""Ways to place annotators in a space. A new one is a function here and an entry in `METHODS`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import eigsh
from scipy.spatial.distance import pdist, squareform

from dissensus.agreement.alpha import pairwise_alpha
from dissensus.agreement.matrix import LabelMatrix, means
from dissensus.data import DissensusError

MOST_TO_PAIR = 2_000  # annotators, for whatever holds a number for every pair of them
EXPLAINED = 0.85
SHRINK = 20  # labels' worth of doubt about an annotator's strictness
MOST_FACTORS = 4
SHUFFLES = 19
MOST_TO_SOLVE_EXACTLY = 300
MANY_LABELS, FULL_ENOUGH = 50_000, 0.25  # with that share of its cells filled, a matrix is dense
Matrix: TypeAlias = np.ndarray | csr_array


@dataclass(frozen=True)
class Representation:
    """Annotators as points, in the order of `Dataset.annotators`.

    Attributes:
        features: what Ward's linkage runs on, a row an annotator.
        pairwise: whether the features are themselves the distances to every other annotator.
        components: how many KPCA kept, or how many patterns Lean found besides strictness.
        explained: the share of the variance in KPCA's components.
    """

    features: np.ndarray
    pairwise: bool = False
    components: int = 0
    explained: float = 0.0

    @property
    def distances(self) -> np.ndarray:
        """Between each pair of annotators."""
        require_pairable(len(self.features), "A table of distances")
        return self.features if self.pairwise else squareform(pdist(self.features))


def require_pairable(annotators: int, work: str, most: int = MOST_TO_PAIR) -> None:
    """Refuse work on too many annotators, before it starts."""
    if annotators > most:
        raise DissensusError(
            f"{work} stops at {most:,} annotators, and there are {annotators:,}. Keep only the "
            f"most active, under Filters (--most-active {most})."
        )


def by_alpha(labels: LabelMatrix, rng: np.random.Generator) -> Representation:
    """Distance is 1 − alpha. As in the paper, its rows serve as the feature vectors."""
    distances = 1 - pairwise_alpha(labels)
    np.fill_diagonal(distances, 0)
    return Representation(distances, pairwise=True)


def by_kpca(labels: LabelMatrix, rng: np.random.Generator) -> Representation:
    """Euclidean distance on the fewest cosine-kernel components that explain 85%.

    A missing label is all zeros. As in the paper, the rows of the distance matrix serve as the
    feature vectors.
    """
    from sklearn.decomposition import KernelPCA  # slow to import

    one_hot = sparse.hstack(labels.indicators(), format="csr")
    pca = KernelPCA(kernel="cosine", eigen_solver="dense")
    components = pca.fit_transform(one_hot)
    if not components.size or pca.eigenvalues_[0] < 1e-9:
        return Representation(np.zeros((len(components),) * 2), pairwise=True)
    explained = pca.eigenvalues_.cumsum() / pca.eigenvalues_.sum()
    kept = int(np.searchsorted(explained, EXPLAINED)) + 1
    distances = squareform(pdist(components[:, :kept]))
    return Representation(distances, True, kept, float(explained[kept - 1]))


def by_lean(labels: LabelMatrix, rng: np.random.Generator) -> Representation:
    """Strictness, beside the other patterns that shuffled labels can't match.

    Nothing is standardised: each coordinate keeps the size that it has in the labels.
    """
    labels = with_company(labels)
    scores = labels.scores()
    strictness = means(labels.annotator, labels.residuals(scores), labels.annotators, SHRINK)
    factors = _factors(labels, labels.residuals(scores - strictness[labels.annotator]), rng)
    return Representation(np.hstack([strictness, factors]), components=factors.shape[1])


def with_company(labels: LabelMatrix) -> LabelMatrix:
    """Without the items that have a single label."""
    shared = labels.company() > 0
    return labels if shared.all() else labels.only(shared)


def _factors(labels: LabelMatrix, residuals: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The leading eigenvectors of the annotators' covariance, each times its root eigenvalue."""
    people, as_matrix = labels.annotators, _matrix_maker(labels)
    labelled = as_matrix(np.ones(len(residuals)))

    def held(pairs: Matrix) -> Matrix:
        """A crowd's pairs stay sparse; few of them share an item."""
        return pairs.toarray() if isinstance(pairs, csr_array) and people <= MOST_TO_PAIR else pairs

    weight = csr_array(labelled @ labelled.T)
    weight -= diags_array(weight.diagonal())
    weight.data = 1 / (weight.data + weight.sum() / (people * (people - 1)))
    weight = held(weight)
    # An item's residuals sum to zero, which makes any two of them covary by −v / (L − 1).
    variance = means(labels.item, residuals**2, labels.items).sum(axis=1)
    offset = held(as_matrix(variance[labels.item] / labels.company()) @ labelled.T)

    def spectrum(values: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
        covariance = offset
        for matrix in map(as_matrix, values.T):
            covariance = covariance + held(matrix @ matrix.T)
        return _leading(covariance * weight, most)

    values, vectors = spectrum(residuals, MOST_FACTORS)
    noise = 1e-9
    for _ in range(SHUFFLES):
        if noise < values.max():  # once nothing can survive, more shuffles change nothing
            shuffled = residuals.take(labels.shuffle(rng), axis=0)
            noise = max(noise, spectrum(shuffled, 1)[0].max(initial=0))
    kept = np.flatnonzero(values > noise)[::-1]
    return vectors[:, kept] * np.sqrt(values[kept])


def _matrix_maker(labels: LabelMatrix) -> Callable[[np.ndarray], Matrix]:
    """`labels.sparse` for many uses, with the places worked out once; dense if that is faster."""
    size, shape = len(labels.item), (labels.annotators, labels.items)
    if shape[0] <= MOST_TO_PAIR and size >= max(MANY_LABELS, FULL_ENOUGH * shape[0] * shape[1]):
        cells = labels.annotator.astype(np.int64) * labels.items + labels.item
        return lambda values: np.bincount(cells, values, shape[0] * shape[1]).reshape(shape)
    places = labels.sparse(np.arange(1, size + 1))
    entries = places.data.astype(int) - 1
    return lambda values: csr_array((values[entries], places.indices, places.indptr), shape)


def _leading(matrix: Matrix, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues, the last the largest, with their eigenvectors."""
    size = matrix.shape[0]
    if size <= MOST_TO_SOLVE_EXACTLY:
        return eigh(matrix, subset_by_index=(max(size - most, 0), size - 1), check_finite=False)
    start = np.random.default_rng(0).normal(size=size)
    if not (matrix @ start).any():  # everyone agrees, which Lanczos's method can't start from
        return np.zeros(most), np.zeros((size, most))
    return eigsh(matrix, most, which="LA", v0=start, tol=1e-2 if most == 1 else 1e-5)


@dataclass(frozen=True)
class Method:
    """A representation, and how to introduce it."""

    title: str
    summary: str
    represent: Callable[[LabelMatrix, np.random.Generator], Representation]
    from_paper: bool = True
    most_annotators: int = MOST_TO_PAIR


METHODS = {
    "lean": Method(
        "Lean",
        "Annotators are close when they depart from their co-annotators in the same way, "
        "so who was given which items cancels out.",
        by_lean,
        from_paper=False,
        most_annotators=10_000,
    ),
    "alpha": Method(
        "Alpha",
        "Annotators are close when they agree on the items that both labelled.",
        by_alpha,
    ),
    "kpca": Method(
        "KPCA",
        "Annotators are close when they gave the same labels to the same items, "
        "so being given the same items also draws them together.",
        by_kpca,
    ),
}
