"""What the chosen dataset holds, and the list of all datasets."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from dissensus.agreement.item_lists import items_labelled_by
from dissensus.agreement.items import describe_votes, item_disagreement
from dissensus.agreement.majority import averages, label_bands
from dissensus.data import DEMO, Dataset, View
from dissensus.data.dataset import CONFIDENTIAL
from dissensus.data.wording import count, quoted
from dissensus.figures.bars import count_bins, label_bars, labels_each
from dissensus.findings.health import (
    AIMS,
    NO,
    PARTLY,
    YES,
    Health,
    abstentions_finding,
    datasets_in_words,
    next_step_finding,
    size_finding,
    support_finding,
)
from dissensus.findings.record import paragraph
from dissensus.workspace.workspace import Copies
from pages.widgets import cached, items, state, text, view
from pages.widgets.items import Items
from pages.widgets.show import percent, table

SHOWN_ITEMS = 5_000
BADGES = {
    YES: ":green-badge[:material/check: Enough]",
    PARTLY: ":orange-badge[:material/remove: Barely enough]",
    NO: ":red-badge[:material/close: Not enough]",
}


def show_chosen() -> None:
    """What the dataset can support and what to do next, then its labels and stored tables."""
    dataset, name = view.dataset(clusterings=False), view.current().dataset
    health = cached.check_health(dataset)
    text.finding(paragraph(support_finding(name, health), next_step_finding(dataset, health)))
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        can_go_on = health.analyses.at["Overall agreement", "supported"] != NO
        if can_go_on:
            text.link("agreement", "Go to Agreement")
        items.button("Read the posts", partial(_all_posts, dataset), "all")
        label = "Import your own labels" if name == DEMO else "Import more labels"
        kind: Any = "tertiary" if can_go_on else "primary"
        st.button(label, type=kind, icon=":material/upload:", on_click=_turn_to_import)
    text.say(size_finding(name, view.stored()))
    st.subheader("What this data can support", anchor=False)
    with st.container(gap="xsmall"):
        for analysis, (supported, why) in health.analyses.iterrows():
            st.markdown(f"{BADGES[supported]} **to {AIMS[analysis]}.** {text.literal(why)}")
    info = state.workspace().datasets.info(name, view.current().version)
    for each in info.exclusions:
        who = quoted(each.annotators, most=20)
        text.note(f"Version {each.version} excludes {who}. The reason: {each.reason}")
    if warnings := info.warnings:
        with st.expander(
            f"{count(len(warnings), 'note')} from the import", icon=":material/warning:"
        ):
            for warning in warnings:
                st.markdown(text.message(warning))
    _labels(dataset, health)
    _items(dataset)
    if len(health.per_annotator):
        _annotators(dataset, health)


def _turn_to_import() -> None:
    st.session_state["data:tab"] = "Import"


def _labels(dataset: Dataset, health: Health) -> None:
    st.subheader("How often each label was chosen", anchor=False)
    text.note(paragraph("Click a bar to read its posts.", abstentions_finding(dataset)))
    shares = label_bars(dataset.label_shares().to_frame("Labels").T, dataset.scale)
    items.chart(shares, "label-balance", partial(_posts_labelled, dataset))
    if len(dataset.annotations):
        left, right = st.columns(2, gap="large")
        with left:
            find = partial(_posts_in_bar, dataset, health.per_item)
            items.chart(labels_each(health.per_item, "item"), "labels-per-item", find)
        if len(health.per_annotator):
            with right:
                find = partial(_posts_by_annotators_in_bar, dataset, health.per_annotator)
                figure = labels_each(health.per_annotator, "annotator")
                items.chart(figure, "labels-per-annotator", find)


def _all_posts(dataset: Dataset) -> Items:
    order = item_disagreement(dataset).sort_values(ascending=False, kind="stable")
    return Items("Every post, first those that people disagree on most.", dataset, order.index)


def _posts_labelled(dataset: Dataset, point: dict[str, Any]) -> Items:
    """A part of the bar is one label or, on a long scale, a stretch of them."""
    bands = label_bands(dataset.scale)
    labels = list(bands.index[bands == bands.unique()[point["curve_number"]]])
    if dataset.annotations.empty:
        shares = dataset.items["label"].isin(labels).astype(float)
    else:
        shares = dataset.vote_shares()[labels].sum(axis=1)
    ids = shares[shares > 0].sort_values(ascending=False, kind="stable").index
    return Items(f"Posts labelled {quoted(labels, last='or')}, the clearest first.", dataset, ids)


def _posts_in_bar(dataset: Dataset, per_item: pd.Series, point: dict[str, Any]) -> Items:
    span, ids = _in_bar(per_item, point)
    return Items(f"Posts by their number of labels: {span}.", dataset, ids)


def _posts_by_annotators_in_bar(
    dataset: Dataset, per_annotator: pd.Series, point: dict[str, Any]
) -> Items:
    span, people = _in_bar(per_annotator, point)
    ids = items_labelled_by(dataset, people)
    title = f"Posts seen by the {count(len(people), 'annotator')} who gave {span} labels."
    return Items(title, dataset, ids, list(people))


def _in_bar(labels: pd.Series, point: dict[str, Any]) -> tuple[str, pd.Index]:
    """The range of the clicked bar of `labels_each`, such as `10–14`, and those who are in it."""
    low, high, span = count_bins(labels).iloc[point["point_index"]][["low", "high", "span"]]
    return span, labels.index[labels.between(low, high)]


def _items(dataset: Dataset) -> None:
    def with_votes(most: int | None = None) -> pd.DataFrame:
        counts = dataset.votes().iloc[:most]
        votes = averages(counts, dataset.scale).assign(votes=describe_votes(counts, dataset.scale))
        return votes.join(dataset.items, suffixes=("", " (file)"))

    st.subheader("The posts as they are stored", anchor=False)
    table(with_votes(SHOWN_ITEMS), "stored-items", verbatim=True, whole=with_votes, height=280)
    if len(dataset.items) > SHOWN_ITEMS:
        text.note(
            f"The first {SHOWN_ITEMS:,} of {len(dataset.items):,}; the download has them all."
        )


def _annotators(dataset: Dataset, health: Health) -> None:
    st.subheader("The annotators", anchor=False)
    if dataset.traits:
        table(health.traits, "trait-coverage", {"coverage": percent("Annotators with a value")})
    if dataset.confidential:
        text.note(CONFIDENTIAL)
        return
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
    """Switch to a dataset's newest version. If it is the one in view, the filters stay."""
    if name == view.wanted().dataset:
        view.change(version=None)
    else:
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
    text.say(workspace.describe_deletion(name))
    with_runs = bool(copies.runs) and st.checkbox(
        text.literal(
            f"Also delete its {count(len(copies.runs), 'run')}: "
            f"{quoted(run.name for run in copies.runs)}"
        ),
        value=True,
        help="A run that is kept can still predict.",
    )
    with_queues = bool(copies.queues) and st.checkbox(
        text.literal(
            f"Also delete its {count(len(copies.queues), 'review queue')}, with the decisions: "
            f"{quoted(queue.name for queue in copies.queues)}"
        ),
        help="A queue that is kept shows on every Review page.",
    )
    kept = Copies([] if with_runs else copies.runs, [] if with_queues else copies.queues)
    if warning := kept.describe():
        text.warn(warning)
    with st.container(horizontal=True):
        delete = st.button("Delete for good", type="primary")
        if st.button("Keep it"):
            st.rerun()
    if delete:
        with text.errors_as_messages():
            workspace.delete_copies(name, runs=with_runs, queues=with_queues)
            remaining = workspace.copies_of(name).describe()
            workspace.datasets.delete(name)
            if view.current().dataset == name:
                view.turn_to(View())
            _show_overview(f'Deleted "{name}". {remaining}')
