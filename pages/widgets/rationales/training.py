"""Training the models that give rationales."""

from dataclasses import replace

import streamlit as st

from dissensus.evaluation.splits import Splitting
from dissensus.models.catalog import MODELS
from pages.widgets import state, text
from pages.widgets.models import form, settings

AWARE = [name for name, entry in MODELS.items() if entry.gives_rationales]


@st.fragment
def show(*, first: bool) -> None:
    """The methods, the number of seeds, and the button that queues them."""
    box = st.container(border=True) if first else st.expander("Train again, or on other tasks")
    with box, text.errors_as_messages():
        models = [name for name in AWARE if form.tick(name, name != "aware")]
        seeds = st.number_input("Seeds", 1, 20, 3, help="Each is one more fit.", width=160)
        tasks = state.task_names()
        everywhere = len(tasks) > 1 and st.checkbox(f"On all {len(tasks)} tasks")
        with st.popover("Settings"):
            common = settings.choose_settings()
        chosen = [replace(common, model=model) for model in models]
        form.launch(chosen, Splitting(repeats=seeds), tasks if everywhere else None)
