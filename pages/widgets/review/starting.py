"""Making a queue, of a run's held-out items or of new posts."""

from collections.abc import Container
from pathlib import PurePath

import streamlit as st

from dissensus.importing.posts import read_posts
from dissensus.importing.source import Source
from dissensus.review.harm import flagged_labels
from dissensus.scale import Scale
from dissensus.wording import count
from dissensus.workspace.run import Run
from pages.widgets import cached, state, text

FLAG_HELP = "A post's harm is the share of the annotators who are expected to choose one of these."


def show(runs: list[Run]) -> None:
    """The run to score with, and a button for each kind of posts."""
    queues = state.workspace().queues
    with st.container(horizontal=True):
        with st.container(width=320):
            run = cached.opened(state.choose_run(runs))
        flagged = choose_flagged(run.card().scale)
        name = st.text_input("Name of the queue", placeholder="Optional", width=240).strip()
    own, new = st.columns(2, border=True)
    made = None
    with own, text.errors_as_messages():
        st.subheader("This dataset's items", anchor=False)
        size = count(len(run.held_out().dataset.items), "held-out item")
        text.say(f"The {size}, each predicted by a model that didn't see it.")
        if run.spec.splitting.method != "k-fold":
            text.note("To review every item, train a run that is tested by k-fold.")
        if st.button("Review these items", f"own:{run.id}", type="primary"):
            made = queues.create(
                name or queues.free_name(f"{run.name} items"), run, flagged=flagged
            )
    with new, text.errors_as_messages():
        st.subheader("New posts", anchor=False)
        file = st.file_uploader('A table with a "text" column, and optionally "context"')
        text.note("Rows without a text are left out. Other columns come back with the decisions.")
        if (
            st.button("Score these posts", f"new:{run.id}", type="primary", disabled=not file)
            and file
        ):
            with st.spinner("Reading the file…"):
                posts = read_posts(Source(file.name, file.getvalue()))
                name = name or queues.free_name(PurePath(file.name).stem)
                made = queues.create(name, run, posts, flagged=flagged)
    if made:
        st.session_state["review:new-queue"] = made.name
        st.rerun()


def turn_to_new_queue(ready: Container[str]) -> None:
    """Open the queue that was made in this visit, as soon as it has been scored."""
    if st.session_state.get("review:new-queue") in ready:
        state.remember("queue", st.session_state.pop("review:new-queue"))
        st.session_state["review:tab"] = "Queue"


def choose_flagged(scale: Scale) -> tuple[str, ...]:
    """Which labels are violations."""
    chosen = st.multiselect(
        "Counts as a violation",
        scale.labels,
        flagged_labels(scale),
        help=FLAG_HELP,
        key=f"flagged:{scale.labels}",
        persist_state="session",
        width=320,
    )
    return flagged_labels(scale, chosen)
