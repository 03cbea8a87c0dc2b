"""A room's camps, and its votes post by post. Clusters shows them too, for a room's dataset."""

import pandas as pd
import streamlit as st

from dissensus.agreement.majority import majority_labels
from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import Dataset
from dissensus.data.dataset import CONFIDENTIAL
from dissensus.data.wording import count, quoted, shorten
from dissensus.figures.bars import label_bars
from dissensus.findings.cluster_cards import labelling_finding, post_finding
from dissensus.findings.room import camp_name, camps_finding
from dissensus.review.poll import LONGEST_POST, Poll
from dissensus.review.room import RoomResults
from pages.room import analysis
from pages.widgets import items, show, text


def show_in_place_of_clusters(dataset: Dataset) -> None:
    """For confidential votes, since a tree or a map would show each person."""
    results = analysis.results(dataset)
    text.finding(camps_finding(results.camps))
    text.note(f"{CONFIDENTIAL} So these are the camps as the room saw them, without a tree or map.")
    show_camps(results)
    show_posts(results)


def show_camps(results: RoomResults) -> None:
    """A card for each camp, with the post that sets it apart."""
    if (camps := results.camps) is None:
        return
    scale = results.dataset.scale
    for column, card in zip(st.columns(len(camps.cards), border=True), camps.cards, strict=True):
        with column.container(gap="xsmall"):
            st.markdown(f"**{camp_name(card.number)}: {len(card.members):,} people**")
            text.say(labelling_finding(card, scale))
            if post := camps.typical_post(card):
                items.quote(shorten(results.dataset.items.at[post, "text"], LONGEST_POST))
                text.note(post_finding(card, post, scale))


def show_posts(results: RoomResults, poll: Poll | None = None) -> None:
    """Each post beside a bar for the room, each camp and, given the poll, its annotators."""
    st.subheader("Post by post, the most divided first", anchor=False)
    if results.camps and len(results.camps.splits[1]) < len(results.votes):
        text.note("The camps are shown only on posts that five people from each of them voted on.")
    for number, post in enumerate(results.votes.index):
        words, picture = st.container(border=True).columns(2, gap="large")
        with words:
            items.post(results.dataset, post)
            if poll:
                _say_how_others_voted(results, poll, post)
        with picture:
            bars = label_bars(_shares(results, poll, post), results.dataset.scale)
            show.chart(bars, f"split-{number + 1}")


def _say_how_others_voted(results: RoomResults, poll: Poll, post: str) -> None:
    if poll.model and (label := poll.model.labels.get(post)):
        text.say(f"{quoted([poll.model.name])} says {quoted([label])}.")
    labels = majority_labels(poll.dataset).dropna().to_dict()
    if results.against(labels).get(post):
        st.badge("Worth talking over", icon=":material/forum:", color="orange")
        text.note(f"The dataset's label is {quoted([labels[post]])}, and the room's isn't.")


def _shares(results: RoomResults, poll: Poll | None, post: str) -> pd.DataFrame:
    tables = {"The room": results.votes}
    if results.camps:
        tables |= {camp_name(number): votes for number, votes in results.camps.splits.items()}
    if poll:
        tables["The dataset"] = poll.dataset.votes()
    rows = {name: votes.loc[post] for name, votes in tables.items() if post in votes.index}
    shares = {
        f"{name}, {count(votes.sum(), 'vote')}": votes / votes.sum()
        for name, votes in rows.items()
        if votes.sum() >= MIN_GROUP
    }
    return pd.DataFrame(shares).T
