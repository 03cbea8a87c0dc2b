"""Choosing what to train."""

from dataclasses import replace

import streamlit as st

from dissensus.clustering.representations import METHODS
from dissensus.models.catalog import MODELS
from dissensus.models.settings import Settings
from pages.widgets import state, text

MAIN_MODELS = ("majority", "pooled", "multi-task", "cluster-ensemble")
SAVED_HELP = "A saved clustering is found again from the training labels, by its own recipe and k."


def show(*, first: bool) -> None:
    """The models to train, their settings, and the button that queues them."""
    st.subheader("Train" if first else "Train another", anchor=False)
    saved = {each.name: each for each in state.workspace().clusterings.all(state.dataset())}
    with st.form("train"):
        models = [name for name in MAIN_MODELS if _tick(name, first)]
        with st.expander("More models from the papers"):
            models += [name for name in MODELS if name not in MAIN_MODELS and _tick(name, False)]
            trait = st.selectbox("Groups by", state.dataset().traits, width=320)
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
        common = Settings(
            encoder=encoder.strip() or None,
            seed=seed,
            clustering=saved.get(method, method),
            clusters=k,
        )
        chosen = [
            replace(common, model=m, trait=trait if MODELS[m].needs_trait else None) for m in models
        ]
        runs, name, dataset = state.workspace().runs, state.dataset_name(), state.dataset()
        for settings in chosen:  # all or none
            settings.check_against(dataset)
        for settings in chosen:
            runs.start(
                runs.free_name(f"{name[:50].strip()} {settings.model}"),
                name,
                settings,
                task=dataset.task,
            )
        st.rerun()


def _tick(model: str, ticked: bool) -> bool:
    entry = MODELS[model]
    return st.checkbox(f"**{model}** ({entry.source}). {entry.summary}", value=ticked)
