"""What the chosen dataset holds, and what it can support."""

import pandas as pd
import streamlit as st

from dissensus.agreement.health import NO, PARTLY, YES, Health
from dissensus.agreement.items import describe_votes
from dissensus.dataset import Dataset
from dissensus.figures.counts import labels_each
from dissensus.figures.stacked import label_bars
from dissensus.wording import count
from dissensus.workspace.datasets import DEMO
from pages.widgets import cached, state, text
from pages.widgets.show import chart, percent, table

SHOWN_ITEMS = 5_000
BADGES = {
    YES: ":green-badge[:material/check: Yes]",
    PARTLY: ":orange-badge[:material/remove: Partly]",
    NO: ":red-badge[:material/close: No]",
}


def show() -> None:
    """The dataset's size and health, then its items and annotators."""
    dataset, name = state.page_dataset(), state.dataset_name()
    text.finding(f'"{name}" holds {dataset.describe()}. Its scale is {dataset.scale.describe()}.')
    if name == DEMO:
        st.markdown(
            "In this simulated forum, four camps of moderators are offended by different things, "
            "and a few label at random. See whether the next pages find them, or bring your own "
            "labels under **Import**."
        )
    if warnings := state.workspace().datasets.info(name, state.version()).warnings:
        with st.expander(
            f"{count(len(warnings), 'note')} from the import", icon=":material/warning:"
        ):
            for warning in warnings:
                text.say(warning)
    health = cached.check_health(dataset)
    st.subheader("What this data can carry", anchor=False)
    for analysis, (supported, why) in health.analyses.iterrows():
        st.markdown(f"{BADGES[supported]} **{analysis}.** {text.literal(why)}")
    st.page_link(
        "pages/agreement.py",
        label="See whom the majority leaves out",
        icon=":material/arrow_forward:",
    )
    _labels(dataset, health)
    _items(dataset)
    if len(dataset.annotators):
        _annotators(dataset, health)


def _labels(dataset: Dataset, health: Health) -> None:
    st.subheader("Labels", anchor=False)
    chart(label_bars(dataset.label_shares().to_frame("Labels").T, dataset.scale), "label-balance")
    if abstained := len(dataset.abstentions):
        text.note(f"Besides these, {count(abstained, 'abstention')}: counted, but not votes.")
    if len(dataset.annotations):
        left, right = st.columns(2, gap="large")
        with left:
            chart(labels_each(health.per_item, "item"), "labels-per-item")
        with right:
            chart(labels_each(health.per_annotator, "annotator"), "labels-per-annotator")


def _items(dataset: Dataset) -> None:
    def with_votes(most: int | None = None) -> pd.DataFrame:
        votes = describe_votes(dataset.votes().iloc[:most]).to_frame("votes")
        return votes.join(dataset.items, suffixes=("", " (file)"))

    st.subheader("Items", anchor=False)
    table(with_votes(SHOWN_ITEMS), "items", verbatim=True, whole=with_votes, height=280)
    if len(dataset.items) > SHOWN_ITEMS:
        text.note(
            f"The first {SHOWN_ITEMS:,} of {len(dataset.items):,}; the download has them all."
        )


def _annotators(dataset: Dataset, health: Health) -> None:
    st.subheader("Annotators", anchor=False)
    if dataset.traits:
        table(health.traits, "trait-coverage", {"coverage": percent("Annotators with a value")})
    people = health.per_annotator.to_frame().join(dataset.annotators, suffixes=("", " (trait)"))
    table(people, "annotators", verbatim=True, height=280)
