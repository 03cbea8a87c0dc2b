"""Choosing the post, and showing what the panel would say of it."""

from typing import NamedTuple

import pandas as pd
import streamlit as st

from dissensus.data import Dataset
from dissensus.figures.models import side_bars
from dissensus.findings import review as findings
from dissensus.findings.models import new_posts_note
from dissensus.findings.record import paragraph
from dissensus.models.prediction import single_post
from dissensus.review.jury import POOL, Jury, Verdict, group_shares
from dissensus.review.scoring import is_unfamiliar
from dissensus.workspace.run import Run
from pages.jury import panel
from pages.widgets import cached, items, state, text
from pages.widgets.items import Items
from pages.widgets.show import chart

POSTS_LISTED, POSTS_CONFIRMED = 500, 30
PICKED, TYPED = "jury:picked", "jury:typed"


class Post(NamedTuple):
    """The post before the panel. Its `item` is None if it was typed."""

    text: str
    context: str | None = None
    item: str | None = None


class Prediction(NamedTuple):
    """A post's verdict, how each group would vote (groups × labels), and whether it is a guess."""

    verdict: Verdict
    groups: pd.DataFrame
    unfamiliar: bool


def preview(run: Run, dataset: Dataset, trait: str) -> None:
    """The likely opening post with its real votes, to read while the model loads."""
    post = _stored(run, panel.division(run, dataset, trait).posts[0])
    with st.container(border=True):
        items.quote(post.text, post.context)
        text.say(_votes(dataset, post))


def dividing_first(run: Run, dataset: Dataset, trait: str) -> list[str]:
    """The posts to offer. Those that the model confirms the opening panel would flip lead."""
    posts = list(panel.division(run, dataset, trait).posts[:POSTS_LISTED])
    seats = panel.opening_seats(run, dataset, trait)
    flipped = panel.flips(run, dataset, trait, seats, posts[:POSTS_CONFIRMED]).index
    return sorted(posts, key=lambda item: item not in flipped)


def choose(run: Run, listed: list[str]) -> Post:
    """Whichever came last: the post that was picked, or the one that was typed."""
    posts = cached.results(run).held_out.dataset.items
    typed, picked = st.session_state.get(TYPED, "").strip(), st.session_state.get(PICKED)
    item = str(picked if picked in posts.index else listed[0])

    def pick(item: str | None) -> None:
        st.session_state.update({PICKED: item, TYPED: ""})

    left, right = st.columns([3, 2])
    left.selectbox(
        "Pick a post",
        listed if item in listed else [item, *listed],
        format_func=lambda item: items.option(posts, item, 90),
        placeholder="The one that you typed",
        **state.bound("jury-post", None if typed else item, pick),
    )
    right.text_input("Or type one", key=TYPED)
    return Post(typed) if typed else _stored(run, item)


@cached.cached("Seating the panel", most=cached.POSTS_REMEMBERED)
def predict(
    run: Run, dataset: Dataset, trait: str, seats: dict[str, int], post: Post
) -> Prediction:
    """What the panel would say, by the model that didn't learn from the post."""
    model, groups = cached.opened(run).model_for(post.item), dataset.groups(trait)
    row = single_post(post.text, post.context)
    return Prediction(
        Jury(model, groups, seats).verdict(post.text, post.context),
        group_shares(model, row, groups[groups.isin(list(seats))]),
        is_unfamiliar(model, post.text, post.context),
    )


def show(run: Run, dataset: Dataset, post: Post, prediction: Prediction) -> None:
    """The post, the votes of the panel, of everyone and of each group, and the small print."""
    with st.container(border=True):
        items.quote(post.text, post.context, blurred=None if post.item else False)
        summary = prediction.verdict.shares.rename(index={POOL: "All annotators"})
        chart(side_bars(summary, prediction.groups, dataset.scale), "verdict")
    guess = "These are a model's predictions for this dataset's annotators, not people's votes."
    text.note(paragraph(guess, findings.range_finding(prediction.verdict), _votes(dataset, post)))
    if item := post.item:
        items.button("Who really said what", lambda: Items("This post.", dataset, [item]), "post")
    voters = run.card().voters
    notes = [new_posts_note(run.spec.splitting), findings.majority_note(voters, dataset.scale)]
    if (noun := voters.noun) != "annotator":
        notes.append(f"This run knows each annotator only by their {noun}.")
        if voters.by_vote:
            notes.append(f"A panel has a vote a seat, but all annotators have one a {noun}.")
    text.note(paragraph(*notes))


def _stored(run: Run, item: str) -> Post:
    row = cached.results(run).held_out.dataset.items.loc[item].dropna()
    return Post(row["text"], row.get("context"), item)


def _votes(dataset: Dataset, post: Post) -> str:
    if post.item is None:
        return ""
    votes = dataset.only_items([post.item]).votes()
    return paragraph(findings.votes_finding(votes, dataset.scale))
