"""Ward's tree over annotators, and cutting it into clusters."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.summary import require_overlap
from dissensus.clustering.representations import METHODS
from dissensus.clustering.representations.base import Representation, require_pairable
from dissensus.dataset import Dataset
from dissensus.errors import DissensusError, unknown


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
    seed: int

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
        return node_clusters(self.linkage, k)

    def under(self, node: int) -> pd.Index:
        """The annotators below a leaf or a merge."""
        return self.annotators[
            sorted(hierarchy.to_tree(self.linkage, rd=True)[1][node].pre_order())
        ]

    @property
    def order(self) -> np.ndarray:
        """The annotators' positions, from the left of the dendrogram to its right."""
        return hierarchy.leaves_list(self.linkage)

    def cut(self, k: int) -> pd.Series:
        """Each annotator's cluster, numbered from 1."""
        clusters = self.node_clusters(k)[: len(self.annotators)]
        return pd.Series(clusters, index=self.annotators, name="cluster")


def node_clusters(linkage: np.ndarray, k: int) -> np.ndarray:
    """See `Tree.node_clusters`."""
    leaves = len(linkage) + 1
    sizes = [1] * leaves + linkage[:, 3].tolist()
    cluster = [1] * (2 * leaves - 1)
    for splits, children in enumerate(linkage[::-1, :2].astype(int).tolist(), start=1):
        smaller, larger = sorted(children, key=sizes.__getitem__)
        cluster[larger] = cluster[-splits]
        cluster[smaller] = splits + 1 if splits < k else cluster[larger]
    return np.array(cluster[: len(cluster) - (k - 1)] + [0] * (k - 1))


def cut(linkage: np.ndarray, k: int) -> np.ndarray:
    """Each leaf's cluster, from 1 to k."""
    return node_clusters(linkage, k)[: len(linkage) + 1]


def link(
    labels: LabelMatrix, method: str, rng: np.random.Generator
) -> tuple[Representation, np.ndarray]:
    """The annotators' representation, and Ward's linkage of it."""
    representation = METHODS[method].represent(labels, rng)
    return representation, hierarchy.ward(pdist(representation.features))


def grow_tree(dataset: Dataset, method: str, seed: int = 0) -> Tree:
    """Represent the annotators by a method, and join them by Ward's linkage."""
    if method not in METHODS:
        raise unknown("clustering method", method, METHODS)
    require_overlap(dataset)
    annotators = dataset.annotators.index
    if len(annotators) < 3:
        raise DissensusError("Clustering needs at least three annotators, and there are two.")
    require_pairable(len(annotators), f"Clustering by {method}", METHODS[method].most_annotators)
    representation, linkage = link(LabelMatrix.of(dataset), method, np.random.default_rng(seed))
    return Tree(method, annotators, representation, linkage, seed)
