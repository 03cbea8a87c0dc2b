"""Room: people vote on a few posts from their phones, and learn whom their majority leaves out."""

import streamlit as st

from pages.room import alone, results, setup, voting
from pages.widgets import entry, text, view

if not (presenter := entry.presenter()):
    text.finding("To vote with the room, scan the code on the presenter's screen.")
    alone.button(view.dataset(), "Or try it alone")
    text.note("Presenting? Open the presenter's link, which the server printed when it started.")
    st.stop()

if (room := presenter.room) is None:
    setup.show(presenter)
else:
    view.replace_badge(f"Votes from this room, on {len(room.poll.posts)} posts")
    if room.revealed:
        results.show(presenter, room)
    else:
        voting.show(presenter, room)
