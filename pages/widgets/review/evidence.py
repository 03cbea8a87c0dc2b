"""What the run says of one post: the split, the sides, the words, and similar posts."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dissensus.agreement.items import describe_votes
from dissensus.dataset import Dataset
from dissensus.errors import DissensusError
from dissensus.figures.stacked import label_bars
from dissensus.review.precedents import Precedents
from dissensus.review.queue import SIGNALS
from dissensus.review.sides import group_shares, sides_finding
from dissensus.wording import quoted
from dissensus.workspace.queue import Queue
from dissensus.workspace.run import Run
from pages.widgets import cached, highlights, state, text
from pages.widgets.cached import POSTS_REMEMBERED
from pages.widgets.show import chart

MOST_SIDES = 8
TWO_COUNTS = (
    "The predicted majority counts heads: each annotator, or cluster, casts their likeliest label. "
    "Harm, uncertainty and the bars add up everyone's chances instead, so the two can differ."
)
MEANINGS = {
    "fine_but_uncertain": "The model would pass it, yet expects many votes against it.",
    "minority_flags": "The majority would pass it, but some annotators are predicted to object.",
}


def show(queue: Queue, post: int, beside: DeltaGenerator, below: DeltaGenerator | None) -> None:
    """The prediction goes beside the post. What would show any text goes below it, or nowhere."""
    row = queue.posts.loc[post]
    item = row["item"] if queue.spec.held_out else None
    with beside:
        _prediction(queue, post)
        try:
            run = cached.opened(state.workspace().queues.run_of(queue))
        except DissensusError as error:
            text.note(f"{error} Its predictions remain, but not the reasons for them.")
            return
    # Empty until they are ready, or the last post's reasons would linger beside this one.
    sides, more = beside.empty(), (below or st).empty()
    with sides.container(), text.errors_as_messages():
        _sides(queue, post, run, item)
    if below:
        with more.container(), text.errors_as_messages():
            highlights.show(run, row["text"], row["context"], item)
            _similar(_like(run, row["text"], item))


def _prediction(queue: Queue, post: int) -> None:
    row, spec, votes = queue.posts.loc[post], queue.spec, queue.pool.votes[post - 1]
    heads = f", the likeliest choice of {votes.max():,} of {votes.sum():,} voters"
    if (votes == votes.max()).sum() > 1:
        heads += " (a tie, settled by the expected share)"
    text.say(f"Predicted majority: {quoted([row['prediction']])}{heads * bool(votes.sum() > 1)}.")
    harm = f"Harm {row['harm']:.0%}. " if spec.flagged else ""
    st.markdown(f"{harm}Uncertainty {row['uncertainty']:.3f}.", help=TWO_COUNTS)
    badges = st.container(horizontal=True)
    for signal, title in SIGNALS.items():
        if row[signal]:
            badges.badge(title, color="orange", help=MEANINGS[signal])


def _sides(queue: Queue, post: int, run: Run, item: str | None) -> None:
    dataset, panel = state.with_saved_clusterings(_dataset_of(run)), _card(run).panel
    by_trait = len(panel.voters) > 1 and panel.noun == "annotator" and dataset.traits
    trait = state.choose_trait("Sides by", dataset) if by_trait else None
    row, pool = queue.posts.loc[post], tuple(queue.pool.shares[post - 1])
    figure, sentences = _split(
        run, dataset, trait, row["text"], row["context"], item, pool, queue.spec.flagged
    )
    chart(figure, "sides")
    text.note(sentences)


@cached.cached("Asking the model", most=POSTS_REMEMBERED)
def _split(
    run: Run,
    dataset: Dataset,
    trait: str | None,
    post: str,
    context: object,
    item: str | None,
    pool: tuple[float, ...],
    flagged: tuple[str, ...],
) -> tuple[go.Figure, str]:
    """By content and not by queue, since a workshop's visitors all see the same posts."""
    card, sentences = _card(run), []
    shares = pd.DataFrame([pool], ["Expected of all"], card.scale.labels)
    if len(card.panel.voters) == 1:
        sentences.append("This run has a single voter, so it can't tell sides apart.")
    elif card.panel.noun == "annotator" and not trait:
        sentences.append("Save a clustering to see who would be on each side.")
    else:
        model = run.model_for(item)
        chances = model.probabilities(
            pd.DataFrame({"text": [post], "context": [context]}, dtype="str")
        )[0]
        sides = group_shares(model.card, chances, dataset.groups(trait) if trait else None)
        sentences.append(sides_finding(sides, card.scale, flagged))
        if len(sides) > MOST_SIDES:
            sentences.append(f"The chart has the first {MOST_SIDES} of {len(sides):,}.")
        shares = pd.concat([shares, sides.head(MOST_SIDES)])
    if item and (actual := describe_votes(_votes(dataset).loc[[item]])[item]):
        sentences.append(f"In the dataset, {actual}.")
    return label_bars(shares, card.scale), " ".join(sentences)


def _similar(posts: pd.DataFrame) -> None:
    st.subheader("Similar labelled posts", anchor=False)
    for column, (_, post) in zip(st.columns(3, border=True), posts.iterrows(), strict=False):
        with column:
            text.post(post["text"])
            text.note(f"{post['votes']}. Similarity {post['similarity']:.2f}.")


_card = cached.cached("Opening the run")(Run.card)
_votes = cached.cached("Counting the votes")(Dataset.votes)


@cached.cached("Opening the run's dataset")
def _dataset_of(run: Run) -> Dataset:
    return state.workspace().runs.dataset_of(run)


@cached.cached("Indexing the labelled posts")
def _precedents(run: Run) -> Precedents:
    return Precedents(_dataset_of(run), run.text_vectors)


@cached.cached("Finding similar posts", most=POSTS_REMEMBERED)
def _like(run: Run, post: str, item: str | None) -> pd.DataFrame:
    return _precedents(run).like(post, but=item)
