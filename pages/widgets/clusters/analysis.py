"""A method's tree and its checks, each computed once however k is moved."""

from contextlib import suppress

import pandas as pd

from dissensus.clustering import clusters, halves, hierarchy, indices, layout, portraits, verdict
from dissensus.clustering.representations import METHODS
from dissensus.dataset import Dataset
from dissensus.errors import DissensusError
from dissensus.workspace.cluster_jobs import ClusterJob, ClusterJobs, Found, labels_only
from pages.widgets import state
from pages.widgets.cached import cached

CROWD = 300  # annotators; with more, the checks take too long to wait for

portrait = cached("Finding where they part from the rest")(portraits.portray)
_labels = cached("Reading the labels")(labels_only)
_read = cached("Opening the clusters")(ClusterJob.read)
_tree = cached("Clustering annotators")(hierarchy.grow_tree)
_shuffles = cached("Clustering shuffled labels")(verdict.cluster_shuffles)


def is_crowd(dataset: Dataset) -> bool:
    return len(dataset.annotators) > CROWD


def cluster_jobs(dataset: Dataset) -> ClusterJobs:
    return state.workspace().clusterings.cluster_jobs(state.dataset(), _labels(dataset))


def from_job(dataset: Dataset, method: str) -> Found | None:
    """What a background job has found, if anything. It is what this page would find itself."""
    if is_crowd(dataset) and (job := cluster_jobs(dataset).get(method)).done:
        with suppress(DissensusError):
            return _read(job)
    return None


def can_check(dataset: Dataset, method: str) -> bool:
    return not is_crowd(dataset) or from_job(dataset, method) is not None


def can_draw(dataset: Dataset, method: str) -> bool:
    return not METHODS[method].from_paper or can_check(dataset, method)


def tree(dataset: Dataset, method: str) -> hierarchy.Tree:
    return found.tree if (found := from_job(dataset, method)) else _tree(_labels(dataset), method)


def held_out(dataset: Dataset, method: str) -> halves.Halves:
    found = from_job(dataset, method)
    return found.halves if found else _halves(_labels(dataset), method)


@cached("Clustering halves of the items")
def _halves(labels: Dataset, method: str) -> halves.Halves:
    return halves.cluster_halves(labels, _tree(labels, method))


@cached("Choosing the number of clusters")
def paper_k(dataset: Dataset, method: str) -> int:
    return indices.paper_k(tree(dataset, method))


@cached("Choosing the number of clusters")
def default_k(dataset: Dataset, method: str) -> int:
    return clusters.default_k(tree(dataset, method), lambda: held_out(dataset, method))


@cached("Cutting the tree")
def clustering(dataset: Dataset, method: str, k: int) -> clusters.Clustering:
    return clusters.cut_tree(dataset, tree(dataset, method), k)


def verdict_on(dataset: Dataset, method: str, k: int) -> verdict.Verdict | None:
    """None while a crowd's checks are missing. A single cluster needs none."""
    return _judge(dataset, method, k) if k == 1 or can_check(dataset, method) else None


@cached("Checking the clusters")
def _judge(dataset: Dataset, method: str, k: int) -> verdict.Verdict:
    cut = clustering(dataset, method, k)
    if k == 1:
        return verdict.judge_clusters(dataset, cut)
    found = from_job(dataset, method)
    dealt = found.shuffles if found else _shuffles(_labels(dataset), method)
    return verdict.judge_with(dataset, cut, held_out(dataset, method), dealt)


@cached("Laying out the map, which is slow the first time")
def points(dataset: Dataset, method: str) -> pd.DataFrame:
    return layout.umap_layout(tree(dataset, method))


@cached("Comparing every pair")
def grid(dataset: Dataset, method: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    return layout.agreement_grid(dataset, tree(dataset, method))


@cached("Scoring each k")
def k_scores(dataset: Dataset, method: str) -> pd.DataFrame:
    return indices.k_scores(tree(dataset, method), held_out(dataset, method))
