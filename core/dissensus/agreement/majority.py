"""The majority label of an item: its most frequent one."""

from typing import Literal

import numpy as np
import pandas as pd

from dissensus.dataset import Dataset
from dissensus.errors import DissensusError, unknown
from dissensus.scale import Scale

Ties = Literal["drop", "positive"]
NO_MAJORITY = -1


def winners(votes: np.ndarray, ties: Ties = "drop") -> np.ndarray:
    """The winning label of each row of votes (… × labels), or `NO_MAJORITY`.

    A tie has no winner, unless `ties` is "positive": the "half or more" rule of Davani 2022.
    """
    most = votes.max(axis=-1, keepdims=True)
    tied = (votes == most).sum(axis=-1) > 1
    winner = np.where(tied, 1 if ties == "positive" else NO_MAJORITY, votes.argmax(axis=-1))
    return np.where(most[..., 0] > 0, winner, NO_MAJORITY)


def check_ties(ties: str, scale: Scale) -> None:
    """Refuse a tie rule that makes no sense on this scale."""
    if ties not in ("drop", "positive"):
        raise unknown("tie rule", ties, ["drop", "positive"])
    if ties == "positive" and scale.kind != "binary":
        raise DissensusError(
            f"Ties can only count as positive on a binary scale, and this one is {scale.kind}. "
            "Leave ties out, or binarise the labels when importing."
        )


def majority_labels(dataset: Dataset, ties: Ties = "drop") -> pd.Series:
    """Each item's majority label, NaN where it is tied.

    An item that has only an aggregated label gets that one.
    """
    check_ties(ties, dataset.scale)
    votes = dataset.votes()
    codes = winners(votes.to_numpy(), ties)
    labels = pd.Categorical.from_codes(codes, list(dataset.scale.labels))
    majority = pd.Series(labels, index=votes.index, name="majority").astype("str")
    if "label" in dataset.items:
        return majority.mask(votes.sum(axis=1) == 0, dataset.items["label"])
    return majority


def majority_codes(dataset: Dataset) -> np.ndarray:
    """The same as positions in the scale; `NO_MAJORITY` where tied."""
    return pd.Index(dataset.scale.labels).get_indexer(majority_labels(dataset))


def majority_changes(before: Dataset, after: Dataset, ties: Ties = "drop") -> pd.DataFrame:
    """The items whose majority differs without some labels: `before`, `after` and `change`."""
    was = majority_labels(before, ties)
    gone = was.index.isin(before.annotations["item"]) & ~was.index.isin(after.annotations["item"])
    now = majority_labels(after, ties).reindex(was.index).mask(gone)
    change = np.select(
        [gone, was.isna() & now.notna(), was.notna() & now.isna(), was.notna() & (was != now)],
        ["no labels left", "tie broken", "now tied", "flipped"],
        "",
    )
    return pd.DataFrame({"before": was, "after": now, "change": change})[change != ""]
