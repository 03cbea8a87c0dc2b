"""Choosing what to train."""

from dataclasses import replace
from itertools import product

import streamlit as st

from dissensus.evaluation.splits import Splitting
from dissensus.models.catalog import DEFAULT_MODEL, MODELS
from dissensus.models.settings import Settings
from pages.widgets import entry, state, text
from pages.widgets.models import settings as fields

MAIN_MODELS = (DEFAULT_MODEL, "multi-task", "cluster-ensemble")


@st.fragment
def show(*, first: bool) -> None:
    """The models to train, their settings, and the button that queues them."""
    st.subheader("Train" if first else "Train another", anchor=False)
    with st.container(border=True), text.errors_as_messages():
        models = [name for name in MAIN_MODELS if tick(name, first)]
        with st.expander("More models from the papers"):
            models += [name for name in MODELS if name not in MAIN_MODELS and tick(name, False)]
            trait = st.selectbox("Groups for group-ensemble", state.dataset().traits, width=320)
        with st.expander("Settings"):
            common, splitting = fields.choose_settings(), fields.choose_splitting()
        chosen = [
            replace(common, model=m, trait=trait if MODELS[m].needs_trait else None) for m in models
        ]
        launch(chosen, splitting)


def launch(chosen: list[Settings], splitting: Splitting, tasks: list[str] | None = None) -> None:
    """Buttons to estimate and to start. Fine-tuning can take hours, so its estimate comes first."""
    runs, name, dataset = state.workspace().runs, state.dataset_name(), state.dataset()
    version = state.version()
    asked = dataset.fingerprint, chosen, splitting
    estimated = st.session_state.get("estimate", (None, []))
    slow = any(settings.fine_tune for settings in chosen) and estimated[0] != asked
    with st.container(horizontal=True):
        start = st.button(
            "Train", type="primary", icon=":material/play_arrow:", disabled=slow or not chosen
        )
        estimate = not entry.ACCESS.workshop and st.button(
            "Estimate the time", icon=":material/timer:", disabled=not chosen
        )
    if start or estimate:
        for settings in chosen:  # all or none
            settings.check_against(dataset)
    if estimate:
        with st.spinner("Timing a few steps on this machine…"):
            costs = runs.estimate(
                name, *chosen, task=dataset.task, version=version, splitting=splitting
            )
        st.session_state["estimate"] = asked, costs
        st.rerun()
    if estimated[0] == asked:
        for settings, cost in zip(chosen, estimated[1], strict=True):
            text.say(f"{settings.model} would take {cost.describe()}{' a task' * bool(tasks)}.")
    elif slow:
        text.note("Fine-tuning can take hours, so estimate the time first.")
    if start:
        for task, settings in product(tasks or [dataset.task], chosen):
            of = f"{name[:25]} {task[:20]}" if len(state.task_names()) > 1 else name[:45]
            title = f"{of.strip()} {settings.model}{' fine-tuned' * settings.fine_tune}"
            runs.start(
                runs.free_name(title),
                name,
                settings,
                task=task,
                version=version,
                splitting=splitting,
            )
        st.rerun()


def tick(model: str, ticked: bool) -> bool:
    """A model's check box."""
    entry = MODELS[model]
    return st.checkbox(f"**{model}** ({entry.source}). {entry.summary}", value=ticked)
