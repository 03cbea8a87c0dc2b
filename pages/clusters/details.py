"""Closer looks at one clustering, and saving it under a name."""

import streamlit as st

from dissensus.clustering.clusters import Clustering, SavedClustering
from dissensus.clustering.representations import METHODS
from dissensus.clustering.verdict import Verdict
from dissensus.data import Dataset, Selection
from dissensus.data.traits import with_missing
from dissensus.data.wording import count
from dissensus.figures.bars import composition_bars
from dissensus.figures.clusters import annotator_map, k_curves, moves_sankey, pair_heatmap
from dissensus.findings.clusters import checks_finding, k_finding, match_finding, other_k_finding
from dissensus.findings.record import Finding
from pages.clusters import analysis, trees
from pages.widgets import state, text, view
from pages.widgets.show import chart, choose_one, download, table


def checks(
    dataset: Dataset, clustering: Clustering, verdict: Verdict | None
) -> list[Finding | None]:
    """The evidence behind the verdict, if there is any."""
    if verdict is None or clustering.k == 1:
        return []
    best = analysis.held_out(dataset, clustering.tree.method).recommended_k
    return [checks_finding(verdict), other_k_finding(verdict, clustering.k, best)]


def members(dataset: Dataset, clustering: Clustering) -> None:
    """Everyone's cluster, beside their traits."""
    people = clustering.clusters.sort_values(kind="stable").to_frame()
    profiles = dataset.annotators.rename(columns={"cluster": "cluster (trait)"})
    table(people.join(profiles), "clusters", verbatim=True)


def traits(dataset: Dataset, clustering: Clustering, verdict: Verdict | None) -> None:
    """The clusters' composition, and how well each trait matches them."""
    if not (trait := state.choose_trait("Composition by", dataset)):
        return
    chart(composition_bars(clustering.composition(dataset.groups(trait))), "composition")
    table(verdict.traits if verdict else clustering.traits, f"traits-{clustering.tree.method}")
    text.note(
        "ARI and AMI say how well a trait matches the clusters: 0 is chance and 1 is exactly. p is "
        "the larger of two, from permuting profiles and from clustering shuffled labels."
    )


def annotators_on_map(dataset: Dataset, clustering: Clustering) -> None:
    """The UMAP map, to lasso."""
    options = [None, *dataset.traits]
    trait = st.selectbox(
        "Colour by", options, format_func=lambda name: name or "Cluster", width=280
    )
    groups = with_missing(dataset.groups(trait)) if trait else clustering.as_groups()
    text.note("Draw round some annotators to select them. Only who is near whom means anything.")
    points = analysis.points(dataset, clustering.tree.method)
    figure = annotator_map(points, groups)
    trees.selectable_chart(figure, "map", dataset, lambda n: [points.index[n]], "lasso")


def pairs(dataset: Dataset, clustering: Clustering) -> None:
    """The heatmap of pairwise agreement."""
    alpha, shared = analysis.grid(dataset, clustering.tree.method)
    text.note(
        "Annotators are in the tree's order. Blue pairs agree, white ones no more than by "
        "chance, and red ones less. A dark cell is a pair with no items in common."
    )
    chart(pair_heatmap(alpha, shared), "pairs")
    download(alpha.reset_index, "pairs")


def choosing_k(dataset: Dataset, clustering: Clustering) -> None:
    """The curves, with the choice by each rule."""
    method = clustering.tree.method
    scores, paper = analysis.k_scores(dataset, method), analysis.paper_k(dataset, method)
    held_out = analysis.held_out(dataset, method).recommended_k
    text.finding(k_finding(held_out, paper))
    if len(scores):
        chart(k_curves(scores, paper, held_out), "k-curves")
        table(scores, "k-scores")


def moves(dataset: Dataset, clustering: Clustering, methods: list[str]) -> None:
    """Who is in which cluster under another method."""
    by_title = {METHODS[name].title: name for name in methods if name != clustering.tree.method}
    if not by_title:
        text.inform("No other method has clustered these annotators, so there is none to compare.")
        return
    title, own = choose_one("Against", by_title), METHODS[clustering.tree.method].title
    other = analysis.chosen_clustering(dataset, by_title[title])
    text.finding(match_finding(clustering, other))
    chart(moves_sankey(clustering.overlap(other), own, title), "moves")
    both = clustering.clusters.to_frame(own).assign(**{title: other.clusters})
    download(both.reset_index, "moves")


def save(clustering: Clustering, selection: Selection) -> None:
    """The form, and the list of what has been saved."""
    store, dataset = state.workspace().clusterings, view.stored()
    text.say(
        "A saved clustering acts as a trait on every page, and can supply the voters of an "
        "ensemble. It is never tested on the labels that produced it."
    )
    with st.form(f"save:{clustering.tree.method}:{clustering.k}"):
        name = st.text_input("Name of the clustering", "camps", width=320)
        with st.container(horizontal=True):
            names = {
                number: st.text_input(f"Cluster {number} ({size})", placeholder="A name", width=180)
                for number, size in clustering.sizes.items()
            }
        submitted = st.form_submit_button("Save clustering", type="primary", icon=":material/save:")
    if submitted:
        with text.errors_as_messages():
            store.save(dataset, SavedClustering.of(name.strip(), clustering, names, selection))
            state.remember("trait", name.strip())
    for saved in store.all(dataset):
        with st.container(horizontal=True, vertical_alignment="center"):
            filters = f" ({saved.selection.describe()})" if saved.selection else ""
            text.say(
                f'Saved: "{saved.name}", {count(saved.k, "cluster")} by {saved.method}{filters}.'
            )
            shared = store.is_shared(dataset, saved.name)
            with st.popover("Delete", disabled=shared):
                text.say("Its names go, and it stops being a trait. Runs keep their own copy.")
                if st.button("Delete it", f"delete:{dataset.fingerprint}:{saved.name}"):
                    store.delete(dataset, saved.name)
                    st.rerun()
    if store.all(dataset):
        text.link("models", "Train a model that keeps their views")
