"""What the chosen dataset holds."""

import streamlit as st

from dissensus.agreement.items import describe_votes
from dissensus.figures.stacked import label_bars
from dissensus.workspace.datasets import DEMO
from pages.widgets import state, text
from pages.widgets.show import chart, table

SHOWN_ITEMS = 5_000


def show() -> None:
    """The dataset's size, labels, items and annotators."""
    dataset, name = state.page_dataset(), state.dataset_name()
    text.finding(f'"{name}" holds {dataset.describe()}. Its scale is {dataset.scale.describe()}.')
    if name == DEMO:
        st.markdown(
            "In this simulated forum, four camps of moderators are offended by different things, "
            "and a few label at random. See whether the next pages find them, or bring your own "
            "labels under **Import**."
        )
    for warning in state.workspace().datasets.info(name).warnings:
        text.warn(warning)
    chart(label_bars(dataset.label_shares().to_frame("Labels").T, dataset.scale), "label-balance")

    st.subheader("Items", anchor=False)
    items = dataset.items.head(SHOWN_ITEMS)
    votes = describe_votes(dataset.votes().head(SHOWN_ITEMS)).rename("(votes)")
    table(votes.to_frame().join(items), "items", verbatim=True, height=280)
    if len(items) < len(dataset.items):
        text.note(f"The first {SHOWN_ITEMS:,} of {len(dataset.items):,}.")
    st.subheader("Annotators", anchor=False)
    labels = dataset.annotations["annotator"].value_counts().sort_index().rename("(labels)")
    table(labels.to_frame().join(dataset.annotators), "annotators", verbatim=True, height=280)
    st.page_link("pages/agreement.py", label="Next: agreement", icon=":material/arrow_forward:")
