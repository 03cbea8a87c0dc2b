"""Clusters: which schools of thought exist among the annotators, and whether they are real."""

from functools import partial

import streamlit as st

from dissensus.clustering.representations import METHODS, MOST_TO_PAIR
from dissensus.findings import clusters as findings
from dissensus.findings.record import paragraph
from pages.clusters import analysis, cards, details, trees
from pages.room import splits
from pages.widgets import show, state, text, view

dataset = view.dataset()
state.require_annotators(dataset)
state.require_overlap(dataset)
if dataset.confidential:
    splits.show_in_place_of_clusters(dataset)
    st.stop()
if (size := len(dataset.annotators)) < 3:
    text.needs(
        "Clustering needs at least three annotators.", "agreement", "See how these two agree"
    )

possible = [name for name, method in METHODS.items() if size <= method.most_annotators] or ["lean"]
methods = [name for name in possible if analysis.can_draw(dataset, name)]
method = chosen if (chosen := st.session_state.get("clusters:method")) in methods else methods[0]
clustering = analysis.chosen_clustering(dataset, method)
verdict = cards.show(dataset, clustering)

if size > MOST_TO_PAIR:
    text.inform(
        f"Alpha, KPCA and the checks stop at {MOST_TO_PAIR:,} annotators. To see them, keep only "
        "the most active, under Filters."
    )
elif analysis.is_crowd(dataset):
    analysis.offer_jobs(dataset, possible)
with st.container(horizontal=True, gap="medium"):
    st.segmented_control(
        "Method behind the verdict, the cards and the tabs",
        methods,
        format_func=lambda name: METHODS[name].title,
        required=True,
        help=" ".join(f"**{METHODS[name].title}**: {METHODS[name].summary}" for name in methods),
        **state.bound("method", method, partial(st.session_state.__setitem__, "clusters:method")),
    )
    trees.choose_k(dataset, clustering, "cards")
text.note(
    paragraph(findings.sizes_finding(clustering), *details.checks(dataset, clustering, verdict))
)

paper = [name for name in methods if METHODS[name].from_paper]
links = trees.show_side_by_side(dataset, paper)

st.subheader(f"A closer look at {METHODS[method].title}’s clusters", anchor=False)
sections = {
    "Tree": partial(trees.show_own_tree, dataset, clustering),
    "Members": partial(details.members, dataset, clustering),
    "Traits": partial(details.traits, dataset, clustering, verdict),
    "Map": partial(details.annotators_on_map, dataset, clustering),
    "Pairs": partial(details.pairs, dataset, clustering),
    "Choosing k": partial(details.choosing_k, dataset, clustering),
    "Who moves": partial(details.moves, dataset, clustering, methods),
    "Name and save": partial(details.save, clustering, view.current().selection),
}
show.tabs(sections, "clusters")

for name, place in links.items():  # the slowest checks, so they come last
    with place:
        trees.show_links(dataset, name)
