"""Ward's tree over annotators: growing it, cutting it, and laying it out."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from dissensus.agreement.alpha import pairwise_alpha, shared_items
from dissensus.agreement.kappa import require_overlap
from dissensus.agreement.matrix import LabelMatrix
from dissensus.clustering.representations import METHODS, Representation, require_pairable
from dissensus.data import Dataset, DissensusError, unknown

FEWEST_TO_MAP = 5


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
        _, nodes = hierarchy.to_tree(self.linkage, rd=True)
        return self.annotators[sorted(nodes[node].pre_order())]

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


def umap_layout(tree: Tree) -> pd.DataFrame:
    """An `x` and a `y` for each annotator. Only who is near whom means anything."""
    size = len(tree.annotators)
    if size < FEWEST_TO_MAP or tree.most_clusters == 1:
        raise DissensusError(f"A map needs at least {FEWEST_TO_MAP} annotators, not all alike.")
    require_pairable(size, "The map")
    with warnings.catch_warnings(action="ignore"):  # about options that we don't use
        from umap import UMAP  # takes many seconds to compile

        mapper = UMAP(
            n_neighbors=min(15, size - 1),
            min_dist=0.5,
            metric="precomputed",
            init="random",
            random_state=0,
        )
        points = mapper.fit_transform(tree.representation.distances)
    return pd.DataFrame(points, tree.annotators, ["x", "y"])


def agreement_grid(dataset: Dataset, tree: Tree) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each pair's alpha (NaN if they share nothing) and shared items, in the tree's order."""
    require_pairable(len(tree.annotators), "The grid of pairs")
    labels, leaves = LabelMatrix.of(dataset), hierarchy.leaves_list(tree.linkage)
    order, names = np.ix_(leaves, leaves), tree.annotators[leaves]
    shared = shared_items(labels)[order].astype(int)
    alpha = np.where(shared > 0, pairwise_alpha(labels)[order], np.nan)
    return pd.DataFrame(alpha, names, list(names)), pd.DataFrame(shared, names, list(names))
