"""Geometric indices of a cut, and the number of clusters that Lo & Basile 2023 would choose."""

import pandas as pd

from dissensus.clustering.halves import MOST_K, Halves
from dissensus.clustering.hierarchy import Tree

PAPER_MOST = 5


def cluster_indices(tree: Tree, most: int = PAPER_MOST) -> pd.DataFrame:
    """For each k, `calinski_harabasz` and `silhouette` (higher is better) and `davies_bouldin`."""
    from sklearn import metrics  # slow to import

    features = tree.representation.features
    cuts = {k: tree.cut(k) for k in range(2, min(most, tree.most_clusters, len(features) - 1) + 1)}
    scores = {
        "calinski_harabasz": metrics.calinski_harabasz_score,
        "davies_bouldin": metrics.davies_bouldin_score,
        "silhouette": metrics.silhouette_score,
    }
    columns = {
        name: [score(features, cut) for cut in cuts.values()] for name, score in scores.items()
    }
    return pd.DataFrame(columns, index=pd.Index(cuts, name="k"))


def k_scores(tree: Tree, halves: Halves) -> pd.DataFrame:
    """The geometric indices beside the `held_out_gain` and `stability`, for each k."""
    held_out = halves.mean[["total", "stability"]].rename(columns={"total": "held_out_gain"})
    return held_out.join(cluster_indices(tree, MOST_K))


def paper_k(tree: Tree) -> int:
    """The k in 2…5 with the least Calinski–Harabasz / Davies–Bouldin ratio.

    This reproduces the paper. It is not evidence that k clusters exist.
    """
    indices = cluster_indices(tree)
    if indices.empty:
        return 1
    return int((indices["calinski_harabasz"] / indices["davies_bouldin"]).fillna(0).idxmin())
