"""A method's tree and its checks, each computed once however k is moved."""

import pandas as pd

from dissensus.clustering import clusters, halves, hierarchy, indices, layout, portraits, verdict
from dissensus.clustering.representations import METHODS
from dissensus.dataset import Dataset
from pages.widgets.cached import cached

tree = cached("Clustering annotators")(hierarchy.grow_tree)
portrait = cached("Finding where they part from the rest")(portraits.portray)
_shuffles = cached("Clustering shuffled labels")(verdict.cluster_shuffles)


@cached("Clustering halves of the items")
def held_out(dataset: Dataset, method: str) -> halves.Halves:
    return halves.cluster_halves(dataset, tree(dataset, method))


@cached("Choosing the number of clusters")
def paper_k(dataset: Dataset, method: str) -> int:
    return indices.paper_k(tree(dataset, method))


def default_k(dataset: Dataset, method: str) -> int:
    """The paper's choice for its methods, and ours for ours."""
    if METHODS[method].from_paper:
        return paper_k(dataset, method)
    return held_out(dataset, method).recommended_k


@cached("Cutting the tree")
def clustering(dataset: Dataset, method: str, k: int) -> clusters.Clustering:
    return clusters.cut_tree(dataset, tree(dataset, method), k)


@cached("Checking the clusters")
def judge(dataset: Dataset, method: str, k: int) -> verdict.Verdict:
    if k == 1:
        return verdict.judge_clusters(dataset, clustering(dataset, method, k))
    split, dealt = held_out(dataset, method), _shuffles(dataset, method)
    return verdict.judge_clusters(
        dataset, clustering(dataset, method, k), halves=split, shuffles=dealt
    )


@cached("Laying out the map, which takes half a minute the first time")
def points(dataset: Dataset, method: str) -> pd.DataFrame:
    return layout.umap_layout(tree(dataset, method))


@cached("Comparing every pair")
def grid(dataset: Dataset, method: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    return layout.agreement_grid(dataset, tree(dataset, method))


@cached("Scoring each k")
def k_scores(dataset: Dataset, method: str) -> pd.DataFrame:
    return indices.k_scores(tree(dataset, method), held_out(dataset, method))
