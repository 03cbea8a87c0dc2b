"""One post at a time, from those that are waiting or from the escalations."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from dissensus.data import DissensusError
from dissensus.data.wording import count, shorten
from dissensus.findings.review import opinion_findings
from dissensus.importing.names import name_key
from dissensus.review.queue import ORDERS, SIGNALS, QueueFilter, sort_keys
from dissensus.workspace.decisions import DISPUTED, ESCALATED, PROPOSED, WAITING
from dissensus.workspace.queue import Queue
from pages.review import evidence, steps
from pages.review.reviewer import Reviewer, ask_name
from pages.review.steps import HeldPost
from pages.widgets import cached, entry, state, text, view
from pages.widgets.show import percent, table

ROWS_LISTED, MOST_COLUMNS, LONGEST_CELL = 200, 12, 200
SCORES = ["prediction", "spread", "uncertainty", "harm", "doubt"]
SAMPLED = (
    "This post was picked at random, to check the policy. So the model's view of it isn't shown."
)


def show(queue: Queue, standing: pd.DataFrame, reviewer: Reviewer, desk: str) -> None:
    """The filters, the reviewer's post with what is known of it, and the list of the others."""
    size, last_event = len(queue.posts), queue.log.last_event()
    wanted = _choose_filter(queue, size)
    order = _order(queue, size, wanted)
    if wanted.is_narrow and queue.posts["sampled"].any():
        text.note("A search or a filter leaves out the posts of the random sample.")
    matches = queue.log.open_to(reviewer.name, order, desk)
    post, obstacle = steps.held_post(queue, desk), ""
    if not reviewer.name:
        post = post or next(map(int, matches), None)
    elif post is None:
        post = queue.log.claim(reviewer.name, order, desk)
    else:
        obstacle = queue.log.keep(post, reviewer.name, desk)

    if post is None:
        for_others = standing["state"].eq(PROPOSED if desk == WAITING else DISPUTED).sum()
        text.inform(_why_none(len(matches), len(order) < size, desk, for_others))
        if reviewer.name:
            steps.undo(queue, reviewer.name)
            steps.outcome()
        _watch(queue, size, last_event)
        return
    held = HeldPost(queue.id, desk, post)
    if reviewer.name:
        st.session_state[steps.HELD] = held
    left, right = st.container(border=True).columns([3, 2], gap="large")
    row = queue.posts.loc[post]
    with left:
        text.note(f"Post {post} · {len(matches):,} to go")
        if desk == ESCALATED and post in standing.index:
            _why_here(queue, standing.loc[post])
        readable = not reviewer.blurs_text or _asked("Show the text", "T", held)
        text.post(row["text"], row["context"], blurred=not readable)
        if readable:
            _own_columns(queue, post, blind=row["sampled"] or reviewer.hides_prediction)
        if reviewer.name:
            steps.buttons(queue, held, reviewer.name, obstacle)
            steps.outcome()
        elif state.workspace().may("decide"):
            ask_name(queue)
        else:
            text.note("As a viewer you can read the queue, and not decide.")
        if guidelines := queue.settings.guidelines:
            st.expander("The team's guidelines", expanded=True).text(guidelines)
    with right:
        if row["sampled"]:
            text.say(SAMPLED)
        shows_prediction = not row["sampled"] and (
            not reviewer.hides_prediction or _asked("Show the prediction", "P", held)
        )
    details = st.container()
    with st.expander("List these posts", key="review:list", on_change="rerun") as listed:
        if listed.open:
            _list(queue, matches, reviewer, desk)
    if shows_prediction:  # last, so that nothing above waits for the model to load
        evidence.show(queue, post, right, details if readable else None)


@cached.cached("Searching the queue")
def _order(queue: Queue, size: int, wanted: QueueFilter) -> np.ndarray:
    return queue.order(wanted)


@cached.cached("Reading the posts' columns")
def _sortable(queue: Queue, size: int) -> list[str]:
    latest = queue.held().given.tail(1000)
    return [name for name in latest if name not in ORDERS and sort_keys(latest[name]) is not None]


@st.fragment(run_every=5)
def _watch(queue: Queue, posts: int, last_event: int) -> None:
    """An empty desk fills as soon as a post arrives, or a colleague passes one on."""
    try:
        entry.member()
        changed = (len(queue.posts), queue.log.last_event()) != (posts, last_event)
    except DissensusError:
        changed = True
    if changed:
        st.rerun()


def _choose_filter(queue: Queue, size: int) -> QueueFilter:
    spec = queue.spec
    shown: dict[str, dict[str, str]] = {"All posts": {}}
    applies = {
        "fine_but_uncertain": spec.flagged,
        "minority_flags": spec.flagged and not view.stored().anonymous,  # it takes knowing who
        "unfamiliar": queue.posts["unfamiliar"].any(),
    }
    shown |= {title: {"signal": signal} for signal, title in SIGNALS.items() if applies[signal]}
    if not spec.scale.is_long:
        shown |= {f"Predicted: {label}": {"prediction": label} for label in spec.scale.labels}
    orders = {order: title for order, title in ORDERS.items() if spec.flagged or order != "harm"}
    own = [spec.order] if spec.order not in ORDERS else []
    orders |= {name: f"Highest {name} first" for name in [*_sortable(queue, size), *own]}
    left, middle, right = st.columns(3)
    first = list(orders).index(spec.order)
    order = left.selectbox("Order", orders, first, orders.__getitem__, **_control(queue, "order"))
    only = middle.selectbox("Show", list(shown), **_control(queue, "only"))
    words = right.text_input(
        "Search", placeholder="Search the posts", type="search", **_control(queue, "words")
    )
    return QueueFilter.by(order, words=words, **shown[only])


def _control(queue: Queue, name: str) -> dict[str, Any]:
    """The arguments of a filter's widget. Changing it releases the held post."""
    return {
        "key": f"review:{name}:{queue.id}",
        "persist_state": "session",
        "label_visibility": "collapsed",
        "on_change": steps.release,
    }


def _asked(label: str, key: str, held: HeldPost) -> bool:
    """Whether a button has been pressed for this post. Until then, it is drawn."""
    name = f"review:{label}"
    if st.session_state.get(name) != held:
        remember = partial(st.session_state.update, {name: held})
        st.button(label, f"{name}:{held.post}", on_click=remember, shortcut=key, type="tertiary")
    return st.session_state.get(name) == held


def _why_none(matches: int, filtered: bool, desk: str, for_others: int) -> str:
    if matches:
        return f"Other reviewers have the last {count(matches, 'post')} in hand."
    none = f"No post that matches is {desk}" if filtered else f"No post is {desk}"
    if for_others and not filtered:
        return f"{none} for you. Someone else must look at {count(for_others, 'post')} of yours."
    return f"{none}."


def _why_here(queue: Queue, last: pd.Series) -> None:
    if last["state"] == DISPUTED:
        opinions = map(str, opinion_findings(queue.log.opinions(int(last.name))))
        text.inform(f"Two reviewers disagree, and your label settles it. {' '.join(opinions)}")
    elif last["state"] == ESCALATED:
        text.inform(f"Escalated by {last['escalation']}")


def _own_columns(queue: Queue, post: int, *, blind: bool) -> None:
    read = ["text", "context", queue.spec.columns.get("text"), queue.spec.columns.get("context")]
    cells = queue.held().given.loc[post].drop(read, errors="ignore").dropna()
    if blind and (judge := queue.spec.judge_column):
        cells = cells[[name_key(judge) not in name_key(name) for name in cells.index]]
    cells = cells.head(MOST_COLUMNS)
    if len(cells):
        text.note(" · ".join(f"{name}: {shorten(v, LONGEST_CELL)}" for name, v in cells.items()))


def _list(queue: Queue, matches: np.ndarray, reviewer: Reviewer, desk: str) -> None:
    def listed(posts: np.ndarray) -> pd.DataFrame:
        rows = queue.posts.loc[posts]
        scores = rows.filter([] if reviewer.hides_prediction else SCORES)[~rows["sampled"]]
        return rows[["item"] if reviewer.blurs_text else ["item", "text", "context"]].join(scores)

    first = listed(matches[:ROWS_LISTED])
    key = f"table:queue:{hash(tuple(first.index))}"

    def turn_to() -> None:
        for row in st.session_state[key].selection.rows:
            st.session_state[steps.HELD] = HeldPost(queue.id, desk, int(first.index[row]))

    text.note(f"The first {len(first):,} of {len(matches):,}. Pick a row to turn to it.")
    table(
        first.dropna(axis=1, how="all"),
        "queue",
        {
            "harm": percent("Chance of a flag"),
            "doubt": percent("Chance of a model error"),
            "uncertainty": st.column_config.NumberColumn("Disagreement", format="%.2f"),
        },
        whole=lambda: listed(matches),
        key=key,
        on_select=turn_to,
        selection_mode="single-row",
    )
