"""What the run says of one post: the split, the sides, the words, and similar posts."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dissensus.data import Dataset, DissensusError
from dissensus.figures.models import side_bars
from dissensus.findings import review as findings
from dissensus.findings.audit import DESK_NOTE
from dissensus.findings.record import Sentence, paragraph
from dissensus.models.prediction import single_post
from dissensus.review.explanations import SimilarPosts
from dissensus.review.jury import group_shares
from dissensus.review.queue import SIGNALS
from dissensus.workspace.queue import Queue
from dissensus.workspace.run import Run
from pages.widgets import cached, highlights, state, text, view
from pages.widgets.cached import POSTS_REMEMBERED
from pages.widgets.show import chart

MOST_SIDES = 8
FIGURES = (
    "In downloads, the chance that an annotator flags a post is called harm, how evenly people "
    "would split is uncertainty, and the chance that the model has their majority wrong is doubt."
)
MEANINGS = {
    "fine_but_uncertain": "The model would pass it, yet expects many votes against it.",
    "minority_flags": "The majority would pass it, but some annotators are predicted to object.",
}


def show(queue: Queue, post: int, beside: DeltaGenerator, below: DeltaGenerator | None) -> None:
    """The prediction goes beside the post. What would show any text goes below it, or nowhere."""
    row = queue.posts.loc[post]
    item = None if row["item"].startswith(f"{queue.tag} #") else row["item"]
    with beside:
        _prediction(queue, post)
        try:
            run = cached.opened(state.workspace().queues.run_of(queue))
        except DissensusError as error:
            text.note(f"{error} Its predictions remain, but not the reasons for them.")
            return
    # Empty until they are ready, or the last post's reasons would linger beside this one.
    sides, more = beside.empty(), (below or st).empty()
    dataset = _dataset_of(run)
    with sides.container(), text.errors_as_messages():
        _sides(queue, post, run, dataset or run.held_out().dataset, item)
    if below:
        with more.container(), text.errors_as_messages():
            highlights.show(run, row["text"], row["context"], item)
            if run.spec.judge:
                return
            if dataset:
                _similar(_like(run, dataset, row["text"], item))
            else:
                text.note("Its dataset has been deleted, so there are no similar posts to show.")


def _prediction(queue: Queue, post: int) -> None:
    row = queue.posts.loc[post]
    spec, anonymous = queue.spec, view.stored().anonymous
    text.say(paragraph(*findings.post_findings(row, spec.scale, spec.flagged, anonymous=anonymous)))
    if row["unfamiliar"]:
        text.warn(findings.UNFAMILIAR)
    else:
        text.say(findings.split_finding(row, spec.scale, spec.item_effect))
        st.caption(str(findings.doubt_finding(row)), help=FIGURES)
    badges = st.container(horizontal=True)
    for signal, meaning in MEANINGS.items():
        if row[signal]:
            badges.badge(SIGNALS[signal], color="orange", help=meaning)


def _sides(queue: Queue, post: int, run: Run, dataset: Dataset, item: str | None) -> None:
    voters = _card(run).voters
    by_trait = len(voters) > 1 and voters.noun == "annotator" and dataset.traits
    trait = state.choose_trait("Sides by", dataset) if by_trait else None
    row, pool = queue.posts.loc[post], tuple(queue.held().split.loc[post])
    figure, sentences = _split(
        run, dataset, trait, row["text"], row["context"], item, pool, queue.spec.flagged
    )
    chart(figure, "sides")
    how = DESK_NOTE if run.spec.judge else findings.majority_note(voters, dataset.scale)
    text.note(f"{sentences} {how}")


@cached.cached("Asking the model", most=POSTS_REMEMBERED)
def _split(
    run: Run,
    dataset: Dataset,
    trait: str | None,
    post: str,
    context: str | None,
    item: str | None,
    pool: tuple[float, ...],
    flagged: tuple[str, ...],
) -> tuple[go.Figure, str]:
    """The chart of the sides, and its caption. Cached by content, for a workshop's visitors."""
    card = _card(run)
    sentences: list[Sentence] = []
    everyone = f"Vote of all {card.voters.noun}s" if card.voters.by_vote else "All annotators"
    shares = pd.DataFrame([pool], [everyone], card.scale.labels)
    sides = shares.head(0)
    if dataset.anonymous:
        sentences.append("These votes are anonymous, so the model can't say who is on each side.")
    elif len(card.voters) == 1:
        sentences.append("This model knows no annotators apart, so it can't show sides.")
    elif card.voters.noun == "annotator" and not trait:
        sentences.append("Save a clustering to see who would be on each side.")
    else:
        posts = single_post(post, context)
        sides = group_shares(run.model_for(item), posts, dataset.groups(trait) if trait else None)
        if not trait:  # the model's own groups or clusters
            own = card.settings.trait if card.voters.noun == "group" else card.voters.noun
            sides = sides.rename_axis(own)
        sentences += findings.sides_findings(sides, card.scale, flagged)
        if len(sides) > MOST_SIDES:
            sentences.append(f"The chart has the first {MOST_SIDES} of {len(sides):,}.")
    if item and (actual := findings.votes_finding(_votes(dataset).loc[[item]], card.scale)):
        sentences.append(actual)
    return side_bars(shares, sides.head(MOST_SIDES), card.scale), paragraph(*sentences)


def _similar(posts: pd.DataFrame) -> None:
    st.subheader("Similar labelled posts", anchor=False)
    for column, (_, post) in zip(st.columns(3, border=True), posts.iterrows(), strict=False):
        with column:
            text.post(post["text"])
            text.note(findings.similar_finding(post))


_card = cached.cached("Opening the run")(Run.card)
_votes = cached.cached("Counting the votes")(Dataset.votes)


def _dataset_of(run: Run) -> Dataset | None:
    """What a run learnt from, or None once that is deleted. Not cached, so a deletion shows."""
    info = state.workspace().datasets.find(run.spec.fingerprint)
    return view.through(run.spec.view, view.load(info, run.spec.task)) if info else None


@cached.cached("Indexing the labelled posts")
def _index(run: Run, dataset: Dataset) -> SimilarPosts:
    return SimilarPosts(dataset, run.text_vectors)


@cached.cached("Finding similar posts", most=POSTS_REMEMBERED)
def _like(run: Run, dataset: Dataset, post: str, item: str | None) -> pd.DataFrame:
    return _index(run, dataset).like(post, but=item)
