"""Taking a dataset away: as a bundle, a report, or labels in the form that the next step needs."""

import pandas as pd
import streamlit as st

from dissensus.data import Dataset
from dissensus.data.dataset import ANONYMOUS
from dissensus.data.files import readable_name
from dissensus.data.wording import count
from dissensus.findings import exports
from dissensus.models.progress import Step
from dissensus.publish import label_tables
from dissensus.publish.release import annotator_release
from dissensus.workspace.report import report_html
from pages.data import bundle
from pages.widgets import cached, state, text, view
from pages.widgets.show import downloads, file_button, without_posts

ROWS_SHOWN = 200
FORMS = {
    "Majority": "majority",
    "Soft": "soft",
    "By group": "group",
    "Every annotator": "release",
}
_PLAIN = {
    "Majority": cached.cached("Counting the votes")(label_tables.majority_table),
    "Soft": label_tables.soft_table,
}


def show() -> None:
    """The bundle and the report; then a choice of form, a preview, and a button for each format."""
    dataset = view.dataset(clusterings=False)
    left, right = st.columns([3, 2], gap="large")
    with left, text.errors_as_messages():
        bundle.show(dataset)
    with right:
        _report()
    st.subheader("One table of labels", anchor=False)
    if dataset.annotations.empty:
        text.inform("This dataset has only aggregated labels, so there is no other form to make.")
        return
    form = _choose_form(list(_PLAIN if dataset.confidential else FORMS))
    text.say(exports.describe_labels(FORMS[form], dataset))
    text.note(exports.source_finding(view.current(), dataset))
    if (table := _table(form, dataset)) is None:
        return
    with st.container(horizontal=True):
        downloads(lambda: table, f"labels-{form.lower().replace(' ', '-')}")
    st.dataframe(without_posts(table.head(ROWS_SHOWN)), hide_index=True, placeholder="–")
    if len(table) > ROWS_SHOWN:
        text.note(f"The first {ROWS_SHOWN} of {count(len(table), 'row')}.")


def _choose_form(titles: list[str]) -> str:
    """At first the majority, unless a button on another page has asked for the form it advised."""
    title = next((title for title in titles if FORMS[title] == state.chosen("form")), "Majority")
    bound = state.bound("form", title, lambda title: state.remember("form", FORMS[title]))
    st.segmented_control("Labels as", titles, required=True, **bound)
    return title


def _table(form: str, dataset: Dataset) -> pd.DataFrame | None:
    if form in _PLAIN:
        return _PLAIN[form](dataset).reset_index()
    if form == "By group":
        dataset = view.dataset()
        trait = state.choose_trait("Groups by", dataset)
        return label_tables.group_table(dataset, trait).reset_index() if trait else None
    if dataset.anonymous:
        text.inform(ANONYMOUS)
        return None
    # Kept for the visit, or a trait that was taken out would be back after a look at another page.
    key = f"release-traits:{view.current().dataset}:{dataset.traits}"
    traits = st.multiselect(
        "Traits to include", dataset.traits, dataset.traits, key=key, persist_state="session"
    )
    release = annotator_release(dataset, traits)
    if release.rare:
        text.warn(release.risk)
    else:
        text.say(release.risk)
    return release.labels


def _report() -> None:
    """A button that makes the report, and then one that downloads it."""
    workspace, wanted, dataset = state.workspace(), view.current(), view.stored()
    st.subheader("Report", anchor=False)
    text.say(f"{exports.REPORT} It follows the filters in force, and covers every trait.")
    # A report is offered only for as long as it describes what is in the workspace.
    runs = [run.spec for run in view.finished_runs()]
    about = wanted, dataset.fingerprint, runs, workspace.clusterings.all(dataset)
    made_about, page = st.session_state.get("report", (None, ""))
    place = st.empty()
    if made_about != about:
        if not place.button("Make the report", key="make-report", icon=":material/description:"):
            return

        def advance(step: Step) -> None:
            place.progress(step.done / (step.total or 1), f"{step.stage}…")

        page = report_html(workspace, wanted, progress=advance)
        st.session_state["report"] = about, page
    file = f"{readable_name(wanted.dataset) or 'dataset'}-report.html"
    with place:
        file_button("Download the report", page, file, "report", mime="text/html", type="primary")
