"""A poll: about ten posts for people to vote on, and where their votes place each of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.agreement.item_lists import NOT_PROSE, SHORTEST
from dissensus.agreement.items import item_disagreement, texts_of
from dissensus.agreement.majority import NO_MAJORITY, alike, differ, winners
from dissensus.agreement.significance import MIN_GROUP
from dissensus.clustering.cards import (
    ClusterCard,
    camps_among,
    careless_clusters,
    describe_clusters,
)
from dissensus.clustering.clusters import Clustering
from dissensus.clustering.verdict import Verdict
from dissensus.data import Dataset, DissensusError, Scale, Ties
from dissensus.data.errors import require_known
from dissensus.evaluation.held_out import HeldOut
from dissensus.evaluation.splits import post_keys, split_items

POSTS, MOST_POSTS = 10, 20
LONGEST_POST = 400  # characters, with its context: what a phone shows without scrolling
CHOICE = 3  # a preference among posts is dropped if it leaves fewer than so many for each place

Votes = Mapping[str, str]  # one person's label for each item that they voted on


class ModelVotes(NamedTuple):
    """A model's or a judge's label for each post that it didn't learn from."""

    name: str
    labels: Votes

    @classmethod
    def of(cls, name: str, held_out: HeldOut) -> "ModelVotes":
        """Its predicted majorities."""
        labels = np.array(held_out.dataset.scale.labels)[held_out.prediction.pool.label]
        return cls(name, dict(zip(held_out.dataset.items.index, labels.tolist(), strict=True)))


@dataclass(frozen=True)
class Standing:
    """One person among the others who voted on the same posts.

    Attributes:
        posts: a row for each of those, with their `label`; how many `others` voted, and how many of
            those voted `alike`; and whether the vote was `tied`, or else they were `outvoted`.
            Their own vote counts towards the majority.
        others_outvoted: the share of the others' votes on them that were outvoted.
    """

    posts: pd.DataFrame
    others_outvoted: float

    @property
    def most_alone(self) -> str | None:
        """The post on which the smallest share of the others voted alike, unless all always did."""
        support = self.posts["alike"] / self.posts["others"]
        return str(support.idxmin()) if (support < 1).any() else None


class NearestCamp(NamedTuple):
    """The `camp` that votes most like someone: `alike` of its `votes` on their posts match."""

    camp: ClusterCard
    alike: int
    votes: int


@dataclass(frozen=True)
class Poll:
    """Some of a dataset's posts, in the order to show them. Make one with `of`.

    Attributes:
        dataset: those posts, with their annotators' labels.
        camps: the camps of the whole dataset, if it has any.
    """

    dataset: Dataset
    posts: Sequence[str]
    camps: Sequence[ClusterCard] = ()
    model: ModelVotes | None = None

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        posts: Sequence[str],
        camps: Sequence[ClusterCard] = (),
        model: ModelVotes | None = None,
    ) -> "Poll":
        """A poll on these items of a dataset, such as those from `choose_posts`."""
        posts = list(dict.fromkeys(posts))
        if not 1 <= len(posts) <= MOST_POSTS:
            raise DissensusError(f"A poll takes 1 to {MOST_POSTS} posts, not {len(posts)}.")
        require_known("post", posts, readable_posts(dataset).index)
        if model:
            model = model._replace(labels={p: model.labels[p] for p in posts if p in model.labels})
        return cls(dataset.only_items(posts), posts, camps, model)

    def place(self, own: Votes) -> Standing:
        """A newcomer among the dataset's annotators."""
        return place(own, self._votes, self.dataset.scale, self.dataset.ties)

    def nearest_camp(self, own: Votes) -> NearestCamp | None:
        """The camp whose labels are least far from a newcomer's. None if no one camp's are."""
        if not own or not self.camps:
            return None
        scale = self.dataset.scale
        distances = camp_distances(own, self._camp_votes, scale)
        nearest = int(distances.argmin())
        votes = self._camp_votes[nearest].loc[list(own)].to_numpy()
        if (distances == distances[nearest]).sum() > 1 or not votes.any():
            return None
        matching = (votes * alike(scale)[_codes(own, scale)]).sum()
        return NearestCamp(self.camps[nearest], int(matching), int(votes.sum()))

    @cached_property
    def _votes(self) -> pd.DataFrame:
        return self.dataset.votes()

    @cached_property
    def _camp_votes(self) -> list[pd.DataFrame]:
        return [votes_of(self.dataset, camp.members) for camp in self.camps]


def camps_of(
    dataset: Dataset, clustering: Clustering, verdict: Verdict, annotators: pd.DataFrame
) -> list[ClusterCard]:
    """The clusters to place people in: real ones, of five annotators or more, who aren't careless.

    `annotators` is from `read_annotators`.
    """
    if verdict.kind == "none":
        return []
    cards = describe_clusters(dataset, clustering, camps_among(clustering, verdict, annotators))
    careless = careless_clusters(clustering, annotators)
    cards = [c for c in cards if len(c.members) >= MIN_GROUP and c.number not in careless]
    return cards if len(cards) > 1 else []


def readable_posts(dataset: Dataset) -> pd.DataFrame:
    """The `text` and any `context` of the items that can be voted on."""
    if not dataset.has_text:
        raise DissensusError("People vote on the items' texts, and this dataset has none.")
    return texts_of(dataset).dropna(subset="text")


def choose_posts(dataset: Dataset, camps: Sequence[ClusterCard] = ()) -> list[str]:
    """Ten posts that divide people: each camp's most typical in turn, then the most disputed.

    Where there is a choice, they are short, have several labels, and are among those that a model
    is tested on by default, so that it can vote on them too.
    """
    posts = readable_posts(dataset)
    posts = posts[~post_keys(posts[["text"]]).duplicated()]
    length = sum(posts[column].str.len().fillna(0) for column in posts)
    disagreement = item_disagreement(dataset).fillna(0)
    preferences: list[pd.Series] = [
        disagreement > 0,
        length <= LONGEST_POST,
        posts["text"].str.replace(NOT_PROSE, "", regex=True).str.len() >= SHORTEST / 2,
        dataset.votes().sum(axis=1) >= MIN_GROUP,
    ]
    if len(posts) >= 5 * CHOICE * POSTS:
        tested = split_items(dataset).held_out.items.index
        preferences.insert(1, pd.Series(posts.index.isin(tested), posts.index))
    pool = posts.index
    for preferred in preferences:
        if len(kept := pool[preferred[pool]]) >= CHOICE * POSTS:
            pool = kept
    typical = [camp.posts.index[camp.posts.index.isin(pool)] for camp in camps]
    in_turn = (post for post in chain(*zip_longest(*typical)) if post is not None)
    disputed = disagreement[pool].sort_values(ascending=False, kind="stable").index
    return list(dict.fromkeys(chain(in_turn, disputed)))[:POSTS]


def place(own: Votes, others: pd.DataFrame, scale: Scale, ties: Ties) -> Standing:
    """Someone's votes among the `others`' (items × labels). A post without any doesn't count."""
    voted_on = set(others.index[others.any(axis=1)])
    own = {item: label for item, label in own.items() if item in voted_on}
    labels, theirs = _codes(own, scale), others.loc[list(own)].to_numpy()
    majority = winners(theirs + np.eye(len(scale), dtype=int)[labels], scale, ties)
    losing = differ(np.arange(len(scale)), majority[:, None], scale)  # posts × labels
    posts = {
        "label": list(own.values()),
        "others": theirs.sum(axis=1),
        "alike": (theirs * alike(scale)[labels]).sum(axis=1),
        "tied": majority == NO_MAJORITY,
        "outvoted": differ(labels, majority, scale),
    }
    share = (theirs * losing).sum() / max(theirs.sum(), 1)
    return Standing(pd.DataFrame(posts, list(own)), float(share))


def camp_distances(own: Votes, camps: Sequence[pd.DataFrame], scale: Scale) -> np.ndarray:
    """How far each camp's votes (items × labels) are from someone's: their Brier score.

    Few of a camp may have seen a post, so each gets one more vote, split as all the camps' were.
    """
    votes = np.stack([camp.loc[list(own)].to_numpy() for camp in camps])  # camps × posts × labels
    everyone = votes.sum(axis=0) + 1e-9
    shares = votes + everyone / everyone.sum(axis=1, keepdims=True)
    shares /= shares.sum(axis=2, keepdims=True)
    expected = (shares * scale.distances()[_codes(own, scale)]).sum(axis=2)
    return (expected - scale.variance(shares)).sum(axis=1).round(9)


def votes_of(dataset: Dataset, annotators: pd.Index) -> pd.DataFrame:
    """As `Dataset.votes`, for some of its annotators."""
    theirs = dataset.only_annotations(dataset.annotations["annotator"].isin(annotators))
    return theirs.votes().reindex(dataset.items.index, fill_value=0)


def _codes(votes: Votes, scale: Scale) -> np.ndarray:
    return np.array([scale.labels.index(label) for label in votes.values()], dtype=int)
