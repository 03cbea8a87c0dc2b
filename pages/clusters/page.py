"""Clusters: which schools of thought exist among the annotators, and whether they are real."""

from functools import partial

import streamlit as st

from dissensus.clustering.representations import METHODS, MOST_TO_PAIR
from dissensus.findings.clusters import careless_finding, sizes_finding, verdict_finding
from dissensus.findings.record import paragraph
from pages.clusters import analysis, details, trees
from pages.widgets import cached, show, state, text, view
from pages.widgets.show import choose_one

dataset = view.dataset()
state.require_annotators(dataset)
state.require_overlap(dataset)
if len(dataset.annotators) < 3:
    text.needs(
        "Clustering needs at least three annotators.", "agreement", "See how these two agree"
    )

headline, size = st.empty(), len(dataset.annotators)
possible = [name for name, method in METHODS.items() if size <= method.most_annotators] or ["lean"]
if size > MOST_TO_PAIR:
    text.inform(
        f"Alpha, KPCA and the checks stop at {MOST_TO_PAIR:,} annotators. To see them, keep only "
        "the most active, under Filters."
    )
with st.container(horizontal=True, vertical_alignment="center"):
    methods = st.pills(
        "Methods",
        possible,
        selection_mode="multi",
        default=possible,
        format_func=lambda name: METHODS[name].title,
        label_visibility="collapsed",
        key="clusters:methods",
        persist_state="session",
    )
    text.note("Choose the methods to compare. Click a dot on a tree to select that branch.")
methods = [name for name in possible if name in methods] or possible[:1]
if analysis.is_crowd(dataset) and size <= MOST_TO_PAIR:
    analysis.offer_jobs(dataset, methods)
if not (methods := [name for name in methods if analysis.can_draw(dataset, name)]):
    st.stop()

# Every tree is drawn before any is checked, so that a slider recolours at once.
columns = dict(zip(methods, st.columns(len(methods), gap="medium", border=True), strict=True))
clusterings, verdicts = {}, {}
for method, column in columns.items():
    with column:
        clusterings[method] = trees.show_tree(dataset, method)
for method, column in columns.items():
    with column:
        clustering = clusterings[method]
        verdicts[method] = analysis.verdict_on(dataset, method, clustering.k)
        trees.show_verdict(dataset, clustering, verdicts[method])
    if method == methods[0]:
        meaning = verdict_finding(clustering, verdicts[method])
        noise = careless_finding(clustering, cached.read_annotators(dataset))
        with headline:
            text.finding(paragraph(sizes_finding(clustering), meaning, noise))

trees.show_selection(dataset, "dendrogram")

with st.container(horizontal=True, vertical_alignment="center"):
    st.subheader("A closer look at", anchor=False, width="content")
    focus = choose_one(
        "A closer look at",
        methods,
        format_func=lambda name: METHODS[name].title,
        label_visibility="collapsed",
    )
clustering = clusterings.pop(focus)
sections = {
    "Portraits": partial(trees.show_clusters, dataset, clustering),
    "Traits": partial(details.traits, dataset, clustering, verdicts[focus]),
    "Map": partial(details.annotators_on_map, dataset, clustering),
    "Pairs": partial(details.pairs, dataset, clustering),
    "Choosing k": partial(details.choosing_k, dataset, clustering),
    "Who moves": partial(details.moves, clustering, list(clusterings.values())),
    "Name and save": partial(details.save, clustering, view.current().selection),
}
show.tabs(sections, "clusters")
