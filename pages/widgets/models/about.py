"""How a run was trained, and moving it between machines."""

import tempfile
from pathlib import Path

import streamlit as st

from dissensus.figures.loss_curve import loss_curves
from dissensus.workspace.files import folder_name
from dissensus.workspace.run import Run
from dissensus.workspace.workspace import Workspace
from pages.widgets import state, text
from pages.widgets.show import chart

EXPORT_HELP = "One file with the model and its dataset: the texts, labels and annotators' traits."


def show(run: Run) -> None:
    """Its card, its loss curves, and what can be done with it."""
    card, workspace = run.card(), state.workspace()
    text.say(f"{card.describe()} Started on {run.spec.created[:10]}.")
    chart(loss_curves([member.curve for member in card.tuned] or [card.curve]), "loss")
    text.note("It keeps the epoch with the least validation loss.")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            "Export run",
            lambda: _exported(workspace, run),
            f"{folder_name(run.name).split('_')[0] or 'run'}.dissensus",
            "application/zip",
            key="download-run",
            help=EXPORT_HELP,
            on_click="ignore",
            icon=":material/download:",
        )
        if not workspace.runs.is_shared(run.name):
            _deleter(run)
        st.page_link(
            "pages/review.py", label="Review its uncertain posts", icon=":material/arrow_forward:"
        )


def loader() -> None:
    """Takes an exported run, and turns to it."""
    with st.expander("Load a run from another machine"), text.errors_as_messages():
        loads = st.session_state.setdefault("loads", 0)
        if file := st.file_uploader("An exported run", key=f"run-file:{loads}"):
            with st.spinner("Checking the file…"):
                run = state.workspace().runs.load(file)
            st.session_state["loads"] += 1
            for choice in ("dataset", "task"):
                state.remember(choice, getattr(run.spec, choice))
            state.remember("run", run.name)
            state.remember("version", "")
            st.rerun()


def _deleter(run: Run) -> None:
    with st.popover("Delete run", icon=":material/delete:", key=f"deleting:{run.folder.name}"):
        if st.button("Delete for good", f"delete:{run.id}", type="primary"):
            state.workspace().runs.delete(run.name)
            st.rerun()


def _exported(workspace: Workspace, run: Run) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        workspace.runs.export(run.name, Path(folder) / "run")
        return (Path(folder) / "run").read_bytes()
