"""Who was asked about what: each group's part in the labels, whatever they said."""

import math

import numpy as np
import pandas as pd

from dissensus.agreement.matrix import LabelMatrix
from dissensus.dataset import Dataset, tally
from dissensus.traits import with_missing

FOLLOWS_TRAIT = 1.2
BEYOND_TESTING = 2.0


def coverage(dataset: Dataset, groups: pd.Series) -> pd.DataFrame:
    """For each group: `annotators`, `labels`, and as shares:

    `share_of_labels`; the `items_reached`; the `items_with_two_votes`, which a majority of its
    own needs; and how much of its labels come from its `busiest` member and its `busiest_three`.
    """
    rows = dataset.annotations.assign(group=with_missing(groups).array[dataset.codes.annotator])
    per_item = rows.groupby(["group", "item"], observed=True).size()
    per_member = (
        rows.groupby(["group", "annotator"], observed=True).size().groupby("group", observed=True)
    )
    labels, items = per_member.sum(), rows["item"].nunique()
    return pd.DataFrame(
        {
            "annotators": per_member.size(),
            "labels": labels,
            "share_of_labels": labels / len(rows),
            "items_reached": per_item.groupby("group", observed=True).size() / items,
            "items_with_two_votes": (per_item > 1).groupby("group", observed=True).sum() / items,
            "busiest": per_member.max() / labels,
            "busiest_three": per_member.apply(lambda sizes: sizes.nlargest(3).sum()) / labels,
        }
    )


def assignment_ratio(labels: LabelMatrix, groups: pd.Series) -> float:
    """How many items two members of a group share, over how many two people of different groups do.

    1 means that items were handed out without regard to the trait.
    """
    codes, names = pd.factorize(groups)
    known = codes[labels.annotator] >= 0
    present = tally(labels.item[known], codes[labels.annotator[known]], (labels.items, len(names)))
    sizes = np.bincount(codes[codes >= 0], minlength=len(names))[None]

    def pairs(counts: np.ndarray) -> tuple[float, float]:
        within = (counts * (counts - 1.0)).sum()
        return within, (counts.sum(axis=1) * (counts.sum(axis=1) - 1.0)).sum() - within

    (shared_within, shared_across), (within, across) = pairs(present), pairs(sizes)
    if not (within and across and shared_within + shared_across):
        return math.nan
    return (shared_within / within) / (shared_across / across) if shared_across else math.inf
