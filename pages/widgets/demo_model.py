"""Where a page needs a model: on the demo, one click trains it, and the page shows the progress."""

import streamlit as st

from dissensus.data import DEMO
from dissensus.data.dataset import NO_MODELS
from dissensus.models.catalog import DEFAULT_MODEL
from dissensus.workspace import demo
from pages.widgets import entry, jobs, state, text, view


def offer(why: str, model: str = DEFAULT_MODEL) -> None:
    """Say what is missing, and give the shortest way to it."""
    workspace = state.workspace()
    if view.stored().confidential:
        text.inform(NO_MODELS)
        return
    text.inform(why)
    if view.current().dataset != DEMO or not workspace.may("train"):
        text.link("models", "Train a model")
    elif run := demo.find_run(workspace, model):
        jobs.show([run], workspace.runs)
    else:
        if st.button("Train the demo's model", type="primary", icon=":material/play_arrow:"):
            with text.errors_as_messages():
                demo.start_run(workspace, model)
                st.rerun()
        download = "" if entry.ACCESS.workshop else "The first one downloads an encoder (90 MB)."
        text.note(f"It takes about half a minute. {download}")
