"""A dendrogram with its control for k, and the verdict under it."""

import streamlit as st

from dissensus.clustering import findings
from dissensus.clustering.clusters import Clustering
from dissensus.clustering.halves import MOST_K
from dissensus.clustering.representations import METHODS
from dissensus.clustering.representations.base import MOST_TO_PAIR
from dissensus.clustering.verdict import Kind, Verdict
from dissensus.dataset import Dataset
from dissensus.figures.dendrogram import dendrogram
from dissensus.wording import number, p_value
from pages.widgets import text
from pages.widgets.clusters import analysis, selected
from pages.widgets.show import download

BADGES: dict[Kind, str] = {
    "camps": "green",
    "loose camps": "blue",
    "strictness": "blue",
    "loose strictness": "orange",
    "none": "gray",
}
CHECKS = (
    "**Shuffle**: whether labels dealt out at random within each item cluster as well. "
    "**Stability**: how alike the clusters from two halves of the items are (ARI; 1 is the same). "
    "**Held-out gain**: the share of disagreement on unseen items that the clusters predict."
)


def show(dataset: Dataset, method: str) -> Clustering:
    """One method's tree, cut where its slider says."""
    about = METHODS[method]
    st.subheader(about.title, help=about.summary, anchor=False)
    tree, default = analysis.tree(dataset, method), analysis.default_k(dataset, method)
    if tree.most_clusters == 1:
        text.inform("These annotators can't be told apart by their labels.")
        return analysis.clustering(dataset, method, 1)
    k = st.slider(
        "Number of clusters",
        1,
        min(MOST_K, tree.most_clusters),
        default,
        help="It starts at "
        + ("the paper's choice." if about.from_paper else "the held-out choice."),
        key=f"k:{method}:{dataset.fingerprint}",
        persist_state="session",
    )
    clustering = analysis.clustering(dataset, method, k)
    selected.chart(dendrogram(clustering), f"dendrogram-{method}", dataset, tree.under, "points")
    return clustering


def show_verdict(dataset: Dataset, clustering: Clustering, verdict: Verdict | None) -> None:
    """The verdict, and the three checks behind it."""
    tree = clustering.tree
    if verdict and clustering.k > 1:
        st.markdown(f":{BADGES[verdict.kind]}-badge[{findings.TITLES[verdict.kind]}]", help=CHECKS)
        text.say(
            f"{findings.verdict_finding(clustering, verdict)} {findings.links_finding(verdict)}"
        )
        ours = analysis.held_out(dataset, tree.method).recommended_k
        text.note(
            f"Shuffle {p_value(verdict.shuffle_p)} · stability {number(verdict.stability)} · "
            f"held-out gain {number(verdict.gain, 3)}."
            + (
                f" Held-out evidence prefers k = {ours}."
                if ours != clustering.k and verdict.kind != "none"
                else ""
            )
        )
    text.note(f"{findings.sizes_finding(clustering)} {tree.representation.note}")
    if len(tree.annotators) <= MOST_TO_PAIR:
        download(
            lambda: tree.distances.reset_index(),
            f"distances-{tree.method}",
            "Download the distances",
        )
