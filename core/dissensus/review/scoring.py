"""Predictions for a table of new posts."""

from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from dissensus.importing.names import bare, find_column
from dissensus.importing.values import tidy
from dissensus.models.card import Card
from dissensus.models.panel import UNSEEN
from dissensus.models.prediction import PoolPrediction
from dissensus.models.progress import Progress, silently
from dissensus.review.policy import Policy

if TYPE_CHECKING:
    from dissensus.models.model import Model

Aim = Literal["error", "f1"]
READ_COLUMNS = ["text", "context", "annotator"]
NO_TEXT = "Every row's text is empty."


def score_posts(
    model: "Model",
    table: pd.DataFrame,
    *,
    aim: Aim = "error",
    policy: Policy | None = None,
    progress: Progress = silently,
) -> pd.DataFrame:
    """The same rows in order, with `prediction`, `probability` and `uncertainty` added.

    A policy adds the whole pool's `harm` and its `action`. A row without a text gets none of these.
    """
    posts = posts_of(table.reset_index(drop=True))
    return in_their_rows(table, scores_for(model, posts, aim, policy, progress))


def scores_for(
    model: "Model",
    posts: pd.DataFrame,
    aim: Aim,
    policy: Policy | None,
    progress: Progress = silently,
) -> pd.DataFrame:
    """The columns that `score_posts` adds, for the rows that `posts_of` keeps."""
    scale, rows = model.card.scale, np.arange(len(posts))
    predicted = model.predict(posts, rows, posts["annotator"], progress=progress)
    pool, own = predicted.pool, predicted.individual
    known = model.card.panel.seats(posts["annotator"]) != UNSEEN
    if aim == "f1":
        label = np.where(known, own.label_for_f1, pool.label_for_f1)
    else:
        label = np.where(known, own.label, pool.label)
    added = pd.DataFrame(
        {
            "prediction": np.array(scale.labels)[label],
            "probability": own.probabilities[rows, 1 if scale.kind == "binary" else label],
            "uncertainty": scale.variance(pool.shares),
        }
    )
    if policy:
        added = added.join(policy.apply(pool.shares, scale))
    return added.set_axis(posts.index).round(6)


def in_their_rows(table: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """A table with the scores of some of its rows, which are indexed by position."""
    return beside_input(table, scores.reindex(range(len(table))).set_axis(table.index))


def pool_for(model: "Model", posts: pd.DataFrame, progress: Progress = silently) -> PoolPrediction:
    """What all the voters together say of each post."""
    return model.predict(posts, np.zeros(0, int), pd.Series(dtype="str"), progress=progress).pool


def beside_input(table: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """A user's table with more columns. One of theirs with the same name gets " (input)"."""
    names = {}
    for column in table.columns.intersection(added.columns):
        names[column] = f"{column} (input)"
        while names[column] in table:
            names[column] += " (input)"
    return pd.concat([table.rename(columns=names), added], axis=1)


def unknown_annotators(card: Card, table: pd.DataFrame) -> list[str]:
    """The annotators named in a table whom a model was not trained on."""
    return sorted(set(posts_of(table)["annotator"].dropna()) - set(card.panel.voter_of))


def posts_of(table: pd.DataFrame) -> pd.DataFrame:
    """The rows with a text, and the columns that a model reads, cleaned as for training."""
    table = table.rename(columns=str)
    cells = {
        role: tidy(table[find_column(table, role, "the posts")].astype("str"))
        for role in READ_COLUMNS
        if role == "text" or any(bare(column).casefold() == role for column in table)
    }
    posts = pd.DataFrame(cells).reindex(columns=READ_COLUMNS).astype("str")
    return posts.dropna(subset="text")
