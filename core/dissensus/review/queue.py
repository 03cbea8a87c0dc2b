"""Held-out posts in the order that they deserve a second look."""

import numpy as np
import pandas as pd

from dissensus.agreement.items import describe_votes, item_disagreement, texts_of
from dissensus.dataset import Dataset
from dissensus.evaluation.held_out import HeldOut
from dissensus.scale import Scale
from dissensus.sql import connect
from dissensus.traits import with_missing
from dissensus.wording import count

HEAD = 0.2


def review_queue(held_out: HeldOut) -> pd.DataFrame:
    """The held-out posts, most uncertain first.

    Columns: `text`, `context` if there is one, `uncertainty`, the `prediction`, the predicted and
    actual votes in words, and the actual `disagreement`.
    """
    dataset, pool = held_out.dataset, held_out.prediction.pool
    actual = dataset.votes()
    queue = texts_of(dataset).assign(
        uncertainty=held_out.uncertainty,
        prediction=np.array(dataset.scale.labels)[pool.label],
        predicted_votes=describe_votes(pd.DataFrame(pool.votes, actual.index, actual.columns)),
        actual_votes=describe_votes(actual),
        disagreement=item_disagreement(dataset),
    )
    return queue.sort_values("uncertainty", ascending=False, kind="stable")


def search(queue: pd.DataFrame, words: str) -> pd.DataFrame:
    """The posts whose text or context holds all of these words, whatever their case."""
    posts = queue.reindex(columns=["text", "context"]).astype("str").reset_index(drop=True)
    query = """
        SELECT place FROM posts WHERE list_bool_and(list_transform(
            $words, lambda word: contains(lower(concat_ws(' ', text, context)), lower(word))
        )) ORDER BY place
    """
    if not words.split():
        return queue
    with connect() as database:
        database.register("posts", posts.reset_index(names="place"))
        found = database.execute(query, {"words": words.split()}).fetchnumpy()["place"]
    return queue.iloc[found]


def vote_shares(held_out: HeldOut, item: str) -> pd.DataFrame:
    """One post's expected and actual split of the votes: two rows, a column a label."""
    place = held_out.dataset.items.index.get_loc(item)
    votes = held_out.dataset.votes().iloc[place]
    rows = [held_out.prediction.pool.shares[place], votes.to_numpy() / max(votes.sum(), 1)]
    return pd.DataFrame(rows, index=["Expected", "Actual"], columns=votes.index)


def votes_by_group(dataset: Dataset, item: str, trait: str) -> pd.Series:
    """One post's actual votes in words, for each group that saw it."""
    rows = dataset.annotations[dataset.annotations["item"] == item]
    groups = with_missing(dataset.groups(trait))[rows["annotator"]]
    votes = pd.crosstab(groups.array, rows["label"].array)
    return describe_votes(votes.reindex(columns=list(dataset.scale.labels), fill_value=0))


def queue_finding(queue: pd.DataFrame, scale: Scale) -> str:
    """Whether annotators really did disagree more at the head of the queue."""
    size = max(round(HEAD * len(queue)), 1)
    head, rest = (queue["disagreement"].iloc[part].mean() for part in np.s_[:size, size:])
    if np.isnan([head, rest]).any():
        return "Too few held-out posts have two labels to check this ranking against."
    opening = f"On the {count(size, 'post')} that the model is least sure of, two annotators"
    others = f"on the other {len(queue) - size:,}"
    if scale.kind == "ordinal":
        return f"{opening} average {head:.1f} points apart, against {rest:.1f} {others}."
    return f"{opening} disagree {head:.0%} of the time, against {rest:.0%} {others}."
