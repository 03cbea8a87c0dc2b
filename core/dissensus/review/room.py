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
from dissensus.review.poll import Standing, Votes, place, votes_of

# Everyone in a room is given the same posts, which is all that Lean corrects for. On ten posts it
# would drop most patterns as noise.
METHOD = "alpha"
MOST_CAMPS, MOST_CUTS = 4, 6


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

    def by_group(self, trait: str) -> pd.DataFrame:
        """Each group's `people`, their `votes`, how many were `outvoted`, and that `share`."""
        if trait not in self.dataset.traits:  # every answer to it was withheld
            return pd.DataFrame()
        groups = self.dataset.groups(trait)
        theirs = self.outvoted.groupby(self.outvoted["annotator"].map(groups), observed=True)
        table = theirs["outvoted"].agg(**COUNTS).assign(people=theirs["annotator"].nunique())
        return table[table["people"] >= MIN_GROUP]

    def against(self, labels: Votes) -> pd.Series:
        """On each post that has a majority here and one of these labels, whether they differ."""
        scale, majority = self.dataset.scale, majority_labels(self.dataset)
        codes = pd.Index(scale.labels).get_indexer
        own, other = codes(majority), codes(pd.Series(labels, dtype="str").reindex(majority.index))
        both = (own != NO_MAJORITY) & (other != NO_MAJORITY)
        return pd.Series(differ(own, other, scale), majority.index)[both]

    def place(self, own: Votes) -> Standing:
        """One of the room's people among the rest."""
        others = self.votes.copy()
        for item in others.index.intersection(list(own)):
            others.loc[item, own[item]] -= 1
        return place(own, others, self.dataset.scale, self.dataset.ties)


def find_camps(dataset: Dataset) -> RoomCamps | None:
    """The two to four clusters that best predict unseen votes. None if no two have five people."""
    if len(dataset.annotators) < 2 * MIN_GROUP or len(dataset.items) < 2:
        return None
    dataset = dataset.replace(annotators=dataset.annotators[[]])  # no trait needs testing
    tree = grow_tree(dataset, METHOD)
    cuts = [cut_tree(dataset, tree, k) for k in range(2, min(MOST_CUTS, tree.most_clusters) + 1)]
    usable = {c.k: c for c in cuts if 2 <= (c.sizes >= MIN_GROUP).sum() <= MOST_CAMPS}
    if not usable:
        return None
    halves = validate_by_halves(dataset, tree, ks=list(usable))
    cut = usable.get(halves.recommended_k, usable[min(usable)])
    cards = describe_clusters(dataset, _without_small_clusters(cut))
    splits = {card.number: votes_of(dataset, card.members) for card in cards}
    shown = np.all([votes.sum(axis=1) >= MIN_GROUP for votes in splits.values()], axis=0)
    splits = {number: votes[shown] for number, votes in splits.items()}
    return RoomCamps(cards, judge_with(dataset, cut, halves, None).kind, splits)


def _without_small_clusters(clustering: Clustering) -> Clustering:
    """Their members each join the nearest of the others, which are then numbered by size."""
    clusters, large = clustering.clusters, clustering.sizes[clustering.sizes >= MIN_GROUP].index
    nearest = clustering.tree.distances.groupby(clusters).mean().loc[large].idxmin()
    joined = clusters.where(clusters.isin(large), nearest)
    numbers = {old: new for new, old in enumerate(joined.value_counts().index, start=1)}
    return replace(clustering, k=len(numbers), clusters=joined.map(numbers))
