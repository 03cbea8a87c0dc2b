"""A queue's decisions: reading them, taking them away, and making annotations of them."""

import pandas as pd
import streamlit as st

from dissensus.wording import count
from dissensus.workspace.decisions import DECIDED
from dissensus.workspace.queue import Queue
from pages.widgets import state, text
from pages.widgets.review.reviewer import Reviewer
from pages.widgets.show import download, downloads

ROWS_SHOWN = 500
ADDING = (
    "Each reviewer becomes an annotator in a new version of the dataset; the present version and "
    "its runs stay. These posts were picked by a model, so they aren't a random sample."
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
    if not queue.log.is_empty():
        if st.button("Add to the dataset", f"add:{queue.id}", icon=":material/library_add:"):
            info = state.workspace().queues.add_to_dataset(queue.name)
            st.success(text.literal(f'Saved version {info.version} of "{info.name}".'))
        text.note(ADDING)
    with st.popover("Delete queue", icon=":material/delete:", key=f"deleting:{queue.id}"):
        text.say(f"Everyone's work on {count(len(standing), 'post')} goes with it.")
        if st.button("Delete for good", f"delete:{queue.id}", type="primary"):
            state.workspace().queues.delete(queue.name)
            st.rerun()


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
