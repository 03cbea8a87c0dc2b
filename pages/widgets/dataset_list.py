"""Every dataset in the workspace: open one, or delete it."""

import streamlit as st

from dissensus.wording import count
from dissensus.workspace.datasets import DEMO
from pages.widgets import state, text
from pages.widgets.show import table


def show() -> None:
    """The list, and the actions on one of its datasets."""
    datasets = state.workspace().datasets
    table(datasets.table(), "datasets")
    names = datasets.names()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        current = names.index(state.dataset_name()) if state.dataset_name() in names else 0
        name = st.selectbox("Open or delete", names, current, state.describe_name, width=320)
        if st.button("Open", icon=":material/folder_open:"):
            open_dataset(name)
        if st.button("Delete", icon=":material/delete:", disabled=name == DEMO):
            _confirm_deletion(name)


def open_dataset(name: str, message: str = "") -> None:
    """Switch to a dataset and show its overview."""
    state.remember("dataset", name)
    state.remember("version", "")
    st.session_state["data:message"] = message
    st.session_state["data:show-overview"] = True
    st.rerun()


@st.dialog("Delete this dataset?")
def _confirm_deletion(name: str) -> None:
    workspace = state.workspace()
    runs = [run for run in workspace.runs.all() if run.spec.dataset == name]
    text.say(f'Every version of "{name}" will be deleted. This can\'t be undone.')
    with_runs = bool(runs) and st.checkbox(
        f"Also delete its {count(len(runs), 'run')}",
        value=True,
        help="A run keeps a copy of its held-out items, and can still predict without the dataset.",
    )
    queues = [queue for queue in workspace.queues.all() if queue.spec.dataset == name]
    with_queues = bool(queues) and st.checkbox(
        f"Also delete its {count(len(queues), 'review queue')}, with the decisions",
        help="A queue keeps a copy of its posts. One that is kept shows on every Review page.",
    )
    if st.button("Delete for good", type="primary"):
        with text.errors_as_messages():
            for queue in queues if with_queues else []:
                workspace.queues.delete(queue.name)
            for run in runs if with_runs else []:
                workspace.runs.delete(run.name)
            workspace.datasets.delete(name)
            current = state.dataset_name()
            open_dataset(DEMO if current == name else current, f'Deleted "{name}".')
