"""A queue's decisions, and what can be done with them."""

import pandas as pd
import streamlit as st

from dissensus.data.wording import count
from dissensus.workspace.decisions import DECIDED, DISPUTED, PROPOSED
from dissensus.workspace.queue import Queue
from pages.review import steps
from pages.review.reviewer import Reviewer
from pages.widgets import deleting, state, text, view
from pages.widgets.show import download, downloads

ROWS_SHOWN = 500
ADDING = (
    "The decisions become labels in a new version of the dataset; the present version and its "
    "runs stay. These posts were picked by a model, so they aren't a random sample."
)


def show(queue: Queue, standing: pd.DataFrame, reviewer: Reviewer) -> None:
    """The latest decisions, and what can be done with all of them."""
    if standing.empty:
        text.inform("Nothing has been decided or escalated yet.")
    else:
        _table(queue, standing.head(ROWS_SHOWN), reviewer)
        with st.container(horizontal=True, vertical_alignment="center"):
            downloads(lambda: queue.decisions().reset_index(), "decisions")
            download(lambda: queue.history().reset_index(), "history", "Every step, undos too")
    if queue.settings.policy:
        download(
            lambda: queue.outcomes().reset_index(),
            "all-posts",
            "Every post, with the policy's action and any decision",
        )
    if queue.log.last_event() and state.workspace().may("save dataset"):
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
    shown.loc[shown["state"] == PROPOSED, ["label", "reason", "note"]] = None  # until the second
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
        can = bool(reviewer.name) and latest.at[post, "state"] in (DECIDED, DISPUTED)
        if st.button(f"Reopen post {post}", f"reopen:{queue.id}:{post}", disabled=not can):
            event = queue.reopen(post, reviewer.name)
            steps.record(steps.HeldPost(queue.id, "", post), event, "Reopened")
            st.rerun()
    text.note(
        f"The latest {len(shown):,}, with times in UTC. Pick a row to reopen it. "
        "A proposed label is hidden until a second reviewer has given theirs."
    )
