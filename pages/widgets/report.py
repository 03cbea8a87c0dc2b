"""Making the report on the chosen dataset, and taking it away."""

import streamlit as st

from dissensus.agreement.significance import MIN_GROUP
from dissensus.models.progress import Step
from dissensus.workspace.files import folder_name
from dissensus.workspace.report import report_html
from pages.widgets import state, text


def show() -> None:
    """A button that makes the report, and then one that downloads it."""
    workspace, name, dataset = state.workspace(), state.dataset_name(), state.dataset()
    st.subheader("Report", anchor=False)
    text.note(
        "One HTML file to share or print: the dataset, a data statement to complete, agreement, "
        f"clusters, models, rationales and bias. It names no annotator, and no group under "
        f"{MIN_GROUP}."
    )
    # A report is offered only for as long as it describes what is in the workspace.
    runs = [run.spec for run in state.finished_runs(dataset)]
    about = name, state.version(), dataset.fingerprint, runs, workspace.clusterings.all(dataset)
    made_about, page = st.session_state.get("report", (None, ""))
    place = st.empty()
    if made_about != about:
        if not place.button("Make the report", key="make-report", icon=":material/description:"):
            return

        def advance(step: Step) -> None:
            place.progress(step.done / (step.total or 1), f"{step.stage}…")

        page = report_html(workspace, name, dataset.task, state.version(), progress=advance)
        st.session_state["report"] = about, page
    place.download_button(
        "Download the report",
        page,
        f"{folder_name(name).split('_')[0] or 'dataset'}-report.html",
        "text/html",
        key="download-report",
        on_click="ignore",
        type="primary",
        icon=":material/download:",
    )
