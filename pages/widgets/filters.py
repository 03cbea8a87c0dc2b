"""The sidebar's filters, which every figure and download on a page follows."""

from dataclasses import replace

import streamlit as st

from dissensus.agreement.findings import changes_finding
from dissensus.agreement.group_findings import lost_groups_warning
from dissensus.agreement.majority import majority_changes
from dissensus.clustering.representations.base import MOST_TO_PAIR
from dissensus.dataset import Dataset
from dissensus.selection import Selection, filter_options
from pages.widgets import cached, state, text
from pages.widgets.show import download

_options = cached.cached("Listing the columns")(filter_options)
_changes = cached.cached("Counting flipped labels")(majority_changes)
_apply = cached.cached("Filtering")(Selection.apply)


def filtered_dataset() -> tuple[Dataset, Selection]:
    """The chosen dataset with its saved clusterings as traits, through the filters."""
    whole = state.with_saved_clusterings(state.page_dataset())
    with st.sidebar:
        selection = _choose(whole)
    dataset = _apply(selection, whole)
    sentence = f"Filtered ({selection.describe()}): {dataset.describe()}."
    if selection.exclude:
        before = _apply(replace(selection, exclude=()), whole)
        changes = _changes(before, dataset)
        with st.container(border=True, gap=None):
            text.say(f"{sentence} {changes_finding(changes)}")
            download(changes.reset_index, "changed-majorities", "Download the changes")
        if warning := lost_groups_warning(before, dataset):
            text.warn(warning)
    elif selection:
        text.inform(sentence)
    return dataset, selection


def exclude(annotator: str) -> None:
    """Add someone to the excluded annotators. For a button's `on_click`."""
    key = _key("exclude")
    st.session_state[key] = [*st.session_state.get(key, []), annotator]


def _choose(dataset: Dataset) -> Selection:
    st.subheader("Filters", anchor=False)
    options, where = _options(dataset), {}
    columns = _pick("Columns", list(options), "columns", "All items") if options else []
    for column in columns:
        if values := _pick(text.literal(column), options[column], f"values:{column}", "Any"):
            where[column] = values
    excluded = _pick("Exclude annotators", list(dataset.annotators.index), "exclude", "Nobody")
    title = f"Only the {MOST_TO_PAIR:,} most active"
    fewer = len(dataset.annotators) > MOST_TO_PAIR and st.toggle(
        title, key=_key("active"), persist_state="session"
    )
    return Selection(where=where, exclude=excluded, most_active=MOST_TO_PAIR if fewer else None)


def _pick(label: str, options: list[str], name: str, placeholder: str) -> list[str]:
    return st.multiselect(
        label, options, placeholder=placeholder, key=_key(name), persist_state="session"
    )


def _key(name: str) -> str:
    return f"filter:{state.dataset().fingerprint}:{name}"
