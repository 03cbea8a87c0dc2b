"""A cut of the tree, and how it lines up with the annotators' traits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dissensus.clustering.hierarchy import Tree, grow_tree
from dissensus.clustering.indices import paper_k
from dissensus.dataset import Dataset
from dissensus.traits import with_missing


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

    def composition(self, groups: pd.Series) -> pd.DataFrame:
        """How many of each group are in each cluster: clusters × groups."""
        return pd.crosstab(self.clusters, with_missing(groups), dropna=False)


def cluster_annotators(dataset: Dataset, method: str = "alpha", k: int | None = None) -> Clustering:
    """Cluster annotators by their labels.

    Args:
        method: "alpha" or "kpca", the two representations of Lo & Basile 2023.
        k: the number of clusters; by default, chosen as in that paper.
    """
    tree = grow_tree(dataset, method)
    return cut_tree(dataset, tree, paper_k(tree) if k is None else k)


def cut_tree(dataset: Dataset, tree: Tree, k: int) -> Clustering:
    """The clustering that a tree gives at k."""
    clusters = tree.cut(k)
    rows = [match(clusters, dataset.groups(trait)) for trait in dataset.traits]
    traits = pd.DataFrame(
        rows, index=pd.Index(dataset.traits, name="trait"), columns=["ari", "ami", "annotators"]
    )
    return Clustering(tree, k, clusters, traits)


def match(clusters: pd.Series, groups: pd.Series) -> tuple[float, float, int]:
    """ARI and AMI between two partitions, and on how many annotators; NaN if either is one lump."""
    from sklearn import metrics  # slow to import

    known = groups.notna()
    first, second = clusters[known].to_numpy(), pd.factorize(groups[known])[0]
    if min(len(np.unique(first)), len(np.unique(second))) < 2:
        return np.nan, np.nan, int(known.sum())
    ari = metrics.adjusted_rand_score(first, second)
    return ari, metrics.adjusted_mutual_info_score(first, second), int(known.sum())
