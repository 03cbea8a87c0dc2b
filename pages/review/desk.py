"""One post at a time, from those that are waiting or from the escalations."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dissensus.data import DissensusError
from dissensus.data.wording import count, quoted
from dissensus.importing.values import is_number
from dissensus.review.queue import ORDERS, SIGNALS, QueueFilter
from dissensus.workspace.decisions import ESCALATED, WAITING
from dissensus.workspace.queue import Queue
from pages.review import evidence
from pages.review.reviewer import Reviewer, ask_name
from pages.widgets import cached, entry, text, view
from pages.widgets.show import percent, table

ROWS_LISTED = 200
KEYS = Path(__file__).with_name("keys.js").read_text()
DIGITS, LETTERS = "123456789", "ADFGHJKLM"


def show(queue: Queue, standing: pd.DataFrame, reviewer: Reviewer, state: str) -> None:
    """The filters, the reviewer's post with what is known of it, and the list of the others."""
    order = _order(queue, _choose_filter(queue))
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
            undo(queue, reviewer.name)
            outcome()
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
            _buttons(queue, post, reviewer.name, state)
            outcome()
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
def _order(queue: Queue, wanted: QueueFilter) -> np.ndarray:
    return wanted.of(queue.posts)


def _choose_filter(queue: Queue) -> QueueFilter:
    spec = queue.spec
    shown: dict[str, dict[str, str]] = {"All posts": {}}
    applies = {
        "fine_but_uncertain": spec.flagged,
        "minority_flags": spec.flagged and not view.stored().anonymous,  # it takes knowing who
        "unfamiliar": queue.pool.unfamiliar.any(),
    }
    shown |= {title: {"signal": signal} for signal, title in SIGNALS.items() if applies[signal]}
    if not spec.scale.is_long:
        shown |= {f"Predicted: {label}": {"prediction": label} for label in spec.scale.labels}
    orders = [order for order in ORDERS if spec.flagged or order != "harm"]
    left, middle, right = st.columns(3)
    order = left.selectbox(
        "Order", orders, orders.index(spec.order), ORDERS.__getitem__, **_control(queue, "order")
    )
    only = middle.selectbox("Show", list(shown), **_control(queue, "only"))
    words = right.text_input(
        "Search", placeholder="Search the posts", type="search", **_control(queue, "words")
    )
    return QueueFilter(order, words, **shown[only])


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
    return f"No post that matches is {state}." if filtered else f"No post is {state}."


def _list(queue: Queue, matches: np.ndarray, reviewer: Reviewer) -> None:
    hidden = ["text", "context"] if reviewer.blurs_text else []
    if reviewer.hides_prediction:
        hidden += queue.posts.filter(["prediction", "spread", "uncertainty", "harm", "doubt"])
    first = queue.posts.loc[matches[:ROWS_LISTED]].drop(columns=[*SIGNALS, *hidden])
    key = f"table:queue:{hash(tuple(first.index))}"

    def turn_to() -> None:
        for row in st.session_state[key].selection.rows:
            st.session_state["review:held"] = queue.id, int(first.index[row])

    text.note(f"The first {len(first):,} of {len(matches):,}. Pick a row to turn to it.")
    table(
        first.dropna(axis=1, how="all"),
        "queue",
        {
            "harm": percent("Chance of a flag"),
            "doubt": percent("Chance of a model error"),
            "uncertainty": st.column_config.NumberColumn("Disagreement", format="%.2f"),
        },
        whole=lambda: queue.posts.loc[matches],
        key=key,
        on_select=turn_to,
        selection_mode="single-row",
    )


def _buttons(queue: Queue, post: int, reviewer: str, state: str) -> None:
    """The note, a button for each label, and those that pass the post on.

    Each belongs to this very post, so a late key press can't decide the next one unseen.
    """
    own = _key(queue, post)
    with st.container(key="note"):
        hint = "A note. N to write one, Enter to leave it"
        st.text_input("Note", key=own, placeholder=hint, label_visibility="collapsed")

    def button(title: str, key: str | None, act: Callable[..., None], done: str) -> None:
        name = f"{own}:{done}"
        st.button(title, name, on_click=_act, args=(act, queue, post, done), shortcut=key)

    keys = _keys_for(labels := queue.spec.scale.labels)
    with st.container(horizontal=True, vertical_alignment="center"):
        if not keys:
            label = st.selectbox("Label", labels, None, key=f"{own}:label", width=240)
            keys = {} if label is None else {label: "D"}
        for label, key in keys.items():
            decide = partial(queue.decide, post, reviewer, label, was=state)
            button(text.literal(label), key, decide, f"Decided {quoted([label])}")
    with st.container(horizontal=True):
        if state == WAITING:
            button("Escalate", "E", partial(queue.escalate, post, reviewer), "Escalated")
        button("Skip", "S", partial(queue.skip, post, reviewer, was=state), "Skipped")
        undo(queue, reviewer)
    st.html(f"<script>/* {post} */ {KEYS}</script>", unsafe_allow_javascript=True)


def undo(queue: Queue, reviewer: str) -> None:
    """The button that takes back the last step, and returns to its post."""
    st.button("Undo", on_click=_undo, args=(queue, reviewer), shortcut="U")


def outcome() -> None:
    """What came of the last step."""
    saved, sentence = st.session_state.get("review:outcome", (True, ""))
    if not saved:
        text.warn(sentence)
    elif sentence:
        text.note(sentence)


def _act(act: Callable[..., None], queue: Queue, post: int, done: str) -> None:
    if st.session_state.get("review:held") != (queue.id, post):
        return  # a second press, which came before the next post had been drawn
    note = st.session_state.get(_key(queue, post), "")
    try:
        entry.member()
        act(note=note)
    except DissensusError as error:
        kept = f" Your note: {note}" if note else ""
        st.session_state["review:outcome"] = False, f"Post {post}: {error}{kept}"
    else:
        st.session_state["review:outcome"] = True, f"Saved. {done}: post {post}."
        del st.session_state["review:held"]


def _undo(queue: Queue, reviewer: str) -> None:
    try:
        entry.member()
        event = queue.log.undo(reviewer)
    except DissensusError as error:
        st.session_state["review:outcome"] = False, str(error)
    else:
        post = int(event["post"])
        undone = f"Undone: post {post} is no longer {event['action']}."
        st.session_state["review:outcome"] = True, undone
        st.session_state["review:held"] = queue.id, post
        st.session_state[_key(queue, post)] = event["note"] or ""


def _key(queue: Queue, post: int) -> str:
    return f"note:{queue.id}:{post}"


def _keys_for(labels: tuple[str, ...]) -> dict[str, str]:
    """The key 1 must never mean the label 0. With too many labels, there are no keys."""
    if all(len(label) == 1 and label in "0" + DIGITS for label in labels):
        return {label: label for label in labels}
    keys = LETTERS if any(map(is_number, labels)) else DIGITS
    return dict(zip(labels, keys, strict=False)) if len(labels) <= len(keys) else {}
