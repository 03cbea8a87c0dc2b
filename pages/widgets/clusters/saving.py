"""Naming and saving a clustering, and deleting saved ones."""

import streamlit as st

from dissensus.clustering.clusters import Clustering
from dissensus.clustering.saved import SavedClustering
from dissensus.selection import Selection
from dissensus.wording import count
from pages.widgets import state, text


def show(clustering: Clustering, selection: Selection) -> None:
    """The form, and the list of what has been saved."""
    store, dataset = state.workspace().clusterings, state.dataset()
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
            if st.button("Delete", f"delete:{dataset.fingerprint}:{saved.name}", disabled=shared):
                store.delete(dataset, saved.name)
                st.rerun()
