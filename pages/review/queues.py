"""Making a queue, and adding posts to it."""

from collections.abc import Container
from pathlib import PurePath
from typing import Any

import pandas as pd
import streamlit as st

from dissensus.agreement.violations import flagged_labels
from dissensus.data import Scale
from dissensus.data.wording import count
from dissensus.findings.record import paragraph
from dissensus.findings.review import receipt_finding
from dissensus.importing.posts import no_warning
from dissensus.review.checks import UNCHECKED, QueueSettings
from dissensus.workspace.queue import Queue
from dissensus.workspace.run import Run
from pages.review import new_posts, settings
from pages.review.reviewer import Reviewer
from pages.widgets import cached, state, text, view
from pages.widgets.show import choose_labels

FLAG_HELP = "An annotator flags a post by giving it one of these labels."
EMPTY = (
    "An empty queue, to add files to as they come, or for a forum to send its posts to through "
    "the scoring service."
)


def usable_runs() -> list[Run]:
    """The finished runs on this version; until it has one, those on the dataset's others."""
    dataset, task = view.current().dataset, view.stored().task
    return view.finished_runs() or [
        run
        for run in state.workspace().runs.all()
        if (run.spec.dataset, run.spec.task) == (dataset, task)
        and run.spec.fingerprint in state.workspace().datasets.fingerprints(dataset)
        and run.status().state == "done"
    ]


def show_new(runs: list[Run], who: Reviewer) -> None:
    """The run to score with, its policy, and a button for each kind of posts."""
    queues = state.workspace().queues
    with st.container(horizontal=True):
        with st.container(width=320):
            run = cached.opened(view.choose_run(runs))
        saved = state.workspace().policies.all(run)
        usual = state.chosen("policy") or next(iter(saved), None)
        policy = settings.choose_policy(list(saved), usual, f"new:{run.id}")
        flagged = saved[policy].flagged if policy else choose_flagged(run.card().scale)
        name = st.text_input("Name of the queue", placeholder="Optional", width=240).strip()
    if not saved:
        text.note("To review only the posts that need a person, first choose one under Policy.")
    with st.expander("Guidelines, reasons and checks"):
        chosen = settings.choose(
            policy, QueueSettings() if policy else UNCHECKED, f"new:{bool(policy)}"
        )

    def start(usual_name: str, posts: pd.DataFrame | None = None, **columns: Any) -> None:
        title = name or queues.free_name(usual_name)
        how: dict[str, Any] = {"flagged": flagged, "settings": chosen, "warn": no_warning}
        queue = queues.create(title, run, posts, **how, **columns)
        st.session_state["review:new-queue"] = queue.name
        st.rerun()

    own, new = st.columns(2, border=True)
    with own, text.errors_as_messages():
        st.subheader("This dataset's items", anchor=False)
        size = count(len(run.held_out().dataset.items), "test post")
        which = "this judge answered" if run.spec.judge else "the model didn't learn from"
        text.say(f"The {size}, which {which}.")
        if run.spec.splitting.method != "k-fold" and not run.spec.judge:
            text.note("To review every post, train again and choose k-fold under Settings.")
        if st.button("Review these items", f"own:{run.id}", type="primary"):
            start(f"{run.name} items")
        st.subheader("Live posts", anchor=False)
        text.say(EMPTY)
        if st.button("Start an empty queue", f"empty:{run.id}"):
            start("inbox", pd.DataFrame())
    with new, text.errors_as_messages():
        st.subheader("New posts", anchor=False)
        file = new_posts.choose(run, run.spec.headings, "posts:new", preview=not who.blurs_text)
        pressed = st.button("Score these posts", f"new:{run.id}", type="primary", disabled=not file)
        if pressed and file:
            start(PurePath(file.file).stem, file.table, text=file.text, context=file.context)


def show_add(queue: Queue, who: Reviewer) -> None:
    """A later file, and what became of the last."""
    queues = state.workspace().queues
    run, added = cached.opened(queues.run_of(queue)), st.session_state.get("posts:added", 0)
    if receipt := queue.incoming.receipt():
        text.say(paragraph("The last file:", receipt_finding(receipt)))
    file = new_posts.choose(run, queue.headings(run), f"posts:{added}", preview=not who.blurs_text)
    if st.button("Add these posts", type="primary", disabled=not file) and file:
        queues.add(queue.name, file.table, text=file.text, context=file.context, warn=no_warning)
        st.session_state["posts:added"] = added + 1  # which empties the upload box
        st.rerun()
    text.note("A post that the queue already has, with the same text and any id, is left out.")


def turn_to_new_queue(ready: Container[str]) -> None:
    """Open the queue that was made in this visit, as soon as it has been scored."""
    if st.session_state.get("review:new-queue") in ready:
        state.remember("queue", st.session_state.pop("review:new-queue"))
        st.session_state["review:tab"] = "Queue"


def choose_flagged(scale: Scale) -> tuple[str, ...]:
    """Which labels are violations."""
    chosen = choose_labels(
        "Counts as a violation",
        scale,
        help=FLAG_HELP,
        key=f"flagged:{scale.labels}",
        persist_state="session",
        width=320,
    )
    return flagged_labels(scale, chosen)
