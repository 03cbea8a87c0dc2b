"""Predictions for a table of new posts."""

from collections.abc import Collection, Iterator
from typing import Literal

import numpy as np
import pandas as pd

from dissensus.agreement.majority import alike
from dissensus.data import Scale
from dissensus.data.wording import quoted
from dissensus.importing.names import bare, named, named_as
from dissensus.importing.posts import PLAIN, POST_ROLES, Headings
from dissensus.importing.values import tidy
from dissensus.models.card import Card
from dissensus.models.prediction import PoolPrediction, Thresholds, predict, single_post
from dissensus.models.predictor import KnowsItsLimits, Predictor, ReadsColumns
from dissensus.models.progress import Progress, silently
from dissensus.models.voters import UNSEEN, Voters
from dissensus.review.policy import Policy
from dissensus.review.queue import expected_spread

Aim = Literal["error", "f1"]
DIGITS = 6
NO_TEXT = "Every row's text is empty."


def score_posts(
    model: Predictor,
    table: pd.DataFrame,
    *,
    headings: Headings = PLAIN,
    thresholds: Thresholds | None = None,
    policy: Policy | None = None,
    progress: Progress = silently,
) -> pd.DataFrame:
    """The same rows in order, with what the model says of each.

    That is its `prediction`, `probability`, `uncertainty` and `doubt`, and whether it is
    `unfamiliar`. With thresholds, labels are decided for the best F1. A policy adds the whole
    pool's `harm` and its `action`. A row without a text gets none of these.
    """
    posts = posts_for(model, table.reset_index(drop=True), headings)
    return in_their_rows(table, scores_for(model, posts, thresholds, policy, progress))


def scores_for(
    model: Predictor,
    posts: pd.DataFrame,
    thresholds: Thresholds | None,
    policy: Policy | None,
    progress: Progress = silently,
) -> pd.DataFrame:
    """The columns that `score_posts` adds, for the rows that `posts_of` keeps."""
    columns, pool = predict_columns(model, posts, thresholds, progress)
    added = pd.DataFrame(columns).astype({"unfamiliar": "boolean"})  # for rows without a text
    if policy:
        added = added.join(policy.apply_to_pool(pool, model.scale).round(DIGITS))
    return added[score_names(model.scale, bool(policy))].set_axis(posts.index)


def score_names(scale: Scale, with_policy: bool) -> list[str]:
    """The names of the columns that `score_posts` adds, in order."""
    spread = ["spread"] if scale.is_long else []
    actions = ["harm", "action"] if with_policy else []
    return ["prediction", "probability", *spread, "uncertainty", *actions, "doubt", "unfamiliar"]


def predict_columns(
    model: Predictor,
    posts: pd.DataFrame,
    thresholds: Thresholds | None = None,
    progress: Progress = silently,
) -> tuple[dict[str, np.ndarray], PoolPrediction]:
    """All but a policy's columns, and the prediction that a policy goes by."""
    scale, annotators = model.scale, posts["annotator"]
    pool, own = predict(
        model,
        posts,
        np.arange(len(posts)),
        annotators,
        thresholds=thresholds,
        doubt_for_f1=bool(thresholds),
        progress=progress,
    )
    known = model.voters.index(annotators) != UNSEEN
    if thresholds:
        label = np.where(known, own.label_for_f1, pool.label_for_f1)
    else:
        label = np.where(known, own.label, pool.label)
    if scale.kind == "binary":
        numbers = {"probability": own.probabilities[:, 1]}
    else:
        numbers = {"probability": (own.probabilities * alike(scale)[label]).sum(axis=1)}
    if scale.is_long:
        numbers["spread"] = expected_spread(pool.shares, label, scale)
    numbers |= {"uncertainty": pool.uncertainty, "doubt": pool.doubt}
    rounded = {name: values.astype(float).round(DIGITS) for name, values in numbers.items()}
    prediction = np.array(scale.labels)[label]
    return {"prediction": prediction, **rounded, "unfamiliar": pool.unfamiliar}, pool


def is_unfamiliar(model: Predictor, text: str, context: str | None = None) -> bool:
    """Whether one post is unlike those that a model learnt from, if the model can tell."""
    post = single_post(text, context)
    return isinstance(model, KnowsItsLimits) and bool(model.unfamiliar(post)[0])


def in_their_rows(table: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """A table with the scores of some of its rows, which are indexed by position."""
    return beside_input(table, scores.reindex(range(len(table))).set_axis(table.index))


def beside_input(table: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """A user's table with more columns. One of theirs with the same name gets " (input)"."""
    names = input_names(table.columns, added.columns)
    return pd.concat([table.rename(columns=names), added], axis=1)


def input_names(given: Collection[str], added: Collection[str]) -> dict[str, str]:
    """A new name, not yet in use, for each of a user's columns that an added one would replace."""
    names = {name: f"{name} (input)" for name in given if name in added}
    for name in names:
        while names[name] in given:
            names[name] += " (input)"
    return names


def unknown_annotators(voters: Voters, posts: pd.DataFrame) -> list[str]:
    """The annotators of some `posts_of` a table whom a model was not trained on."""
    return sorted(set(posts["annotator"].dropna()) - set(voters.voter_of))


def posts_of(table: pd.DataFrame, headings: Headings = PLAIN) -> pd.DataFrame:
    """The rows with a text, and the columns that a model reads, cleaned as for training."""
    table = table.rename(columns=str)
    found = headings.find(table.columns)
    cells = {role: tidy(table[name].astype("str")) for role, name in found.items() if name}
    posts = pd.DataFrame(cells).reindex(columns=list(POST_ROLES)).astype("str")
    return posts.dropna(subset="text")


def posts_for(model: Predictor, table: pd.DataFrame, headings: Headings = PLAIN) -> pd.DataFrame:
    """The `posts_of` a table, with any other columns that this model reads."""
    posts = posts_of(table, headings)
    return posts.join(model.columns_of(table)) if isinstance(model, ReadsColumns) else posts


def column_warnings(
    card: Card, table: pd.DataFrame, headings: Headings, has_context: bool | None = None
) -> Iterator[str]:
    """What may make a model misread a table of posts.

    Args:
        has_context: whether any post has one, if the table is only a piece of the whole.
    """
    columns = list(map(str, table.columns))
    found = headings.find(columns)
    free = [column for column in columns if column not in found.values()]
    for role, column in found.items():
        if column and headings.chosen.get(role) is None:
            if not named([column], [role, bare(headings.imported.get(role, role))]):
                yield f'The {role} is taken from the column "{column}".'
            elif role in free:
                yield f'The {role} is taken from "{column}", as in the dataset, not from "{role}".'
    if not (card.network and card.network.input_format.context):
        return
    if has_context is None:
        has_context = bool(posts_of(table, headings)["context"].notna().any())
    if has_context:
        return
    if found["context"]:
        remedy = f'The column "{found["context"]}" is empty.'
    elif likely := named_as("context", free):
        remedy = f"If {quoted(likely, last='or')} holds it, choose that column as the context."
    else:
        heading = headings.imported.get("context", "context")
        remedy = f'Add a column "{heading}", or choose the one that holds the context.'
    yield (
        "This model learnt from posts together with what they reply to, and these posts come "
        f"without it, so its predictions may be far off. {remedy}"
    )
