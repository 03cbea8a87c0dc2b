"""One post at a time, from those that are waiting or from the escalations."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dissensus.review.queue import ORDERS, SIGNALS, View
from dissensus.wording import count
from dissensus.workspace.decisions import ESCALATED, WAITING
from dissensus.workspace.queue import Queue
from pages.widgets import cached, text
from pages.widgets.review import actions, evidence
from pages.widgets.review.reviewer import Reviewer, ask_name
from pages.widgets.show import percent, table

ROWS_LISTED = 200


def show(queue: Queue, standing: pd.DataFrame, reviewer: Reviewer, state: str) -> None:
    """The filters, the reviewer's post with what is known of it, and the list of the others."""
    order = _order(queue, _choose_view(queue))
    if state == WAITING:
        matches = order[~np.isin(order, standing.index)]
    else:
        matches = order[np.isin(order, standing.index[standing["state"] == state])]
    post = None
    if reviewer.name:
        of, held = st.session_state.get("review:held", (None, None))
        post = queue.log.claim(reviewer.name, order, state, keep=held if of == queue.id else None)
        st.session_state["review:held"] = queue.id, post
    elif len(matches):
        post = int(matches[0])

    if post is None:
        text.inform(_why_none(len(matches), len(order) < len(queue.posts), state))
        if reviewer.name:
            actions.undo(queue, reviewer.name)
            actions.outcome()
        return
    left, right = st.container(border=True).columns([3, 2], gap="large")
    row = queue.posts.loc[post]
    with left:
        text.note(f"Post {post} · {len(matches):,} {state}")
        if state == ESCALATED and post in standing.index:
            text.inform(f"Escalated by {standing.at[post, 'escalation']}")
        readable = not reviewer.blurs_text or _asked("Show the text", "T", queue, post)
        text.post(row["text"], row["context"], blurred=not readable)
        if reviewer.name:
            actions.show(queue, post, reviewer.name, state)
            actions.outcome()
        else:
            ask_name()
            text.note("Give your name to start deciding.")
    with right:
        told = not reviewer.hides_prediction or _asked("Show the prediction", "P", queue, post)
    details = st.container()
    with st.expander("List these posts", key="review:list", on_change="rerun") as listed:
        if listed.open:
            _list(queue, matches, reviewer)
    if told:  # last, since the model may have to load, and nothing above should wait for that
        evidence.show(queue, post, right, details if readable else None)


@cached.cached("Searching the queue")
def _order(queue: Queue, view: View) -> np.ndarray:
    return view.of(queue.posts)


def _choose_view(queue: Queue) -> View:
    spec = queue.spec
    shown: dict[str, dict[str, str]] = {"All posts": {}}
    if spec.flagged:
        shown |= {title: {"signal": signal} for signal, title in SIGNALS.items()}
    shown |= {f"Predicted: {label}": {"prediction": label} for label in spec.scale.labels}
    orders = list(ORDERS) if spec.flagged else list(ORDERS)[:1]
    left, middle, right = st.columns(3)
    order = left.selectbox(
        "Order", orders, format_func=ORDERS.__getitem__, **_control(queue, "order")
    )
    only = middle.selectbox("Show", list(shown), **_control(queue, "only"))
    words = right.text_input(
        "Search", placeholder="Search the posts", type="search", **_control(queue, "words")
    )
    return View(order, words, **shown[only])


def _control(queue: Queue, name: str) -> dict[str, Any]:
    """Changing a filter lets go of the post in hand."""
    return {
        "key": f"review:{name}:{queue.id}",
        "persist_state": "session",
        "label_visibility": "collapsed",
        "on_change": lambda: st.session_state.pop("review:held", None),
    }


def _asked(label: str, key: str, queue: Queue, post: int) -> bool:
    """Whether a button has been pressed for this post. Until then, it is drawn."""
    name, own = f"review:{label}", (queue.id, post)
    if st.session_state.get(name) != own:
        remember = partial(st.session_state.update, {name: own})
        st.button(label, f"{name}:{post}", on_click=remember, shortcut=key, type="tertiary")
    return st.session_state.get(name) == own


def _why_none(matches: int, filtered: bool, state: str) -> str:
    if matches:
        return f"Other reviewers have the last {count(matches, 'post')} in hand."
    return f"No post {'that matches ' * filtered}is {state}."


def _list(queue: Queue, matches: np.ndarray, reviewer: Reviewer) -> None:
    hidden = ["text", "context"] * reviewer.blurs_text
    hidden += ["prediction", "uncertainty", "harm"] * reviewer.hides_prediction
    first = queue.posts.loc[matches[:ROWS_LISTED]].drop(columns=[*SIGNALS, *hidden])
    key = f"table:queue:{hash(tuple(first.index))}"

    def turn_to() -> None:
        for row in st.session_state[key].selection.rows:
            st.session_state["review:held"] = queue.id, int(first.index[row])

    text.note(f"The first {len(first):,} of {len(matches):,}. Pick a row to turn to it.")
    table(
        first.dropna(axis=1, how="all"),
        "queue",
        {"harm": percent("Harm")},
        whole=lambda: queue.posts.loc[matches],
        key=key,
        on_select=turn_to,
        selection_mode="single-row",
    )
