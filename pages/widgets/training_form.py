"""Choosing what to train."""

import streamlit as st

from dissensus.clustering.representations import METHODS
from dissensus.models.catalog import MODELS
from dissensus.models.settings import Settings
from pages.widgets import state, text

SAVED_HELP = "A saved clustering is found again from the training labels, by its own recipe and k."


def show(*, first: bool) -> None:
    """The models to train, their settings, and the button that queues them."""
    st.subheader("Train" if first else "Train another", anchor=False)
    saved = {each.name: each for each in state.workspace().clusterings.all(state.dataset())}
    with st.form("train"):
        models = [
            name
            for name, entry in MODELS.items()
            if st.checkbox(f"**{name}** ({entry.source}). {entry.summary}", value=first)
        ]
        with st.expander("Settings"):
            encoder = st.text_input(
                "Encoder",
                placeholder="MiniLM, English or multilingual to suit the texts",
                help="A model on huggingface.co, or a folder. It is downloaded once.",
            )
            left, middle, right = st.columns(3)
            seed = left.number_input("Seed", 0, 2**32 - 1)
            method = middle.selectbox("Clusters by", [*METHODS, *saved], help=SAVED_HELP)
            k = right.number_input("Number of clusters", 1, value=None, placeholder="Automatic")
        submitted = st.form_submit_button("Train", type="primary", icon=":material/play_arrow:")
    if submitted and not models:
        text.inform("Tick at least one model.")
    elif submitted:
        runs, dataset = state.workspace().runs, state.dataset_name()
        for model in models:
            settings = Settings(
                model=model,
                encoder=encoder.strip() or None,
                seed=seed,
                clustering=saved.get(method, method),
                clusters=k,
            )
            name = runs.free_name(f"{dataset[:50].strip()} {model}")
            runs.start(name, dataset, settings, task=state.dataset().task)
        st.rerun()
