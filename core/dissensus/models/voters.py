"""A model's voters: the annotators, clusters or groups whose labels it predicts."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.agreement.majority import NO_MAJORITY, majority_codes, winners
from dissensus.data import Dataset
from dissensus.data.dataset import tally
from dissensus.data.traits import natural_order

UNSEEN = -1
EVERYONE = "everyone"


class Targets(NamedTuple):
    """The labels to learn, as positions in the dataset's items, the voters and the scale."""

    item: np.ndarray
    voter: np.ndarray
    label: np.ndarray


@dataclass(frozen=True)
class Examples:
    """Posts, and the voters' labels on them, sorted by post."""

    posts: pd.DataFrame
    targets: Targets

    def of_voter(self, voter: int | None) -> "Examples":
        """Only the labels of one voter; None keeps everyone's."""
        if voter is None:
            return self
        own = self.targets.voter == voter
        return Examples(self.posts, Targets(*(column[own] for column in self.targets)))

    def followed_by(self, other: "Examples") -> "Examples":
        """These posts, and then others."""
        moved = other.targets._replace(item=other.targets.item + len(self.posts))
        targets = Targets(*map(np.concatenate, zip(self.targets, moved, strict=True)))
        return Examples(pd.concat([self.posts, other.posts]), targets)

    @cached_property
    def copies(self) -> np.ndarray:
        """For each post, a number that it shares with those that differ only in case or spacing."""
        read = self.posts.filter(["text", "context"]).fillna("")
        read = read.map(lambda text: " ".join(text.casefold().split()))
        return read.groupby(list(read), sort=False).ngroup().to_numpy()

    @property
    def distinct_posts(self) -> int:
        """How many labelled posts there are, counting copies once."""
        return len(np.unique(self.copies[self.targets.item]))


@dataclass(frozen=True)
class Voters:
    """Whom a model predicts, and how their predictions make a majority.

    Attributes:
        noun: what a voter is: "annotator", "cluster", "group" or `EVERYONE`.
        names: in the order of the model's probabilities.
        voter_of: the voter that stands for each annotator seen in training.
        left_out: voters with too few training labels to take part in the predicted majority.
        learn_majority: whether a voter learns its members' majority, or each of their labels.
        by_vote: whether each voter casts one vote, as in the papers, or probabilities are added up.
        workloads: how many items' worth of the training labels each gave, where that counts.
    """

    noun: str
    names: list[str]
    voter_of: dict[str, str]
    left_out: list[str] = field(default_factory=list)
    learn_majority: bool = True
    by_vote: bool = False
    workloads: list[float] = field(default_factory=list)

    @classmethod
    def of_everyone(cls, train: Dataset) -> "Voters":
        """A single voter, the majority."""
        known = [] if train.anonymous else train.annotators.index
        return cls(EVERYONE, [EVERYONE], dict.fromkeys(known, EVERYONE))

    @classmethod
    def of_votes(cls) -> "Voters":
        """A single voter that learns from every vote, and so learns how the votes split."""
        return cls(EVERYONE, [EVERYONE], {}, learn_majority=False)

    @classmethod
    def of_annotators(cls, train: Dataset, min_labels: int = 0) -> "Voters":
        """A voter for each annotator."""
        return cls.of_groups("annotator", train.annotators.index.to_series(), train, min_labels)

    @classmethod
    def of_groups(
        cls,
        noun: str,
        groups: pd.Series,
        train: Dataset,
        min_labels: int,
        learn_majority: bool = True,
    ) -> "Voters":
        """A voter for each group. If none has enough labels, the better-trained half takes part."""
        voter_of = groups.dropna().astype("str").to_dict()
        names = sorted(set(voter_of.values()), key=natural_order)
        voters = cls(noun, names, voter_of, learn_majority=learn_majority)
        labels = np.bincount(voters.targets(train).voter, minlength=len(names))
        enough = min_labels if labels.max() >= min_labels else np.median(labels)
        item, annotator, _ = train.codes
        voter = voters.index(train.annotators.index)[annotator]
        part_of_item = (1 / np.bincount(item).clip(min=1)[item])[voter != UNSEEN]
        workloads = np.bincount(voter[voter != UNSEEN], part_of_item, len(names)).round(4)
        left_out = np.array(names)[labels < enough].tolist()
        return replace(voters, left_out=left_out, workloads=workloads.tolist())

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many annotators each voter speaks for; 0 if it is left out."""
        sizes = pd.Series(list(self.voter_of.values())).value_counts().reindex(self.names)
        return sizes.fillna(1).mask(sizes.index.isin(self.left_out), 0).to_numpy(float)

    @cached_property
    def weights(self) -> np.ndarray:
        """How much each voter counts in the pool's expected shares.

        That is by workload, so that the shares are those of the labels that a post would really
        get. A strict annotator who labelled ten posts would otherwise move every post.
        """
        return np.array(self.workloads) * (self.sizes > 0) if self.workloads else self.sizes

    def index(self, annotators: pd.Series | pd.Index) -> np.ndarray:
        """The position of each annotator's voter, or `UNSEEN`."""
        return np.array([self._positions.get(name, UNSEEN) for name in annotators.tolist()], int)

    @cached_property
    def _positions(self) -> dict[str, int]:
        voters = {name: position for position, name in enumerate(self.names)}
        return {name: voters.get(voter, UNSEEN) for name, voter in self.voter_of.items()}

    def targets(self, dataset: Dataset) -> Targets:
        """Each voter's own majority on each item under the tie rule, or each of its labels."""
        item, annotator, label = dataset.codes
        if self.noun == EVERYONE and not self.learn_majority:
            return Targets(item, np.zeros_like(item), label)
        if self.noun == EVERYONE:
            label = majority_codes(dataset)
            item = np.flatnonzero(label != NO_MAJORITY)
            return Targets(item, np.zeros_like(item), label[item])
        voter = self.index(dataset.annotators.index)[annotator]
        item, voter, label = (column[voter != UNSEEN] for column in (item, voter, label))
        if not self.learn_majority:
            return Targets(item, voter, label)
        pairs, pair = np.unique(item * len(self) + voter, return_inverse=True)
        votes = tally(pair, label, (len(pairs), len(dataset.scale)))
        label = winners(votes, dataset.scale, dataset.ties)
        item, voter = np.divmod(pairs[label != NO_MAJORITY], len(self))
        return Targets(item, voter, label[label != NO_MAJORITY])
