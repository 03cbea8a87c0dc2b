"""Runs in progress, and the particulars of finished ones."""

import streamlit as st

from dissensus.wording import count
from dissensus.workspace.run import Run
from pages.widgets import state, text


def unfinished(runs: list[Run]) -> None:
    """Progress and a cancel button for each active run; the cause for each that failed."""
    statuses = {run: run.status() for run in runs}
    if active := [run for run in runs if statuses[run].active]:
        _progress(active)
    for run in runs:
        if run not in active:
            message, button = st.columns([7, 1], vertical_alignment="center")
            with message:
                text.warn(f"{run.name}: {statuses[run].message}")
            if button.button("Dismiss", key=f"dismiss:{run.folder.name}"):
                _delete(run)


@st.fragment(run_every=1)
def _progress(runs: list[Run]) -> None:
    statuses = [run.status() for run in runs]
    if not all(status.active for status in statuses):
        st.rerun()
    with st.container(border=True):
        for run, status in zip(runs, statuses, strict=True):
            bar, button = st.columns([7, 1], vertical_alignment="center")
            steps = f" ({status.done:,} of {status.total:,})" if status.total else ""
            bar.progress(
                status.done / (status.total or 1),
                text.literal(f"{run.name}: {status.message}{steps}"),
            )
            button.button("Cancel", key=f"cancel:{run.folder.name}", on_click=run.cancel)
        text.note("Training carries on if you leave this page or close the browser.")


def details(runs: list[Run]) -> None:
    """How one finished run was trained."""
    st.subheader("About a run", anchor=False)
    run = state.choose_run(runs)
    card = run.card()
    panel = card.panel
    voters = ""
    if len(panel.voters) > 1:
        voters = f" It predicts {count(len(panel.voters), panel.noun)}"
        if panel.thin:
            voters += f", and leaves {len(panel.thin):,} with few labels out of the majority"
        voters += "."
    text.say(
        f"{card.settings.model} on the frozen encoder {card.encoder.name}, trained on the "
        f"{card.device.upper()} with seed {card.settings.seed} on {run.spec.created[:10]}.{voters}"
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        st.page_link(
            "pages/review.py", label="Review its uncertain posts", icon=":material/arrow_forward:"
        )
        with st.popover("Delete run", icon=":material/delete:", key=f"deleting:{run.folder.name}"):
            if st.button("Delete for good", type="primary"):
                _delete(run)


def _delete(run: Run) -> None:
    state.workspace().runs.delete(run.name)
    st.rerun()
