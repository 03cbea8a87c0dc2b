"""Annotators by kernel PCA of their one-hot labels (Lo & Basile 2023)."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

from dissensus.agreement.matrix import LabelMatrix
from dissensus.clustering.representations.base import Representation
from dissensus.wording import count

EXPLAINED = 0.85


def represent(labels: LabelMatrix, rng: np.random.Generator) -> Representation:
    """Euclidean distance on the fewest cosine-kernel components that explain 85%.

    A missing label is all zeros. As in the paper, the rows of the distance matrix serve as the
    feature vectors.
    """
    from sklearn.decomposition import KernelPCA  # slow to import

    one_hot = sparse.hstack(labels.indicators(), format="csr")
    pca = KernelPCA(kernel="cosine", eigen_solver="dense")
    components = pca.fit_transform(one_hot)
    if not components.size or pca.eigenvalues_[0] < 1e-9:
        same = np.zeros((len(components),) * 2)
        return Representation(same, "Every annotator gave the same labels.", pairwise=True)
    explained = pca.eigenvalues_.cumsum() / pca.eigenvalues_.sum()
    kept = int(np.searchsorted(explained, EXPLAINED)) + 1
    distances = squareform(pdist(components[:, :kept]))
    note = f"{count(kept, 'component')} kept, explaining {explained[kept - 1]:.1%} of the variance."
    return Representation(distances, note, pairwise=True)
