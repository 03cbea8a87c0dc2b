"""A room's camps, groups and splits: at the reveal, and on other pages for a room's dataset."""

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dissensus.agreement.majority import majority_labels
from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import Dataset
from dissensus.data.dataset import CONFIDENTIAL
from dissensus.data.wording import count, quoted, shorten
from dissensus.figures.bars import label_bars
from dissensus.findings.cluster_cards import labelling_finding, post_finding
from dissensus.findings.room import camp_name, camps_finding, group_finding
from dissensus.review.poll import LONGEST_POST, Poll
from dissensus.review.room import RoomResults
from pages.room import analysis
from pages.widgets import items, show, text


def finish_overview(
    dataset: Dataset, whom: DeltaGenerator, camps: DeltaGenerator, to_do: DeltaGenerator
) -> None:
    """Overview's last three steps, which would otherwise chart single people and small groups."""
    results = analysis.results(dataset)
    with whom:
        show_groups(results, dataset.traits)
    with camps:
        text.say(camps_finding(results.camps))
        show_camps(results)
    with to_do:
        text.say("These votes are confidential, so they can't be released or train a model.")
        text.link("clusters", "Talk over the posts that divided the room")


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
    scale, typical = results.dataset.scale, camps.typical_posts()
    for column, card in zip(st.columns(len(camps.cards), border=True), camps.cards, strict=True):
        with column.container(gap="xsmall"):
            st.markdown(f"**{camp_name(card.number)}: {len(card.members):,} people**")
            text.say(labelling_finding(card, scale))
            if post := typical.get(card.number):
                items.quote(shorten(results.dataset.items.at[post, "text"], LONGEST_POST))
                text.note(post_finding(card, post, scale))


def show_groups(results: RoomResults, traits: list[str]) -> None:
    """How often each group was outvoted, by each of the things that people were asked."""
    if not traits:
        text.say("There are no groups to compare: no five people said the same about themselves.")
    for trait in traits:
        text.say(group_finding(results, trait))
    if results.dataset.traits:
        text.note("This describes the room. On so few posts, a gap can easily be chance.")


def show_posts(results: RoomResults, poll: Poll | None = None) -> None:
    """Each post beside a bar for the room, each camp and, given the poll, its annotators."""
    st.subheader("Post by post, the most divided first", anchor=False)
    if results.camps and len(results.camps.splits[1]) < len(results.votes):
        text.note("The camps are shown only on posts that five people from each of them voted on.")
    for number, post in enumerate(results.votes.index):
        words, picture = st.container(border=True).columns(2, gap="large")
        with words:
            items.post(results.dataset, post)
            if post not in results.majority:
                st.badge("Tied", color="gray")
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
        ours, theirs = quoted([results.majority[post]]), quoted([labels[post]])
        text.note(f"The room's label is {ours}, and the dataset's is {theirs}.")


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
