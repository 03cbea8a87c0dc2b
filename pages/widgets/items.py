"""The one explorer of the posts behind a bar, a group, an annotator, a term or an error."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from dissensus.agreement.item_lists import labels_of, list_items
from dissensus.data import Dataset
from dissensus.data.wording import count
from pages.widgets import show, state, text

MOST_LISTED = 500
ORDERS = {False: "Best examples first", True: "Most disagreement first"}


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
    # After a click the chart is drawn under a new key, which clears its selection.
    clicks = st.session_state.setdefault(f"clicks:{name}", 0)
    key = f"{show.chart_key(name)}-{clicks}" if clicks else show.chart_key(name)

    def note_click() -> None:
        if points := st.session_state[key].selection.points:
            st.session_state[f"clicked:{name}"] = points[0]
            st.session_state[f"clicks:{name}"] += 1

    show.chart(figure, name, key=key, on_select=note_click, selection_mode="points")
    if point := st.session_state.pop(f"clicked:{name}", None):
        explore(find(point))


@st.dialog("The posts behind it", width="large")
def explore(items: Items) -> None:
    """The list, with the chosen post and everyone's labels on it."""
    state.workspace()  # a dialog runs without the frame, and this checks the sign-in
    text.say(items.title)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        search = st.text_input("Search", key="items:search")
        order = show.choose_one("Order", ORDERS, format_func=ORDERS.get, key="items:order")
    listed = list_items(items.dataset, items.ids, search=search, by_disagreement=order)
    if listed.empty:
        text.inform("No post holds those words." if search else "There are no such posts.")
        return
    if items.more is not None:
        listed = listed.join(items.more)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        shown = listed.head(MOST_LISTED).drop(columns="context", errors="ignore")
        item = show.pick_row(shown, "items", whole=lambda: listed)
        part = f"The first {MOST_LISTED} of " if len(listed) > MOST_LISTED else ""
        text.note(f"{part}{count(len(listed), 'post')}. Pick one to see who said what.")
    with right:
        _show_item(items, item, listed.loc[item])


def _show_item(items: Items, item: str, row: pd.Series) -> None:
    if isinstance(row.get("text"), str):
        text.post(row["text"], row.get("context"), blurred=state.chosen("blur") == "on")
    text.note(f"{row['votes']}.")
    if not items.dataset.anonymous:
        show.table(labels_of(items.dataset, item, items.annotators), "labels", verbatim=True)
