"""A method's tree and its checks, each computed once however k is moved."""

from contextlib import suppress

import pandas as pd
import streamlit as st

from dissensus.clustering import clusters, hierarchy, portraits, validation, verdict
from dissensus.clustering.cards import ClusterCard, describe_clusters
from dissensus.clustering.representations import METHODS
from dissensus.data import Dataset, DissensusError
from dissensus.data.wording import listing
from dissensus.workspace.clusterings import ClusterJob, ClusterResults, labels_only
from pages.widgets import jobs, state, text, view
from pages.widgets.cached import cached

CROWD = 300  # annotators; with more, the checks take too long to wait for
portrait = cached("Finding where they part from the rest")(portraits.portray)
_labels = cached("Reading the labels")(labels_only)
_read = cached("Opening the clusters")(ClusterJob.read)
_tree = cached("Clustering annotators")(hierarchy.grow_tree)
_shuffles = cached("Clustering shuffled labels")(verdict.cluster_shuffles)


def is_crowd(dataset: Dataset) -> bool:
    return len(dataset.annotators) > CROWD


def job_of(dataset: Dataset, method: str) -> ClusterJob:
    return state.workspace().clusterings.job(view.stored(), _labels(dataset), method)


def from_job(dataset: Dataset, method: str) -> ClusterResults | None:
    """What a background job has found, if anything. It is what this page would find itself."""
    if is_crowd(dataset) and (job := job_of(dataset, method)).done:
        with suppress(DissensusError):
            return _read(job)
    return None


def can_check(dataset: Dataset, method: str) -> bool:
    return not is_crowd(dataset) or from_job(dataset, method) is not None


def can_draw(dataset: Dataset, method: str) -> bool:
    return not METHODS[method].from_paper or can_check(dataset, method)


def tree(dataset: Dataset, method: str) -> hierarchy.Tree:
    return found.tree if (found := from_job(dataset, method)) else _tree(_labels(dataset), method)


def held_out(dataset: Dataset, method: str) -> validation.SplitHalves:
    found = from_job(dataset, method)
    return found.halves if found else _halves(_labels(dataset), method)


@cached("Clustering halves of the items")
def _halves(labels: Dataset, method: str) -> validation.SplitHalves:
    return validation.validate_by_halves(labels, _tree(labels, method))


@cached("Choosing the number of clusters")
def paper_k(dataset: Dataset, method: str) -> int:
    return validation.paper_k(tree(dataset, method))


@cached("Choosing the number of clusters")
def default_k(dataset: Dataset, method: str) -> int:
    return clusters.default_k(tree(dataset, method), lambda: held_out(dataset, method))


@cached("Cutting the tree")
def clustering(dataset: Dataset, method: str, k: int) -> clusters.Clustering:
    return clusters.cut_tree(dataset, tree(dataset, method), k)


def labels_key(dataset: Dataset) -> str:
    """The key for this page's choices. It ignores traits, so saving a clustering keeps them."""
    return _labels(dataset).fingerprint


def remember_k(dataset: Dataset, method: str, k: int) -> None:
    st.session_state[f"k:{method}:{labels_key(dataset)}"] = k


def chosen_clustering(dataset: Dataset, method: str) -> clusters.Clustering:
    """A method's tree, cut where this visitor last put its slider."""
    k = st.session_state.get(f"k:{method}:{labels_key(dataset)}")
    return clustering(dataset, method, k or default_k(dataset, method))


@cached("Describing the clusters")
def cards(dataset: Dataset, method: str, k: int, camps: list[int]) -> list[ClusterCard]:
    return describe_clusters(dataset, clustering(dataset, method, k), camps)


def needs_checking(dataset: Dataset, method: str, k: int) -> bool:
    """Whether `verdict_on` has work to do that this visitor hasn't waited for yet."""
    judged = st.session_state.get("clusters:judged", ())
    return k > 1 and can_check(dataset, method) and (dataset.cache_key, method, k) not in judged


def verdict_on(dataset: Dataset, method: str, k: int) -> verdict.Verdict | None:
    """None while a crowd's checks are missing. A single cluster needs none."""
    if k > 1 and not can_check(dataset, method):
        return None
    found = _judge(dataset, method, k)
    st.session_state.setdefault("clusters:judged", set()).add((dataset.cache_key, method, k))
    return found


@cached("Checking the clusters")
def _judge(dataset: Dataset, method: str, k: int) -> verdict.Verdict:
    cut = clustering(dataset, method, k)
    if k == 1:
        return verdict.judge_clusters(dataset, cut)
    found = from_job(dataset, method)
    shuffles = found.shuffles if found else _shuffles(_labels(dataset), method)
    return verdict.judge_with(dataset, cut, held_out(dataset, method), shuffles)


@cached("Laying out the map, which is slow the first time")
def points(dataset: Dataset, method: str) -> pd.DataFrame:
    return hierarchy.umap_layout(tree(dataset, method))


@cached("Comparing every pair")
def grid(dataset: Dataset, method: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    return hierarchy.agreement_grid(dataset, tree(dataset, method))


@cached("Scoring each k")
def k_scores(dataset: Dataset, method: str) -> pd.DataFrame:
    return validation.k_scores(tree(dataset, method), held_out(dataset, method))


def offer_jobs(dataset: Dataset, methods: list[str]) -> None:
    """The progress of the jobs that are under way, and a button for those that are missing."""
    active: list[ClusterJob] = []
    missing: list[ClusterJob] = []
    for job in (job_of(dataset, each) for each in methods if not can_check(dataset, each)):
        status = job.status()
        (active if status.active else missing).append(job)
        if job.done and not status.active:
            text.warn(f"{job.name}: what was stored in {job.folder} is damaged.")
        elif status.state == "failed" and job.folder.exists():
            text.warn(f"{job.name}: {status.message}")
    if active:
        jobs.show_progress(active)
    if not missing:
        return
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        start = st.button("Run in the background", type="primary", icon=":material/play_arrow:")
        work = (f"{s.name}{'' if METHODS[s.method].from_paper else '’s checks'}" for s in missing)
        text.note(f"On {len(dataset.annotators):,} annotators, {listing(work)} can take minutes.")
    if start:
        with text.errors_as_messages():
            for job in missing:
                state.workspace().clusterings.start_job(view.stored(), _labels(dataset), job.method)
            st.rerun()
