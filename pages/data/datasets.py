"""What the chosen dataset holds, and the list of all datasets."""

import pandas as pd
import streamlit as st

from dissensus.agreement.items import describe_votes
from dissensus.agreement.majority import averages
from dissensus.data import DEMO, Dataset, View
from dissensus.data.wording import count
from dissensus.figures.bars import label_bars, labels_each
from dissensus.findings.health import (
    NO,
    PARTLY,
    YES,
    Health,
    abstentions_finding,
    datasets_in_words,
    size_finding,
)
from pages.widgets import cached, state, text, view
from pages.widgets.show import chart, percent, table

SHOWN_ITEMS = 5_000
BADGES = {
    YES: ":green-badge[:material/check: Yes]",
    PARTLY: ":orange-badge[:material/remove: Partly]",
    NO: ":red-badge[:material/close: No]",
}


def show_chosen() -> None:
    """The dataset's size and health, then its items and annotators."""
    dataset, name = view.dataset(clusterings=False), view.current().dataset
    text.finding(size_finding(name, view.stored()))
    if name == DEMO:
        st.markdown(
            "In this simulated forum, four camps of moderators are offended by different things, "
            "and a few label at random. See whether the next pages find them, or bring your own "
            "labels under **Import**."
        )
    if warnings := state.workspace().datasets.info(name, view.current().version).warnings:
        with st.expander(
            f"{count(len(warnings), 'note')} from the import", icon=":material/warning:"
        ):
            for warning in warnings:
                text.say(warning)
    health = cached.check_health(dataset)
    st.subheader("What this data can carry", anchor=False)
    for analysis, (supported, why) in health.analyses.iterrows():
        st.markdown(f"{BADGES[supported]} **{analysis}.** {text.literal(why)}")
    aim = "how far the votes agree" if dataset.anonymous else "whom the majority leaves out"
    text.link("agreement", f"See {aim}")
    _labels(dataset, health)
    _items(dataset)
    if len(health.per_annotator):
        _annotators(dataset, health)


def _labels(dataset: Dataset, health: Health) -> None:
    st.subheader("Labels", anchor=False)
    chart(label_bars(dataset.label_shares().to_frame("Labels").T, dataset.scale), "label-balance")
    if abstentions := abstentions_finding(dataset):
        text.note(abstentions)
    if len(dataset.annotations):
        left, right = st.columns(2, gap="large")
        with left:
            chart(labels_each(health.per_item, "item"), "labels-per-item")
        if len(health.per_annotator):
            with right:
                chart(labels_each(health.per_annotator, "annotator"), "labels-per-annotator")


def _items(dataset: Dataset) -> None:
    def with_votes(most: int | None = None) -> pd.DataFrame:
        counts = dataset.votes().iloc[:most]
        votes = averages(counts, dataset.scale).assign(votes=describe_votes(counts, dataset.scale))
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


def show_all() -> None:
    """The list, and the actions on one of its datasets."""
    datasets = state.workspace().datasets
    table(datasets_in_words(datasets.table()), "datasets")
    names = datasets.names()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        current = names.index(view.current().dataset) if view.current().dataset in names else 0
        name = st.selectbox("Open or delete", names, current, view.describe_name, width=320)
        if st.button("Open", icon=":material/folder_open:"):
            open_dataset(name)
        if st.button("Delete", icon=":material/delete:", disabled=name == DEMO):
            _confirm_deletion(name)


def open_dataset(name: str, message: str = "") -> None:
    """Switch to a dataset and show its overview."""
    view.turn_to(View(name))
    _show_overview(message)


def _show_overview(message: str) -> None:
    st.session_state["data:message"] = message
    st.session_state["data:show-overview"] = True
    st.rerun()


@st.dialog("Delete this dataset?")
def _confirm_deletion(name: str) -> None:
    workspace = state.workspace()
    copies = workspace.copies_of(name)
    text.say(f'Every version of "{name}" will be deleted. This can\'t be undone.')
    if copies.runs or copies.queues:
        text.warn(copies.describe())
    with_runs = bool(copies.runs) and st.checkbox(
        f"Also delete its {count(len(copies.runs), 'run')}",
        value=True,
        help="A run that is kept can still predict.",
    )
    with_queues = bool(copies.queues) and st.checkbox(
        f"Also delete its {count(len(copies.queues), 'review queue')}, with the decisions",
        help="A queue that is kept shows on every Review page.",
    )
    if st.button("Delete for good", type="primary"):
        with text.errors_as_messages():
            workspace.delete_copies(name, runs=with_runs, queues=with_queues)
            remaining = workspace.copies_of(name).describe()
            workspace.datasets.delete(name)
            if view.current().dataset == name:
                view.turn_to(View())
            _show_overview(f'Deleted "{name}". {remaining}')
