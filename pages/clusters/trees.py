"""The dendrograms, and portraits of the annotators picked in them."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from dissensus.clustering.clusters import Clustering
from dissensus.clustering.representations import METHODS, MOST_TO_PAIR
from dissensus.clustering.validation import MOST_K
from dissensus.data import Dataset
from dissensus.data.wording import count, listing
from dissensus.figures.clusters import dendrogram
from dissensus.findings import clusters as findings
from dissensus.findings.record import paragraph
from pages.clusters import analysis
from pages.widgets import items, show, state, text
from pages.widgets.items import Items
from pages.widgets.show import download

HEADINGS = {"alpha": "By agreement (Alpha)", "kpca": "By posts and labels (KPCA)"}
HOW_TO_READ = (
    "Each tip is an annotator, and the lower two branches join, the more alike they are. Click the "
    "dot where branches join to select everyone under it, and to read their posts. Each tree "
    "has clusters and colours of its own."
)


def choose_k(dataset: Dataset, clustering: Clustering, place: str) -> None:
    """A slider. A method's number of clusters is one value, wherever it is set."""
    method, most = clustering.tree.method, min(MOST_K, clustering.tree.most_clusters)
    if most == 1:
        text.inform("These annotators can't be told apart by their labels.")
        return
    start = "the number that best predicts unseen labels"
    if METHODS[method].from_paper:
        start = "the number that Lo & Basile's rule gives"
    remember = partial(analysis.remember_k, dataset, method)
    bound = state.bound(f"k:{place}:{method}:{most}", clustering.k, remember)
    st.slider("Number of clusters", 1, most, help=f"It starts at {start}.", **bound)


def show_side_by_side(dataset: Dataset, methods: list[str]) -> dict[str, Any]:
    """These methods' trees. Returns the place that is kept under each for `show_links`."""
    if not methods:
        return {}
    st.subheader("Family trees of the annotators", anchor=False)
    if len(methods) > 1:
        text.say(findings.why_trees_differ(dataset))
    text.note(HOW_TO_READ)
    places = {}
    for method, column in zip(methods, st.columns(len(methods), border=True), strict=True):
        with column:
            st.markdown(f"**{HEADINGS.get(method, METHODS[method].title)}**")
            clustering = analysis.chosen_clustering(dataset, method)
            _show_tree(dataset, clustering)
            choose_k(dataset, clustering, "tree")
            places[method] = st.container()
            _show_small_print(clustering)
    return places


def show_own_tree(dataset: Dataset, clustering: Clustering) -> None:
    """The tree behind the cards, unless it is one of those that are drawn side by side."""
    method = METHODS[clustering.tree.method]
    text.say(method.summary)
    if method.from_paper:
        text.note("Its tree is above.")
        return
    text.note(HOW_TO_READ)
    _show_tree(dataset, clustering)
    _show_small_print(clustering)


def show_links(dataset: Dataset, method: str) -> None:
    """Which traits a tree's clusters follow, and which they only seem to."""
    k = analysis.chosen_clustering(dataset, method).k
    if k > 1 and dataset.traits and (verdict := analysis.verdict_on(dataset, method, k)):
        text.say(paragraph(*findings.link_findings(verdict)))


def _show_tree(dataset: Dataset, clustering: Clustering) -> None:
    name = f"dendrogram-{clustering.tree.method}"
    figure = dendrogram(clustering, _selected(dataset, name))
    selectable_chart(figure, name, dataset, clustering.tree.under, "points")


def _show_small_print(clustering: Clustering) -> None:
    tree = clustering.tree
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
    """A chart in which picking points selects the annotators behind their `customdata`.

    Their portrait comes right under it.
    """

    def remember() -> None:
        points = st.session_state[show.chart_key(name)].selection.points
        numbers = (point["customdata"] for point in points if "customdata" in point)
        if picked := {each for number in numbers for each in annotators_of(int(number))}:
            st.session_state[_key(dataset)] = name, sorted(picked)

    show.chart(figure, name, on_select=remember, selection_mode=sorted({"points", mode}))
    if annotators := _selected(dataset, name):
        with st.container(border=True, gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.subheader(f"Selected: {count(len(annotators), 'annotator')}", anchor=False)
                st.button("Clear", on_click=st.session_state.pop, args=(_key(dataset), None))
            _show_portrait(dataset, annotators)


def _selected(dataset: Dataset, chart: str) -> list[str]:
    name, annotators = st.session_state.get(_key(dataset), ("", []))
    return annotators if name == chart else []


def _key(dataset: Dataset) -> str:
    return f"selected:{analysis.labels_key(dataset)}"


def _show_portrait(dataset: Dataset, annotators: list[str]) -> None:
    if len(annotators) == len(dataset.annotators):
        text.inform("That is everyone, so there is nobody to compare them with.")
        return
    portrait = analysis.portrait(dataset, annotators)
    parting, posts = findings.parting_finding(portrait), portrait.posts.items.index
    text.say(paragraph(*findings.portrait_findings(portrait, dataset.scale), parting))
    if len(posts):
        title = f"The posts on which the {len(annotators):,} selected disagree with the others."
        label = f"See {count(len(posts), 'post')}"
        items.button(label, partial(Items, title, dataset, posts, annotators), "selection")
    text.note(f"{listing(annotators, most=40)}.")
