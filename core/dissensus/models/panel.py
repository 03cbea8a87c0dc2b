"""A model's voters: the annotators, clusters or groups whose labels it predicts."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.agreement.majority import NO_MAJORITY, majority_codes, winners
from dissensus.dataset import Dataset, tally
from dissensus.traits import natural_order
from dissensus.wording import count

UNSEEN = -1
EVERYONE = "everyone"


class Targets(NamedTuple):
    """The labels to learn, as positions in the dataset's items, the voters and the scale."""

    item: np.ndarray
    voter: np.ndarray
    label: np.ndarray


@dataclass(frozen=True)
class Panel:
    """Who votes.

    Attributes:
        noun: what a voter is: "annotator", "cluster", "group" or `EVERYONE`.
        voter_of: the voter that stands for each annotator seen in training.
        thin: voters with too few training labels to take part in the predicted majority.
        by_majority: whether a voter learns its members' majority, or each of their labels.
    """

    noun: str
    voters: list[str]
    voter_of: dict[str, str]
    thin: list[str]
    by_majority: bool = True

    @classmethod
    def of_everyone(cls, train: Dataset) -> "Panel":
        """A single voter, the majority."""
        return cls(EVERYONE, [EVERYONE], dict.fromkeys(train.annotators.index, EVERYONE), [])

    @classmethod
    def of_annotators(cls, train: Dataset, min_labels: int) -> "Panel":
        """A voter for each annotator."""
        return cls.of_groups("annotator", train.annotators.index.to_series(), train, min_labels)

    @classmethod
    def of_groups(
        cls, noun: str, groups: pd.Series, train: Dataset, min_labels: int, by_majority: bool = True
    ) -> "Panel":
        """A voter for each group. If every voter is thin, the better-trained half takes part."""
        voter_of = groups.dropna().astype("str").to_dict()
        panel = cls(
            noun, sorted(set(voter_of.values()), key=natural_order), voter_of, [], by_majority
        )
        labels = np.bincount(panel.targets(train).voter, minlength=len(panel.voters))
        enough = min_labels if labels.max() >= min_labels else np.median(labels)
        return replace(panel, thin=np.array(panel.voters)[labels < enough].tolist())

    @property
    def sizes(self) -> np.ndarray:
        """How many annotators each voter speaks for; 0 if it is thin."""
        sizes = pd.Series(list(self.voter_of.values())).value_counts().reindex(self.voters)
        return sizes.fillna(1).mask(sizes.index.isin(self.thin), 0).to_numpy(float)

    @property
    def warning(self) -> str:
        """Said when most voters are left out of the predicted majority; else empty."""
        voting = len(self.voters) - len(self.thin)
        if voting >= len(self.thin):
            return ""
        return (
            f"Only {voting:,} of {count(len(self.voters), self.noun)} have enough training labels "
            "to vote, so the predicted majority and its uncertainty rest on them alone."
        )

    def seats(self, annotators: pd.Series | pd.Index) -> np.ndarray:
        """The position of each annotator's voter, or `UNSEEN`."""
        return pd.Index(self.voters).get_indexer(annotators.map(self.voter_of))

    def targets(self, dataset: Dataset) -> Targets:
        """Each voter's own majority on each item, ties dropped; for an annotator, their label."""
        if self.noun == EVERYONE:
            label = majority_codes(dataset)
            item = np.flatnonzero(label != NO_MAJORITY)
            return Targets(item, np.zeros_like(item), label[item])
        item, annotator, label = dataset.codes
        voter = self.seats(dataset.annotators.index)[annotator]
        item, voter, label = (column[voter != UNSEEN] for column in (item, voter, label))
        if not self.by_majority:
            return Targets(item, voter, label)
        pairs, pair = np.unique(item * len(self.voters) + voter, return_inverse=True)
        label = winners(tally(pair, label, (len(pairs), len(dataset.scale))))
        item, voter = np.divmod(pairs[label != NO_MAJORITY], len(self.voters))
        return Targets(item, voter, label[label != NO_MAJORITY])
