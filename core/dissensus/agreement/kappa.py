"""How well the majority label represents each annotator (Davani 2022, chapter 2)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dissensus.agreement.majority import NO_MAJORITY, Ties, check_ties, winners
from dissensus.dataset import Dataset, tally


@dataclass(frozen=True)
class Rules:
    """How an annotator is compared with the majority.

    Attributes:
        ties: leave tied items out, or give them the positive label.
        own_vote: whether the annotator's own label counts towards the majority.
        min_items: kappa is undefined on fewer items than this.
    """

    ties: Ties = "drop"
    own_vote: bool = True
    min_items: int = 10


def annotator_kappas(dataset: Dataset, rules: Rules) -> pd.DataFrame:
    """Cohen's kappa between each annotator and the majority, quadratically weighted if ordinal.

    Columns: `kappa`, `raw_agreement`, `items` compared, and why kappa is `undefined`.
    """
    _, annotator, label = dataset.codes
    majority = majority_faced(dataset, label, rules)
    kappa, items = kappas(dataset, label, majority)
    matches = np.bincount(annotator, label == majority, len(items))
    reason = pd.Series(index=dataset.annotators.index, dtype="str")
    reason[np.isnan(kappa)] = "no variation in the labels"
    reason[items < rules.min_items] = f"fewer than {rules.min_items} items with a majority"
    return pd.DataFrame(
        {
            "kappa": np.where(reason.isna(), kappa, np.nan),
            "raw_agreement": matches / np.where(items > 0, items, np.nan),
            "items": items,
            "undefined": reason,
        }
    )


def majority_faced(dataset: Dataset, label: np.ndarray, rules: Rules) -> np.ndarray:
    """For each annotation, the majority that it is compared with, if the labels were these."""
    check_ties(rules.ties, dataset.scale)
    item = dataset.codes.item
    votes = tally(item, label, (len(dataset.items), len(dataset.scale)))
    if rules.own_vote:
        majority = winners(votes, rules.ties)[item]
    else:
        majority = np.empty_like(label)
        for own, ballot in enumerate(np.eye(len(dataset.scale), dtype=int)):
            chose = label == own
            majority[chose] = winners(votes[item[chose]] - ballot, rules.ties)
    return np.where(votes.sum(axis=1)[item] > 1, majority, NO_MAJORITY)


def kappas(dataset: Dataset, label: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each annotator's kappa between two labellings of the annotations, and on how many."""
    compared = other != NO_MAJORITY
    annotator, label, other = dataset.codes.annotator[compared], label[compared], other[compared]
    shape = len(dataset.annotators), len(dataset.scale)
    distances = dataset.scale.distances()
    items = np.bincount(annotator, minlength=shape[0])
    observed = np.bincount(annotator, distances[label, other], shape[0])
    expected = ((tally(annotator, label, shape) @ distances) * tally(annotator, other, shape)).sum(
        1
    )
    return 1 - items * observed / np.where(expected > 0, expected, np.nan), items
