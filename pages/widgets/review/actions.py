"""The buttons under a post, each with its key. Whatever one confirms is already on the disk."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import streamlit as st

from dissensus.errors import DissensusError
from dissensus.importing.values import is_number
from dissensus.wording import quoted
from dissensus.workspace.decisions import WAITING
from dissensus.workspace.queue import Queue
from pages.widgets import entry, text

KEYS = Path(__file__).with_name("keys.js").read_text()
DIGITS, LETTERS = "123456789", "ADFGHJKLM"


def show(queue: Queue, post: int, reviewer: str, state: str) -> None:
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
        kept = f" Your note: {note}" * bool(note)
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
