"""What a room's votes show: its splits, its camps, and its groups. No part is under five people."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from dissensus.agreement.items import item_disagreement
from dissensus.agreement.majority import NO_MAJORITY, differ, majority_labels
from dissensus.agreement.outvoted import COUNTS, outvoted_labels
from dissensus.agreement.significance import MIN_GROUP
from dissensus.clustering.cards import ClusterCard, describe_clusters
from dissensus.clustering.clusters import Clustering, cut_tree
from dissensus.clustering.hierarchy import grow_tree
from dissensus.clustering.validation import validate_by_halves
from dissensus.clustering.verdict import Kind, judge_with
from dissensus.data import Dataset
from dissensus.review.poll import Standing, Votes, camp_distances, place, votes_of

# Everyone in a room is given the same posts, which is all that Lean corrects for. On ten posts it
# would drop most patterns as noise.
METHOD = "alpha"
MOST_CAMPS, MOST_CUTS = 4, 6
FEWEST_POSTS = 3


@dataclass(frozen=True)
class RoomCamps:
    """A room's people in two camps or more, of at least five each.

    Attributes:
        kind: what the checks on clusters make of them; "none" if they could be chance.
        splits: for each camp's number, its votes on the posts that five of every camp voted on.
    """

    cards: list[ClusterCard]
    kind: Kind
    splits: dict[int, pd.DataFrame]

    def typical_posts(self) -> dict[int, str]:
        """For each camp's number, a post of its own that sets it apart and whose split is shown."""
        chosen: dict[int, str] = {}
        for card in self.cards:
            shown = card.posts.index[card.posts.index.isin(self.splits[card.number].index)]
            if free := [post for post in shown if post not in chosen.values()]:
                chosen[card.number] = free[0]
        return chosen

    def of(self, person: str) -> ClusterCard | None:
        """The camp that someone is in."""
        return next((card for card in self.cards if person in card.members), None)


@dataclass(frozen=True)
class RoomResults:
    """The findings in a room's `dataset`, each of whose posts has at least five votes."""

    dataset: Dataset
    camps: RoomCamps | None

    @classmethod
    def of(cls, dataset: Dataset) -> "RoomResults":
        """Look for camps, which takes a few seconds."""
        return cls(dataset, find_camps(dataset))

    @cached_property
    def votes(self) -> pd.DataFrame:
        """The split of each post's votes, the most divided first."""
        order = item_disagreement(self.dataset).sort_values(ascending=False, kind="stable")
        return self.dataset.votes().loc[order.index]

    @cached_property
    def outvoted(self) -> pd.DataFrame:
        """As `outvoted_labels` gives them."""
        return outvoted_labels(self.dataset)

    @cached_property
    def majority(self) -> pd.Series:
        """The label of each post that wasn't tied."""
        return majority_labels(self.dataset).dropna()

    def by_group(self, trait: str) -> pd.DataFrame:
        """Each group's `people`, their `votes`, how many were `outvoted`, and that `share`."""
        # Every answer may have been blanked. And on a post or two, a share is the group's vote.
        if trait not in self.dataset.traits or self.outvoted["item"].nunique() < FEWEST_POSTS:
            return pd.DataFrame()
        groups = self.dataset.groups(trait)
        theirs = self.outvoted.groupby(self.outvoted["annotator"].map(groups), observed=True)
        table = theirs["outvoted"].agg(**COUNTS).assign(people=theirs["annotator"].nunique())
        return table[table["people"] >= MIN_GROUP]

    def against(self, labels: Votes) -> pd.Series:
        """On each post that has a majority here and one of these labels, whether they differ."""
        scale, majority = self.dataset.scale, self.majority
        codes = pd.Index(scale.labels).get_indexer
        own, other = codes(majority), codes(pd.Series(labels, dtype="str").reindex(majority.index))
        both = other != NO_MAJORITY
        return pd.Series(differ(own, other, scale), majority.index)[both]

    def place(self, own: Votes) -> Standing:
        """One of the room's people among the rest."""
        votes = self.votes
        theirs = np.array([[own.get(item) == label for label in votes] for item in votes.index])
        return place(own, votes - theirs, self.dataset.scale, self.dataset.ties)


def find_camps(dataset: Dataset) -> RoomCamps | None:
    """The two to four clusters that best predict unseen votes. None if no two have five people.

    They are found among those who voted on most of the posts.
    """
    rows = dataset.annotations
    voted = rows.groupby("annotator")["item"].transform("size")
    thorough = dataset.only_annotations(voted > len(dataset.items) / 2)
    if len(thorough.annotators) < 2 * MIN_GROUP or len(dataset.items) < 2:
        return None
    thorough = thorough.replace(annotators=thorough.annotators[[]])  # no trait needs testing
    tree = grow_tree(thorough, METHOD)
    cuts = [cut_tree(thorough, tree, k) for k in range(2, min(MOST_CUTS, tree.most_clusters) + 1)]
    usable = {cut.k: cut for cut in cuts if 2 <= (cut.sizes >= MIN_GROUP).sum() <= MOST_CAMPS}
    if not usable:
        return None
    halves = validate_by_halves(thorough, tree, ks=list(usable))
    cut = usable.get(halves.recommended_k, usable[min(usable)])
    cards = describe_clusters(dataset, _with_everyone(dataset, cut))
    splits = {card.number: votes_of(dataset, card.members) for card in cards}
    shown = np.all([votes.sum(axis=1) >= MIN_GROUP for votes in splits.values()], axis=0)
    splits = {number: votes[shown] for number, votes in splits.items()}
    return RoomCamps(cards, judge_with(thorough, cut, halves, None).kind, splits)


def _with_everyone(dataset: Dataset, cut: Clustering) -> Clustering:
    """Whoever is in no cluster of five joins the nearest. They are then numbered by size."""
    large = cut.sizes.index[cut.sizes >= MIN_GROUP]
    camps = [votes_of(dataset, cut.members(number)) for number in large]
    clusters = cut.clusters.reindex(dataset.annotators.index)
    for person, rows in dataset.annotations.groupby("annotator"):
        if clusters[person] not in large:
            own = dict(zip(rows["item"], rows["label"], strict=True))
            clusters[person] = large[camp_distances(own, camps, dataset.scale).argmin()]
    numbers = {old: new for new, old in enumerate(clusters.value_counts().index, start=1)}
    return replace(cut, k=len(numbers), clusters=clusters.map(numbers))
