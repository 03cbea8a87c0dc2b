"""The dendrograms with their verdicts, and portraits of the annotators picked in them."""

from collections.abc import Callable, Iterable

import plotly.graph_objects as go
import streamlit as st

from dissensus.clustering.clusters import Clustering
from dissensus.clustering.representations import METHODS, MOST_TO_PAIR
from dissensus.clustering.validation import MOST_K
from dissensus.clustering.verdict import Kind, Verdict
from dissensus.data import Dataset
from dissensus.data.wording import count, listing
from dissensus.figures.clusters import dendrogram
from dissensus.findings import clusters as findings
from dissensus.findings.record import paragraph
from pages.clusters import analysis
from pages.widgets import show, text
from pages.widgets.show import choose_one, download, table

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


def show_tree(dataset: Dataset, method: str) -> Clustering:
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
    selectable_chart(dendrogram(clustering), f"dendrogram-{method}", dataset, tree.under, "points")
    return clustering


def show_verdict(dataset: Dataset, clustering: Clustering, verdict: Verdict | None) -> None:
    """The verdict, and the three checks behind it."""
    tree = clustering.tree
    if verdict and clustering.k > 1:
        st.markdown(f":{BADGES[verdict.kind]}-badge[{findings.TITLES[verdict.kind]}]", help=CHECKS)
        meaning = findings.verdict_finding(clustering, verdict)
        text.say(paragraph(meaning, *findings.link_findings(verdict)))
        best = analysis.held_out(dataset, tree.method).recommended_k
        other_k = findings.other_k_finding(verdict, clustering.k, best)
        text.note(paragraph(findings.checks_finding(verdict, brief=True), other_k))
    text.note(paragraph(findings.sizes_finding(clustering), findings.representation_finding(tree)))
    if len(tree.annotators) <= MOST_TO_PAIR:
        name = f"distances-{tree.method}"
        download(lambda: tree.distances.reset_index(), name, "Download the distances")


def selectable_chart(
    figure: go.Figure,
    name: str,
    dataset: Dataset,
    annotators_of: Callable[[int], Iterable[str]],
    mode: str,
) -> None:
    """A chart in which picking points selects the annotators behind their `customdata`."""

    def remember() -> None:
        points = st.session_state[show.chart_key(name)].selection.points
        numbers = (point["customdata"] for point in points if "customdata" in point)
        picked = {annotator for number in numbers for annotator in annotators_of(int(number))}
        st.session_state[_key(dataset)] = name, sorted(picked)

    show.chart(figure, name, on_select=remember, selection_mode=sorted({"points", mode}))


def show_selection(dataset: Dataset, source: str) -> None:
    """The portrait of the selected annotators, if they were picked in a chart named like this."""
    name, annotators = st.session_state.get(_key(dataset), ("", []))
    if not annotators or not name.startswith(source):
        return
    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.subheader(f"Selected: {count(len(annotators), 'annotator')}", anchor=False)
            st.button("Clear", on_click=st.session_state.pop, args=(_key(dataset),))
        show_portrait(dataset, annotators, "selection")


def _key(dataset: Dataset) -> str:
    return f"selected:{dataset.fingerprint}"


def show_clusters(dataset: Dataset, clustering: Clustering) -> None:
    """One cluster at a time."""
    number = choose_one(
        "Cluster",
        clustering.sizes.index,
        format_func=lambda n: f"Cluster {n} ({clustering.sizes[n]})",
        label_visibility="collapsed",
    )
    show_portrait(dataset, list(clustering.members(number)), "cluster")
    download(clustering.clusters.reset_index, "clusters", "Download everyone's cluster")


def show_portrait(dataset: Dataset, annotators: list[str], name: str) -> None:
    """The portrait of these annotators."""
    if len(annotators) == len(dataset.annotators):
        text.inform("That is everyone, so there is nobody to compare them with.")
        return
    portrait = analysis.portrait(dataset, annotators)
    text.finding(paragraph(*findings.portrait_findings(portrait, dataset.scale)))
    text.note(f"{count(len(annotators), 'annotator')}: {listing(annotators, most=40)}.")
    posts = portrait.posts.items
    lead_in = "The starkest first:" if len(posts) else None
    text.say(paragraph(findings.parting_finding(portrait), lead_in))
    if len(posts):
        table(posts, f"{name}-posts", height=300)
