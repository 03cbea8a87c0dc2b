"""A short guided tour of the demo. It tells what was planted; the pages show what is found."""

import streamlit as st

from dissensus.data import DEMO
from pages.widgets import entry, text, view

STOPS = {
    "data": "A simulated team of moderators judged whether posts are offensive. Most datasets "
    "would keep only each post's majority. This one keeps who said what.",
    "agreement": 'The majority doesn\'t overrule everyone equally. Split by "targeted online" to '
    "see whose labels it drops, and then by gender, which decides nothing here.",
    "clusters": "Four camps were planted, each offended by other kinds of post. Compare the trees, "
    "and read the portraits to see what divides them.",
    "models": "A model of each annotator can keep those camps. Set it against the majority "
    'baseline, and open "Whom it serves".',
    "review": "Such a model knows which posts people would disagree on. Start a queue, and decide "
    "a few by keyboard.",
    "jury": (
        "Choose who judges. Give one group all the seats, and see below which posts would flip."
    ),
    "rationales": "Age and having been targeted online were planted as the traits that matter. The "
    "other four are decoys. See which the models lean on.",
    "bias": "Posts about teenagers were flagged more readily on purpose, and the model learnt "
    "that. That ends the tour: try a file of your own under Data.",
}


def show(page: str) -> None:
    """On the demo, a switch; while it is on, this page's part of the story."""
    if view.current().dataset != DEMO:
        return
    at_workshop = bool(entry.ACCESS.workshop)
    if not st.sidebar.toggle("Guided tour", at_workshop, key="tour", persist_state="session"):
        return
    pages = list(STOPS)
    place = pages.index(page)
    with st.container(border=True, horizontal=True, vertical_alignment="center", wrap=False):
        with st.container():
            text.say(f"Tour, {place + 1} of {len(pages)}. {STOPS[page]}")
        for following in pages[place + 1 : place + 2]:
            text.link(following, f"Next: {following.title()}")
