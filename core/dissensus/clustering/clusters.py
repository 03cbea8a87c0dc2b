"""A cut of the tree, and how it lines up with the annotators' traits."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from dissensus.clustering.halves import Halves, cluster_halves
from dissensus.clustering.hierarchy import Tree, grow_tree
from dissensus.clustering.indices import paper_k
from dissensus.clustering.matching import match
from dissensus.clustering.representations import METHODS
from dissensus.dataset import Dataset
from dissensus.traits import as_groups, with_missing


@dataclass(frozen=True)
class Clustering:
    """Annotators in k clusters.

    Attributes:
        clusters: each annotator's cluster, numbered from 1.
        traits: for each trait, its `ari` and `ami` with the clusters (0 is chance, 1 the same
            partition) over the `annotators` who have a value.
    """

    tree: Tree
    k: int
    clusters: pd.Series
    traits: pd.DataFrame

    @property
    def sizes(self) -> pd.Series:
        """How many annotators each cluster has."""
        return self.clusters.value_counts().sort_index().rename("annotators")

    def members(self, cluster: int) -> pd.Index:
        """The annotators in a cluster."""
        return self.clusters.index[self.clusters == cluster]

    def overlap(self, other: "Clustering") -> pd.DataFrame:
        """How many of each cluster's members are in each of another clustering's."""
        return pd.crosstab(self.clusters.rename("first"), other.clusters.rename("second"))

    def as_groups(self) -> pd.Series:
        """The clusters as groups called `Cluster 1` and so on."""
        return as_groups(self.clusters.map("Cluster {}".format))

    def composition(self, groups: pd.Series) -> pd.DataFrame:
        """How many of each group are in each cluster: clusters × groups."""
        return pd.crosstab(self.clusters, with_missing(groups), dropna=False)


def cluster_annotators(
    dataset: Dataset, method: str = "lean", k: int | None = None, *, seed: int = 0
) -> Clustering:
    """Cluster annotators by their labels.

    Args:
        method: "lean" (ours), or "alpha" or "kpca" (Lo & Basile 2023).
        k: the number of clusters. By default the paper's rule chooses it for the paper's methods,
            and held-out evidence for ours, which gives 1 if no clustering helps.
    """
    tree = grow_tree(dataset, method, seed)
    if k is None:
        k = default_k(tree, lambda: cluster_halves(dataset, tree, seed=seed))
    return cut_tree(dataset, tree, k)


def default_k(tree: Tree, halves: Callable[[], Halves]) -> int:
    """The paper's choice for its methods, and held-out evidence for ours."""
    return paper_k(tree) if METHODS[tree.method].from_paper else halves().recommended_k


def cut_tree(dataset: Dataset, tree: Tree, k: int) -> Clustering:
    """The clustering that a tree gives at k."""
    clusters = tree.cut(k)
    rows = [
        match(clusters.to_numpy(), pd.factorize(dataset.groups(trait))[0])
        for trait in dataset.traits
    ]
    traits = pd.DataFrame(
        rows, index=pd.Index(dataset.traits, name="trait"), columns=["ari", "ami", "annotators"]
    )
    return Clustering(tree, k, clusters, traits)
