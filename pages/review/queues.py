"""Making a queue, and what can be done with its decisions."""

from collections.abc import Container
from pathlib import PurePath

import pandas as pd
import streamlit as st

from dissensus.agreement.violations import flagged_labels
from dissensus.data import Scale
from dissensus.data.wording import count
from dissensus.findings.models import new_posts_note
from dissensus.importing.posts import no_warning
from dissensus.workspace.decisions import DECIDED
from dissensus.workspace.queue import Queue
from dissensus.workspace.run import Run
from pages.review import new_posts
from pages.review.reviewer import Reviewer
from pages.widgets import cached, deleting, state, text, view
from pages.widgets.show import choose_labels, download, downloads

FLAG_HELP = "An annotator flags a post by giving it one of these labels."
ROWS_SHOWN = 500
ADDING = (
    "The decisions become labels in a new version of the dataset; the present version and its "
    "runs stay. These posts were picked by a model, so they aren't a random sample."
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
    """The run to score with, and a button for each kind of posts."""
    queues = state.workspace().queues
    with st.container(horizontal=True):
        with st.container(width=320):
            run = cached.opened(view.choose_run(runs))
        flagged = choose_flagged(run.card().scale)
        name = st.text_input("Name of the queue", placeholder="Optional", width=240).strip()
    own, new = st.columns(2, border=True)
    made = None
    with own, text.errors_as_messages():
        st.subheader("This dataset's items", anchor=False)
        size = count(len(run.held_out().dataset.items), "test post")
        which = "this judge answered" if run.spec.judge else "the model didn't learn from"
        text.say(f"The {size}, which {which}.")
        if run.spec.splitting.method != "k-fold" and not run.spec.judge:
            text.note("To review every post, train again and choose k-fold under Settings.")
        if st.button("Review these items", f"own:{run.id}", type="primary"):
            made = queues.create(
                name or queues.free_name(f"{run.name} items"), run, flagged=flagged
            )
    with new, text.errors_as_messages():
        st.subheader("New posts", anchor=False)
        if run.reads_text:
            made = _of_new_posts(run, name, flagged, who) or made
        else:
            text.note(
                "Only this judge's answers for the dataset are here, so it can't score others."
            )
    if made:
        st.session_state["review:new-queue"] = made.name
        st.rerun()


def _of_new_posts(run: Run, name: str, flagged: tuple[str, ...], who: Reviewer) -> Queue | None:
    queues = state.workspace().queues
    file = st.file_uploader("A table with a column of posts, and optionally what they reply to")
    text.note("Rows without a text are left out. Other columns come back with the decisions.")
    if which := new_posts_note(run.spec.splitting):
        text.note(which)
    if file:
        view.replace_badge("Your own posts")
    ready = new_posts.choose(file, run, preview=not who.blurs_text) if file else None
    clicked = st.button("Score these posts", f"new:{run.id}", type="primary", disabled=not ready)
    if clicked and file and ready:
        name = name or queues.free_name(PurePath(file.name).stem)
        posts, post, context = ready
        return queues.create(
            name, run, posts, flagged=flagged, text=post, context=context, warn=no_warning
        )
    return None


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


def show_decisions(queue: Queue, standing: pd.DataFrame, reviewer: Reviewer) -> None:
    """The latest decisions, and what can be done with all of them."""
    if standing.empty:
        text.inform("Nothing has been decided or escalated yet.")
    else:
        _table(queue, standing.head(ROWS_SHOWN), reviewer)
        with st.container(horizontal=True, vertical_alignment="center"):
            downloads(lambda: queue.decisions().reset_index(), "decisions")
            download(lambda: queue.history().reset_index(), "history", "Every step, undos too")
    if not queue.log.is_empty():
        if st.button("Add to the dataset", f"add:{queue.id}", icon=":material/library_add:"):
            _add(queue)
        text.note(ADDING)
    what_goes = f"Everyone's work on {count(len(standing), 'post')} goes with it."
    if deleting.confirmed("Delete queue", what_goes, queue.id):
        state.workspace().queues.delete(queue.name)
        st.rerun()


def _add(queue: Queue) -> None:
    """Save the new version and turn to it, or the next run would learn from the old one."""
    warnings: list[str] = []
    info = state.workspace().queues.add_to_dataset(queue.name, warn=warnings.append)
    saved = f'Saved version {info.version} of "{info.name}". It is now in view, ready to train on.'
    if info.name != queue.spec.dataset:
        saved += f' The queue stays with "{queue.spec.dataset}".'
    st.session_state["review:added"] = saved, warnings
    view.change(dataset=info.name, version=info.version, task=queue.spec.task, run=None)
    st.rerun()


def show_added() -> None:
    """Once, what came of adding decisions to the dataset."""
    if added := st.session_state.pop("review:added", None):
        saved, warnings = added
        st.success(text.literal(saved))
        for warning in warnings:
            text.warn(warning)
        text.link("models", "Train on the new version")


def _table(queue: Queue, latest: pd.DataFrame, reviewer: Reviewer) -> None:
    shown = latest.drop(columns="run")
    if not reviewer.blurs_text:
        shown = shown.join(queue.posts["text"])
    picked = st.dataframe(
        shown.rename(columns=str.capitalize).rename_axis("Post"),
        placeholder="–",
        key=f"table:decisions:{hash(tuple(shown.index))}",
        on_select="rerun",
        selection_mode="single-row",
    )
    for post in latest.index[picked.selection.rows]:
        can = bool(reviewer.name) and latest.at[post, "state"] == DECIDED
        if st.button(f"Reopen post {post}", f"reopen:{queue.id}:{post}", disabled=not can):
            queue.reopen(post, reviewer.name)
            st.rerun()
    text.note(f"The latest {len(shown):,}, with times in UTC. Pick a row to reopen it.")
