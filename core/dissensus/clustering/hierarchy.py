"""Ward's tree over annotators, and cutting it into clusters."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from dissensus.agreement.summary import require_overlap
from dissensus.clustering.representations import METHODS
from dissensus.clustering.representations.base import Representation
from dissensus.dataset import Dataset
from dissensus.errors import DissensusError, unknown

MOST_ANNOTATORS = 2_000


@dataclass(frozen=True)
class Tree:
    """The full hierarchy, which can be cut at any number of clusters without recomputing.

    Attributes:
        linkage: SciPy's linkage matrix. Leaves are positions in `annotators`.
    """

    method: str
    annotators: pd.Index
    representation: Representation
    linkage: np.ndarray

    @property
    def distances(self) -> pd.DataFrame:
        """The distance between each pair of annotators."""
        return pd.DataFrame(self.representation.distances, self.annotators, list(self.annotators))

    @property
    def most_clusters(self) -> int:
        """How many clusters there can be; annotators at the same point are never split."""
        return int((self.linkage[:, 2] > 1e-9).sum()) + 1

    def node_clusters(self, k: int) -> np.ndarray:
        """The cluster (1…k) of each leaf and then each merge; 0 for the merges above the cut.

        When a cluster splits, its larger part keeps the number, and so its colour.
        """
        if not 1 <= k <= self.most_clusters:
            raise DissensusError(
                f"These annotators can form 1 to {self.most_clusters:,} clusters, not {k}."
            )
        leaves = len(self.annotators)
        sizes = np.concatenate([np.ones(leaves), self.linkage[:, 3]])
        cluster = np.ones(2 * leaves - 1, dtype=int)
        for splits, merge in enumerate(reversed(range(leaves - 1)), start=1):
            smaller, larger = sorted(self.linkage[merge, :2].astype(int), key=sizes.__getitem__)
            cluster[larger] = cluster[leaves + merge]
            cluster[smaller] = splits + 1 if splits < k else cluster[larger]
        cluster[len(cluster) - (k - 1) :] = 0
        return cluster

    def cut(self, k: int) -> pd.Series:
        """Each annotator's cluster, numbered from 1."""
        clusters = self.node_clusters(k)[: len(self.annotators)]
        return pd.Series(clusters, index=self.annotators, name="cluster")


def grow_tree(dataset: Dataset, method: str) -> Tree:
    """Represent the annotators by a method, and join them by Ward's linkage."""
    if method not in METHODS:
        raise unknown("clustering method", method, METHODS)
    require_overlap(dataset)
    annotators = dataset.annotators.index
    if len(annotators) < 3:
        raise DissensusError("Clustering needs at least three annotators, and there are two.")
    if len(annotators) > MOST_ANNOTATORS:
        raise DissensusError(
            f"Clustering by {method} stops at {MOST_ANNOTATORS:,} annotators, and there are "
            f"{len(annotators):,}. Import the most active ones as a dataset of their own."
        )
    representation = METHODS[method].represent(dataset)
    return Tree(method, annotators, representation, hierarchy.ward(pdist(representation.features)))
