"""The reveal: the room's splits, its camps, and how a model and the dataset's annotators voted."""

import streamlit as st

from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import View
from dissensus.data.wording import count, quoted
from dissensus.findings import room as findings
from dissensus.review.poll import Poll
from dissensus.review.room import RoomResults
from dissensus.server.room.presenter import Presenter
from dissensus.server.room.voting import Room
from pages.room import splits
from pages.room.voting import ending_buttons
from pages.widgets import text, view

UNLESS_KEPT = "Unless you keep it, it is deleted when the room closes or the server stops."


def show(presenter: Presenter, room: Room) -> None:
    """The findings, then each post."""
    if (results := room.results) is None:
        text.finding(findings.TOO_FEW)
        text.say("Each phone now places its owner among the dataset's annotators instead.")
        with st.container(horizontal=True):
            ending_buttons(presenter)
        return
    text.finding(findings.room_finding(results))
    _buttons(presenter)
    st.subheader("Its camps", anchor=False)
    text.say(findings.camps_finding(results.camps))
    splits.show_camps(results)
    groups, others = st.columns(2, gap="large")
    with groups:
        st.subheader("Who was outvoted", anchor=False)
        splits.show_groups(results, list(room.prompts.traits))
    with others:
        _others(results, room.poll)
    splits.show_posts(results, room.poll)
    if hidden := len(room.poll.posts) - len(results.votes):
        text.note(f"Left out: {count(hidden, 'post')} with fewer than {MIN_GROUP} votes.")


def _buttons(presenter: Presenter) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if (name := presenter.dataset) is None:  # storing it failed, and can be tried again
            st.button("Store the votes as a dataset", on_click=presenter.reveal)
        else:
            if st.button("Explore the votes", type="primary", icon=":material/arrow_forward:"):
                view.turn_to(View(name))
                st.switch_page("pages/overview/page.py", query_params={"dataset": name})
            if not presenter.is_kept:
                st.button("Keep the votes", icon=":material/save:", on_click=presenter.keep)
        ending_buttons(presenter)
    if name:
        fate = "It stays in your workspace." if presenter.is_kept else UNLESS_KEPT
        text.note(f"The votes are the dataset {quoted([name])}, which only you can open. {fate}")


def _others(results: RoomResults, poll: Poll) -> None:
    st.subheader("The room and others", anchor=False)
    model = poll.model and findings.model_finding(results, poll.model)
    for finding in filter(None, [model, findings.annotators_finding(results, poll)]):
        text.say(finding)
    if poll.dataset.wholly_simulated:
        text.note(findings.SIMULATED)
