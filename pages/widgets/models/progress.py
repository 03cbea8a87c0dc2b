"""Runs that are under way, or that stopped before the end."""

import streamlit as st

from dissensus.figures.loss_curve import loss_curves
from dissensus.models.progress import time_left
from dissensus.workspace.run import Run
from pages.widgets import state, text
from pages.widgets.show import chart


def show(runs: list[Run]) -> None:
    """Progress and a cancel button for each active run; the cause for each that stopped."""
    statuses = {run: run.status() for run in runs}
    if active := [run for run in runs if statuses[run].active]:
        _progress(active)
    for run in runs:
        if statuses[run].interrupted:
            message, *buttons = st.columns([6, 1, 1], vertical_alignment="center")
            with message:
                text.warn(f"{run.name}: {statuses[run].message}")
            stored = state.workspace().runs
            actions = {"Resume": stored.resume, "Dismiss": stored.delete}
            for button, (label, action) in zip(buttons, actions.items(), strict=True):
                if button.button(label, key=f"{label}:{run.folder.name}", width="stretch"):
                    action(run.name)
                    st.rerun()


@st.fragment(run_every=1)
def _progress(runs: list[Run]) -> None:
    statuses = [run.status() for run in runs]
    if not all(status.active for status in statuses):
        st.rerun()
    with st.container(border=True):
        for run, status in zip(runs, statuses, strict=True):
            bar, button = st.columns([7, 1], vertical_alignment="center")
            bar.progress(
                status.done / (status.total or 1),
                text.literal(f"{run.name}: {status.message}. {time_left(status.seconds_left)}"),
            )
            button.button("Cancel", key=f"cancel:{run.folder.name}", on_click=run.cancel)
            if status.curve:
                chart(loss_curves([status.curve], height=200), f"loss-{run.folder.name}")
        text.note("Training carries on if you leave this page or close the browser.")
