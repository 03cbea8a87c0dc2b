"""The items on which two runs differ."""

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.items import describe_votes, texts_of
from dissensus.agreement.significance import LEVEL
from dissensus.errors import DissensusError
from dissensus.evaluation.held_out import HeldOut
from dissensus.evaluation.metrics import soft_distances
from dissensus.wording import count, quoted


def differing_items(first: HeldOut, second: HeldOut) -> pd.DataFrame:
    """The items whose predicted majority differs, those with the widest gap first.

    Columns: the texts, the `first` and `second` predictions, the actual `majority` and `votes`,
    and the `gap` between the two expected splits of the votes.
    """
    dataset, ours, theirs = first.dataset, first.prediction.pool, second.prediction.pool
    if not dataset.items.index.equals(second.dataset.items.index):
        raise DissensusError("These runs were tested on different items.")
    labels = np.array([*dataset.scale.labels, None])  # a tie is -1
    table = texts_of(dataset).assign(
        first=labels[ours.label],
        second=labels[theirs.label],
        majority=labels[first.majority],
        votes=describe_votes(dataset.votes()),
        gap=soft_distances(ours.shares, theirs.shares, dataset.scale),
    )
    return table[ours.label != theirs.label].sort_values("gap", ascending=False, kind="stable")


def difference_finding(items: pd.DataFrame, of: int, first: str, second: str) -> str:
    """How often they differ, and which then has the majority on its side (a sign test)."""
    if items.empty:
        return (
            "By the least-error rule, both predict the same majority on all "
            f"{count(of, 'held-out item')}."
        )
    ours, theirs = (int((items[side] == items["majority"]).sum()) for side in ("first", "second"))
    clear = ours + theirs and scipy.stats.binomtest(ours, ours + theirs).pvalue <= LEVEL
    return (
        f"By the least-error rule, they predict a different majority on {len(items):,} of "
        f"{count(of, 'held-out item')}. There {quoted([first])} matches the actual majority on "
        f"{ours:,} and {quoted([second])} on {theirs:,}, "
        f"which {'is more than' if clear else 'may be'} noise."
    )
