"""The items behind a number: how their votes fell, and where annotators would decide otherwise."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dissensus.agreement.kappa import Rules, majority_faced
from dissensus.agreement.majority import NO_MAJORITY, alike, averages, differ, winners
from dissensus.agreement.matrix import LabelMatrix
from dissensus.data import Dataset, Scale, unknown

SHUFFLES = 30
MOST_GROUPS = 8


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


def describe_votes(votes: pd.DataFrame, scale: Scale) -> pd.Series:
    """Each row of votes in words, such as `3 chose "ok", 1 chose "hate"`.

    On a long scale, such as `5 chose from "38" to "50", with a median of 42`.
    """
    labels = [f'"{label}"' for label in votes.columns]
    words = [
        ", ".join(
            f"{times} chose {label}" for label, times in zip(labels, row, strict=True) if times
        )
        for row in votes.to_numpy().tolist()
    ]
    if scale.is_long:
        counts, medians = votes.to_numpy(), averages(votes, scale)["median"].to_numpy()
        numeric = scale.is_numeric
        for row in np.flatnonzero(np.count_nonzero(counts, axis=1) > 1):
            low, *_, high = np.flatnonzero(counts[row])
            words[row] = f"{counts[row].sum():,} chose from {labels[low]} to {labels[high]}"
            if numeric:
                words[row] += f", with a median of {medians[row]:g}"
    return pd.Series(words, index=votes.index, dtype="str")


def disputed_items(dataset: Dataset) -> pd.Index:
    """The items with two labels or more, from the highest disagreement down."""
    return item_disagreement(dataset).dropna().sort_values(ascending=False, kind="stable").index


def overruled_items(dataset: Dataset, annotator: str, rules: Rules) -> pd.Index:
    """The items on which the majority overrules an annotator; first, where fewest agreed."""
    if annotator not in dataset.annotators.index:
        raise unknown("annotator", annotator, dataset.annotators.index)
    item, who, label = dataset.codes
    majority = majority_faced(LabelMatrix.of(dataset), rules)
    theirs = who == dataset.annotators.index.get_loc(annotator)
    rows = np.flatnonzero(theirs & differ(label, majority, dataset.scale))
    votes = dataset.votes().iloc[item[rows]]
    support = (votes * alike(dataset.scale)[label[rows]]).sum(axis=1) / votes.sum(axis=1)
    return support.sort_values(kind="stable").index


@dataclass(frozen=True)
class Divide:
    """The items on which two sets of annotators have different majorities.

    A side's majority needs at least two of its votes, and follows the dataset's tie rule.

    Attributes:
        items: those items with their texts and both sides' votes, the clearest gap first.
        compared: on how many items both sides have a majority.
        by_chance: how many would differ if each item's labels were shuffled.
            NaN without `chance`, which is unfair to sides that were found in these labels.
    """

    items: pd.DataFrame
    compared: int
    by_chance: float

    @property
    def well_beyond_chance(self) -> bool:
        """Whether there are clearly more such items than chance gives. A guide, not a test."""
        return len(self.items) > self.by_chance + 2 * self.by_chance**0.5 + 1


def overruled_group(dataset: Dataset, members: Collection[str], *, chance: bool = True) -> Divide:
    """The items on which a group's own majority is not the released label."""
    return _divide(dataset, members, dataset.annotators.index, chance, "everyone's votes")


def dividing_items(
    dataset: Dataset,
    first: Collection[str],
    second: Collection[str] | None = None,
    *,
    chance: bool = True,
) -> Divide:
    """The items that divide two sets of annotators; by default, the first from all the rest."""
    second = dataset.annotators.index.difference(list(first)) if second is None else second
    return _divide(dataset, first, second, chance, "the others' votes")


def _divide(
    dataset: Dataset, first: Collection[str], second: Collection[str], chance: bool, heading: str
) -> Divide:
    labels, rng = LabelMatrix.of(dataset), np.random.default_rng(0)
    sides = [dataset.annotators.index.isin(side)[labels.annotator] for side in (first, second)]

    def compare(labels: LabelMatrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        votes = np.stack([labels.only(side).votes() for side in sides])
        own, other = winners(votes, dataset.scale, dataset.ties)
        compared = (
            (votes.sum(axis=2) >= 2).all(axis=0) & (own != NO_MAJORITY) & (other != NO_MAJORITY)
        )
        return votes, compared, compared & differ(own, other, dataset.scale)

    votes, compared, divided = compare(labels)
    by_chance = np.nan
    if chance:
        by_chance = float(
            np.mean([compare(labels.shuffled(rng))[2].sum() for _ in range(SHUFFLES)])
        )
    rows = np.flatnonzero(divided)
    rows = rows[
        np.argsort(-_standardised_gap(votes[:, rows], dataset.scale.distances()), kind="stable")
    ]
    in_words = [
        describe_votes(
            pd.DataFrame(side[rows], dataset.items.index[rows], list(dataset.scale.labels)),
            dataset.scale,
        )
        for side in votes
    ]
    items = texts_of(dataset).iloc[rows].assign(their_votes=in_words[0], **{heading: in_words[1]})
    return Divide(items, int(compared.sum()), by_chance)


def _standardised_gap(votes: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """The squared gap between two sides' shares, over its variance from so few votes."""
    sizes = votes.sum(axis=2)
    gap = votes[0] / sizes[0, :, None] - votes[1] / sizes[1, :, None]
    return -((gap @ distances) * gap).sum(axis=1) / (1 / sizes).sum(axis=0)


def most_overruled(dataset: Dataset, groups: pd.Series) -> tuple[str, Divide]:
    """Of the largest groups, the one that is overruled on most items beyond chance."""
    largest = groups.value_counts()[lambda sizes: sizes > 0].index[:MOST_GROUPS]
    divides = {name: overruled_group(dataset, groups.index[groups == name]) for name in largest}
    return max(divides.items(), key=lambda pair: len(pair[1].items) - pair[1].by_chance)
