"""Clusters: which schools of thought exist among the annotators."""

import streamlit as st

from dissensus.agreement.items import parting_items
from dissensus.clustering.findings import clusters_finding
from dissensus.clustering.representations import METHODS
from dissensus.figures.dendrogram import dendrogram
from dissensus.figures.stacked import composition_bars
from pages.widgets import cached, state, text
from pages.widgets.show import chart, download, pick_row, table

MOST_CLUSTERS = 12

dataset = state.page_dataset()
headline = st.container()
clusterings = []
for column, (method, about) in zip(st.columns(2, gap="large"), METHODS.items(), strict=True):
    with column:
        st.subheader(about.title, help=about.summary, anchor=False)
        tree = cached.grow_tree(dataset, method)
        k = st.slider(
            "Number of clusters",
            1,
            max(min(MOST_CLUSTERS, tree.most_clusters), 2),
            cached.paper_k(dataset, method),
            disabled=tree.most_clusters == 1,
            help="It starts at the number that Lo & Basile's rule picks.",
            key=f"k:{method}:{dataset.fingerprint}",
            persist_state="session",
        )
        clusterings.append(cached.cut_tree(dataset, method, k))
        chart(dendrogram(clusterings[-1]), f"dendrogram-{method}")
        text.note(tree.representation.note)
        download(tree.distances.reset_index, f"distances-{method}", "Download the distances")
with headline:
    text.finding(" ".join(map(clusters_finding, clusterings)))
    text.note("A tree can always be cut into clusters, even where there are no real camps.")

st.subheader("Who is in them", anchor=False)
trait = state.choose_trait("Composition by", dataset)
for column, clustering in zip(st.columns(2, gap="large"), clusterings, strict=True):
    method = clustering.tree.method
    with column:
        if trait:
            chart(composition_bars(clustering.composition(dataset.groups(trait))), f"mix-{method}")
            table(clustering.traits, f"traits-{method}")
        members = [", ".join(clustering.members(number)) for number in clustering.sizes.index]
        cluster = pick_row(clustering.sizes.to_frame().assign(members=members), f"members-{method}")
        parting = parting_items(dataset, clustering.members(cluster))
        if len(parting):
            text.say(f"Where cluster {cluster} parts most from the rest:")
            table(parting, f"parting-{method}", height=250)
        else:
            text.say(f"Cluster {cluster} parts from the rest on no item with two votes a side.")
