"""The room's poll for one person, who is placed among the dataset's annotators."""

import streamlit as st

from dissensus.data import Dataset
from dissensus.findings import room as findings
from dissensus.review.poll import Poll
from dissensus.server.room.phone import MOST_BUTTONS
from pages.room import analysis
from pages.widgets import items, state, text

ANSWERS = "alone:answers"


def button(dataset: Dataset, label: str) -> None:
    """Opens the poll, if the dataset has posts and votes to hold someone's against."""
    if not (dataset.has_text and dataset.has_overlap):
        return
    if st.button(label, icon=":material/how_to_vote:"):
        st.session_state.pop(ANSWERS, None)
        _dialog(Poll.of(dataset, analysis.usual_posts(dataset), analysis.camps(dataset)))


@st.dialog("Would you be outvoted?", width="medium")
def _dialog(poll: Poll) -> None:
    state.workspace()  # a dialog runs without the frame, and this checks the sign-in
    if (answers := st.session_state.get(ANSWERS)) is None:
        text.say(f"Vote on {len(poll.posts)} posts, and see where you stand. Nothing is stored.")
        text.inform(findings.CONTENT_NOTE)
        st.button("Start", type="primary", on_click=st.session_state.update, args=({ANSWERS: {}},))
    elif len(answers) < len(poll.posts):
        _ask(poll, answers)
    else:
        _tell(poll, {post: label for post, label in answers.items() if label is not None})


def _ask(poll: Poll, answers: dict[str, str | None]) -> None:
    number, scale = len(answers), poll.dataset.scale
    post = poll.posts[number]

    def answer(label: str | None) -> None:
        answers[post] = label

    st.progress(number / len(poll.posts), f"Post {number + 1} of {len(poll.posts)}")
    with st.container(border=True):
        items.post(poll.dataset, post, blurred=False)
    text.say(findings.usual_question(poll.dataset))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if len(scale) > MOST_BUTTONS:
            box = state.bound(f"alone:{number}", None, answer)
            st.selectbox("Your label", scale.labels, index=None, **box)
        else:
            for label in scale.labels:
                key = f"alone:{number}:{label}"
                st.button(text.literal(label), key, on_click=answer, args=(label,), type="primary")
        st.button("Skip this post", f"alone:skip:{number}", on_click=answer, args=(None,))


def _tell(poll: Poll, votes: dict[str, str]) -> None:
    if not votes:
        text.inform("You skipped every post, so there is nothing to compare.")
        return
    personal = findings.personal_findings(poll, votes)
    text.finding(personal.lead)
    for finding in filter(None, [personal.others, personal.camp]):
        text.say(finding)
    if personal.alone:
        st.subheader("Where you stood most alone", anchor=False)
        with st.container(border=True):
            items.post(poll.dataset, personal.alone.items[0], blurred=False)
        text.say(personal.alone)
    text.note("Being outvoted isn't being wrong. It is what a majority label leaves out.")
