"""The items behind a number: their texts and how the votes fell."""

import numpy as np
import pandas as pd

from dissensus.agreement.kappa import Rules, majority_faced
from dissensus.agreement.majority import NO_MAJORITY
from dissensus.agreement.matrix import LabelMatrix
from dissensus.dataset import Dataset
from dissensus.errors import unknown


def texts_of(dataset: Dataset) -> pd.DataFrame:
    """The items' `text` and `context`, as far as they have them."""
    return dataset.items.filter(["text", "context"])


def item_disagreement(dataset: Dataset) -> pd.Series:
    """The share of annotator pairs that disagree on each item (Davani 2022, eq. 3.1).

    On an ordinal scale, how many points apart they are on average. NaN for an item with a single
    label, which has no pairs.
    """
    votes, scale = dataset.votes(), dataset.scale
    gaps = np.abs(np.subtract.outer(scale.values, scale.values))
    gaps = gaps if scale.kind == "ordinal" else gaps > 0
    size = votes.sum(axis=1)
    apart = (votes @ gaps * votes.to_numpy()).sum(axis=1)
    return (apart / (size * (size - 1))).rename("disagreement")


def describe_votes(votes: pd.DataFrame) -> pd.Series:
    """Each row of votes in words, such as `3 chose "ok", 1 chose "hate"`."""
    labels = [f'"{label}"' for label in votes.columns]
    words = [
        ", ".join(
            f"{times} chose {label}" for label, times in zip(labels, row, strict=True) if times
        )
        for row in votes.to_numpy().tolist()
    ]
    return pd.Series(words, index=votes.index, dtype="str")


def overruled_labels(dataset: Dataset, annotator: str, rules: Rules) -> pd.DataFrame:
    """The items on which the majority overrules an annotator, the loneliest label first."""
    if annotator not in dataset.annotators.index:
        raise unknown("annotator", annotator, dataset.annotators.index)
    item, who, label = dataset.codes
    majority = majority_faced(LabelMatrix.of(dataset), rules)
    theirs = who == dataset.annotators.index.get_loc(annotator)
    rows = np.flatnonzero(theirs & (majority != NO_MAJORITY) & (majority != label))
    votes = dataset.votes().iloc[item[rows]]
    support = votes.to_numpy()[np.arange(len(rows)), label[rows]] / votes.sum(axis=1).to_numpy()
    names = np.array(dataset.scale.labels)
    table = (
        texts_of(dataset)
        .iloc[item[rows]]
        .assign(
            their_label=names[label[rows]],
            majority=names[majority[rows]],
            votes=describe_votes(votes),
        )
    )
    return table.iloc[np.argsort(support, kind="stable")]
