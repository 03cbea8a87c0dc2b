"""The desk's buttons: what a reviewer can do with the post that they hold, and taking that back."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from dissensus.data import DissensusError
from dissensus.data.wording import quoted
from dissensus.importing.values import is_number
from dissensus.workspace.decisions import DISPUTED, PROPOSED, WAITING
from dissensus.workspace.queue import Queue
from pages.widgets import text

KEYS = Path(__file__).with_name("keys.js").read_text(encoding="utf-8")
DIGITS, LETTERS = "123456789", "ADFGHJKLM"
HELD, OUTCOME = "review:held", "review:outcome"
STILL_OPEN = {
    PROPOSED: "It waits for a second opinion.",
    DISPUTED: "Another reviewer differs, so it waits for a third.",
}


class HeldPost(NamedTuple):
    """A post, by its queue's id, the desk that it is at, and its number."""

    queue: str
    desk: str
    post: int

    @property
    def key(self) -> str:
        """The prefix of its controls' keys, so that a late key press can't decide the next post."""
        return f"note:{self.queue}:{self.post}"


def held_post(queue: Queue, desk: str) -> int | None:
    """The post that stays on the screen until the reviewer has done something with it."""
    held = st.session_state.get(HELD)
    return held.post if held and held[:2] == (queue.id, desk) else None


def release() -> None:
    """Turn to whichever post is next."""
    st.session_state.pop(HELD, None)


def buttons(queue: Queue, held: HeldPost, reviewer: str, obstacle: str) -> None:
    """The note, a button for each label, and those that pass the post on."""
    post, desk, own = held.post, held.desk, held.key
    second = bool(obstacle) and desk == WAITING and queue.log.takes_second_opinion(post, reviewer)
    if obstacle:
        still = (
            "Your label will count as a second opinion." if second else "Your note is still here."
        )
        text.warn(f"{obstacle}. {still}")
    with st.container(key="note"):
        hint = "A note. N to write one, Enter to leave it"
        st.text_input("Note", key=own, placeholder=hint, label_visibility="collapsed")

    def button(title: str, key: str | None, act: Callable[..., int], done: str) -> None:
        press = partial(_act, queue, act, held, done)
        st.button(title, f"{own}:{done}", on_click=press, shortcut=key)

    def decide(label: str, note: str) -> int:
        reason, another = (st.session_state.get(f"{own}:{name}") for name in ("reason", "another"))
        return queue.decide(
            post,
            reviewer,
            label,
            note,
            was=desk,
            reason=reason,
            ask_another=bool(another),
            late=desk == WAITING,
        )

    if second or not obstacle:
        if reasons := queue.settings.reasons:
            st.pills("Reason", reasons, format_func=text.literal, key=f"{own}:reason")
        keys = _keys_for(labels := queue.spec.scale.labels)
        with st.container(horizontal=True, vertical_alignment="center"):
            if not keys:
                label = st.selectbox("Label", labels, None, key=f"{own}:label", width=240)
                keys = {} if label is None else {label: "D"}
            for label, key in keys.items():
                button(
                    text.literal(label), key, partial(decide, label), f"Decided {quoted([label])}"
                )
    with st.container(horizontal=True, vertical_alignment="center"):
        if obstacle:
            st.button("Next post", f"{own}:next", on_click=release, shortcut="S")
        else:
            if desk == WAITING:
                button("Escalate", "E", partial(queue.escalate, post, reviewer), "Escalated")
            button("Skip", "S", partial(queue.skip, post, reviewer, was=desk), "Skipped")
        undo(queue, reviewer)
        if desk == WAITING and not obstacle:
            st.checkbox("Ask for a second opinion", key=f"{own}:another")
    st.html(f"<script>/* {post} */ {KEYS}</script>", unsafe_allow_javascript=True)


def undo(queue: Queue, reviewer: str) -> None:
    """The button that takes back the last step made in this tab, and returns to its post."""
    if steps := _steps(queue.id):
        event, held = steps[-1]
        back = partial(_undo, queue, reviewer, event, held)
        st.button(f"Undo post {held.post}", f"undo:{event}", on_click=back, shortcut="U")


def record(held: HeldPost, event: int, done: str, then: str = "") -> None:
    """Remember a saved step, to report it and so that it can be undone."""
    _steps(held.queue).append((event, held))
    st.session_state[OUTCOME] = True, f"Saved. {done}: post {held.post}. {then}".strip()


def outcome() -> None:
    """What came of the last step."""
    saved, sentence = st.session_state.get(OUTCOME, (True, ""))
    if not saved:
        text.warn(sentence)
    elif sentence:
        text.note(sentence)


def _steps(queue: str) -> list[tuple[int, HeldPost]]:
    return st.session_state.setdefault(f"review:steps:{queue}", [])


def _act(queue: Queue, act: Callable[..., int], held: HeldPost, done: str) -> None:
    if st.session_state.get(HELD) != held:
        return  # a second press, which came before the next post had been drawn
    try:
        event = act(note=st.session_state.get(held.key, ""))
        record(held, event, done, STILL_OPEN.get(queue.log.action(event), ""))
    except DissensusError as error:
        st.session_state[OUTCOME] = False, f"Post {held.post}: {error}"
        _steps(held.queue).clear()  # or U, meant for this step, would undo the one before
    else:
        release()


def _undo(queue: Queue, reviewer: str, event: int, held: HeldPost) -> None:
    steps = _steps(queue.id)
    if not steps or steps.pop() != (event, held):
        return
    try:
        undone = queue.log.undo(reviewer, event)
    except DissensusError as error:
        st.session_state[OUTCOME] = False, str(error)
        steps.clear()
    else:
        st.session_state[OUTCOME] = True, f"Undone: your step on post {held.post}."
        st.session_state[HELD] = held
        st.session_state[held.key] = undone["note"] or ""


def _keys_for(labels: tuple[str, ...]) -> dict[str, str]:
    """Each label's shortcut; none if there are too many. The key 1 never means the label 0."""
    if all(len(label) == 1 and label in "0" + DIGITS for label in labels):
        return {label: label for label in labels}
    keys = LETTERS if any(map(is_number, labels)) else DIGITS
    return dict(zip(labels, keys, strict=False)) if len(labels) <= len(keys) else {}
