"""Predictions for a table of new posts."""

from typing import Literal

import numpy as np
import pandas as pd

from dissensus.importing.names import bare, find_column
from dissensus.importing.values import tidy
from dissensus.models.prediction import Thresholds, predict
from dissensus.models.predictor import Predictor
from dissensus.models.progress import Progress, silently
from dissensus.models.voters import UNSEEN, Voters
from dissensus.review.policy import Policy

Aim = Literal["error", "f1"]
READ_COLUMNS = ["text", "context", "annotator"]
NO_TEXT = "Every row's text is empty."


def score_posts(
    model: Predictor,
    table: pd.DataFrame,
    *,
    thresholds: Thresholds | None = None,
    policy: Policy | None = None,
    progress: Progress = silently,
) -> pd.DataFrame:
    """The same rows in order, with `prediction`, `probability` and `uncertainty` added.

    With thresholds, labels are decided for the best F1. A policy adds the whole pool's `harm` and
    its `action`. A row without a text gets none of these.
    """
    posts = posts_of(table.reset_index(drop=True))
    return in_their_rows(table, scores_for(model, posts, thresholds, policy, progress))


def scores_for(
    model: Predictor,
    posts: pd.DataFrame,
    thresholds: Thresholds | None,
    policy: Policy | None,
    progress: Progress = silently,
) -> pd.DataFrame:
    """The columns that `score_posts` adds, for the rows that `posts_of` keeps."""
    scale, rows = model.scale, np.arange(len(posts))
    predicted = predict(
        model, posts, rows, posts["annotator"], thresholds=thresholds, progress=progress
    )
    pool, own = predicted.pool, predicted.individual
    known = model.voters.index(posts["annotator"]) != UNSEEN
    if thresholds:
        label = np.where(known, own.label_for_f1, pool.label_for_f1)
    else:
        label = np.where(known, own.label, pool.label)
    added = pd.DataFrame({"prediction": np.array(scale.labels)[label]})
    added["probability"] = own.probabilities[rows, 1 if scale.kind == "binary" else label]
    added["uncertainty"] = scale.variance(pool.shares)
    if policy:
        added = added.join(policy.apply(pool.shares, scale))
    return added.set_axis(posts.index).round(6)


def in_their_rows(table: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """A table with the scores of some of its rows, which are indexed by position."""
    return beside_input(table, scores.reindex(range(len(table))).set_axis(table.index))


def beside_input(table: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """A user's table with more columns. One of theirs with the same name gets " (input)"."""
    names = {}
    for column in table.columns.intersection(added.columns):
        names[column] = f"{column} (input)"
        while names[column] in table:
            names[column] += " (input)"
    return pd.concat([table.rename(columns=names), added], axis=1)


def unknown_annotators(voters: Voters, table: pd.DataFrame) -> list[str]:
    """The annotators named in a table whom a model was not trained on."""
    return sorted(set(posts_of(table)["annotator"].dropna()) - set(voters.voter_of))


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
