"""The one explorer of the posts behind a bar, a group, an annotator, a term or an error."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from dissensus.agreement.item_lists import labels_of, list_items
from dissensus.agreement.items import describe_votes
from dissensus.data import Dataset
from dissensus.data.dataset import CONFIDENTIAL
from dissensus.data.wording import count, shorten
from pages.widgets import show, state, text

MOST_LISTED = 500
ORDERS = ("Best examples first", "Most disagreement first")
ROW, HEADER, LABEL_ROW = 68, 38, 35  # pixels; five posts fit a screen that is 720 high
COLUMNS = {
    "text": st.column_config.TextColumn("Post", width=300),
    "their_votes": st.column_config.TextColumn("Their votes", width=145),
    "votes": st.column_config.TextColumn("All votes", width=145),
    "disagreement": st.column_config.NumberColumn("Disagreement", format="%.2f"),
}


class Items(NamedTuple):
    """Some items to explore.

    Attributes:
        title: says which they are, in a sentence.
        ids: the best examples first.
        annotators: those whom it is about. Their labels are listed first.
        more: further columns, indexed by item, such as a model's prediction.
    """

    title: str
    dataset: Dataset
    ids: Sequence[str] | pd.Index
    annotators: Collection[str] = ()
    more: pd.DataFrame | None = None


def button(label: str, find: Callable[[], Items], key: str) -> None:
    """A button that opens the explorer. The items are only looked for once it is pressed."""
    if st.button(text.literal(label), f"items:{key}", type="tertiary", icon=":material/forum:"):
        explore(find())


def chart(figure: go.Figure, name: str, find: Callable[[dict[str, Any]], Items]) -> None:
    """A figure in which a click opens the explorer. `find` gets Plotly's record of the point."""
    show.chart(figure, name, selection_mode="points", **_clickable(show.chart_key(name), "points"))
    if point := st.session_state.pop(f"clicked:{show.chart_key(name)}", None):
        explore(find(point))


def table(
    frame: pd.DataFrame,
    name: str,
    find: Callable[[Any], Items],
    columns: dict[str, Any] | None = None,
) -> None:
    """A table in which a click opens the explorer. `find` gets the index of the row."""
    key = f"table:{name}"
    show.table(frame, name, columns, selection_mode="single-cell", **_clickable(key, "cells"))
    if cell := st.session_state.pop(f"clicked:{key}", None):
        explore(find(frame.index[cell[0]]))


def explore(items: Items) -> None:
    """Open the explorer, with no search, order or choice left over from the last time."""
    st.session_state["items:opened"] = opened = st.session_state.get("items:opened", 0) + 1
    _dialog(items, f"items:{opened}")


def post(dataset: Dataset, item: str, *, blurred: bool | None = None) -> None:
    """An item's text under its context, or else its id."""
    row = dataset.items.loc[item]
    if isinstance(row.get("text"), str):
        quote(row["text"], row.get("context"), blurred=blurred)
    else:
        text.post(f"Item {item}")


def quote(words: str, context: object = None, *, blurred: bool | None = None) -> None:
    """A post's words; by default blurred, if the visitor has asked for that."""
    text.post(words, context, blurred=state.blurs_text() if blurred is None else blurred)


def option(posts: pd.DataFrame, item: str, length: int) -> str:
    """A post as a select box lists it, where it can't be blurred."""
    if state.blurs_text():
        return f"Post {item}"
    return f"{shorten(posts.at[item, 'text'], length)} ({item})"


def _clickable(key: str, kind: str) -> dict[str, Any]:
    """Arguments for a widget that leaves what was clicked under `clicked:KEY`.

    It is then drawn under a new key. That clears its selection, so the same click works again.
    """
    clicks = st.session_state.get(f"clicks:{key}", 0)
    current = f"{key}-{clicks}" if clicks else key

    def note_click() -> None:
        if selected := st.session_state[current]["selection"][kind]:
            st.session_state[f"clicked:{key}"] = selected[0]
            st.session_state[f"clicks:{key}"] = clicks + 1

    return {"key": current, "on_select": note_click}


@st.dialog("The posts behind it", width="large")
def _dialog(items: Items, key: str) -> None:
    """The list, with the chosen post and everyone's labels on it."""
    state.workspace()  # a dialog runs without the frame, and this checks the sign-in
    if items.dataset.confidential and 0 < len(items.annotators) < len(items.dataset.annotators):
        text.inform(f"{CONFIDENTIAL} Nor is a group's vote on a post, which may be unanimous.")
        return
    text.say(items.title)
    with st.container(horizontal=True, vertical_alignment="center"):
        search = st.text_input(
            "Search",
            placeholder="Search the posts",
            label_visibility="collapsed",
            key=f"{key}:search",
        )
        order = show.choose_one("Order", ORDERS, label_visibility="collapsed", key=f"{key}:order")
        blurred = state.blurs_text() and not st.toggle("Unblur", key=f"{key}:unblur")
    listed = list_items(
        items.dataset,
        items.ids,
        search=search,
        by_disagreement=order == ORDERS[1],
        annotators=items.annotators,
        more=items.more,
    )
    if listed.empty:
        text.inform("No post here holds those words." if search else "There are no such posts.")
        return
    left, right = st.columns([5, 3], gap="medium")
    with left:
        item = _pick(
            listed, key, blurred, "who said what" if _names_people(items.dataset) else "it whole"
        )
    with right:
        _show_item(items, item, blurred)


def _pick(listed: pd.DataFrame, key: str, blurred: bool, shows: str) -> str:
    hidden = ["context", "text"] if blurred else ["context"]  # a table's cells can't be blurred
    shown = listed.head(MOST_LISTED).drop(columns=hidden, errors="ignore")
    part = f"The first {MOST_LISTED} of " if len(listed) > MOST_LISTED else ""
    text.note(f"{part}{count(len(listed), 'post')}. Click one to see {shows}.")
    return show.pick_row(
        shown,
        "explored-posts",
        COLUMNS,
        key=f"{key}:posts",
        whole=lambda: listed,
        blurred=False,  # they are gone already, or the visitor has asked for them
        column_order=[*sorted(shown, key="majority".__eq__), "item"] if "text" in shown else None,
        row_height=ROW,
        height=HEADER + ROW * min(len(shown), 5),
    )


def _show_item(items: Items, item: str, blurred: bool) -> None:
    dataset = items.dataset
    post(dataset, item, blurred=blurred)
    if not (votes := describe_votes(dataset.votes().loc[[item]], dataset.scale).iloc[0]):
        return  # it has only an aggregated label
    text.note(f"{votes}.")
    if _names_people(dataset):
        labels = labels_of(dataset, item, items.annotators)
        height = HEADER + LABEL_ROW * min(len(labels), 7)
        show.table(labels, "explored-labels", verbatim=True, height=height)


def _names_people(dataset: Dataset) -> bool:
    return not (dataset.anonymous or dataset.confidential)
