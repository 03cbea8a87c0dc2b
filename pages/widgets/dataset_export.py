"""Taking a dataset's labels away, in the form that the next step needs."""

import pandas as pd
import streamlit as st

from dissensus.agreement import label_tables
from dissensus.agreement.annotator_release import annotator_release
from dissensus.agreement.significance import MIN_GROUP
from dissensus.dataset import Dataset
from dissensus.wording import count
from pages.widgets import cached, report, state, text
from pages.widgets.show import downloads

ROWS_SHOWN = 200
FORMS = {
    "Majority": "Each item's majority, with its votes and how firm that majority is.",
    "Soft": "Each label's share of an item's votes.",
    "By group": f"Each group's or cluster's own labels. Those under {MIN_GROUP} are left out.",
    "Worth another label": "First the items whose leading label more votes could best correct.",
    "Every annotator": "Fresh pseudonyms, numbers in thirds, and small groups merged.",
}
_PLAIN = {
    "Majority": cached.cached("Counting the votes")(label_tables.majority_table),
    "Soft": label_tables.soft_table,
    "Worth another label": cached.cached("Ranking the items")(label_tables.worth_another_label),
}


def show() -> None:
    """The report; then a choice of form, a preview, and a button for each format."""
    dataset = state.page_dataset()
    report.show()
    st.subheader("Labels", anchor=False)
    if dataset.annotations.empty:
        text.inform("This dataset has only aggregated labels, so there is no other form to make.")
        return
    form = st.segmented_control("Labels as", list(FORMS), default="Majority", required=True)
    text.note(FORMS[form])
    if (table := _table(form, dataset)) is None:
        return
    with st.container(horizontal=True):
        downloads(lambda: table, f"labels-{form.lower().replace(' ', '-')}")
    st.dataframe(table.head(ROWS_SHOWN), hide_index=True, placeholder="–")
    if len(table) > ROWS_SHOWN:
        text.note(f"The first {ROWS_SHOWN} of {count(len(table), 'row')}.")


def _table(form: str, dataset: Dataset) -> pd.DataFrame | None:
    if form in _PLAIN:
        return _PLAIN[form](dataset).reset_index()
    if form == "By group":
        dataset = state.with_saved_clusterings(dataset)
        trait = state.choose_trait("Groups by", dataset)
        return label_tables.group_table(dataset, trait).reset_index() if trait else None
    release = annotator_release(dataset, st.multiselect("Traits", dataset.traits, dataset.traits))
    (text.warn if release.rare else text.say)(release.describe())
    return release.labels
