"""A card for each cluster: how it labels, where it stands out and who is in it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dissensus.agreement.annotators import CARELESS
from dissensus.agreement.items import dividing_items
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.rates import against_others
from dissensus.clustering.clusters import Clustering
from dissensus.clustering.verdict import CAMP_KINDS, Verdict
from dissensus.data import Dataset
from dissensus.data.dataset import AGGREGATES

NOT_TOPICS = ("text", "context", "split", *AGGREGATES)
MOST_VALUES = 40  # of a column of the items; with more, it doesn't name kinds of post
MOST_READ = 5_000  # posts whose words are counted
WORD = r"[^\W\d_]{4,}"
FEWEST_POSTS = 10
WIDE_GAP = 0.2  # of the scale's length
CLEAR = 4  # standard errors, as thousands of words may be tried
MOST_CONCERNS = 3


@dataclass(frozen=True)
class Concern:
    """The kinds of post that a cluster labels higher than others do, beyond its usual gap.

    Attributes:
        column: the column of the items that has these `values`; None if they are words in the text.
        items: the posts with any of the values, of those that both sides labelled.
        own, others: each side's rate on them, as in `ClusterCard.rate`.
        annotators: those on either side who labelled any of them.
    """

    column: str | None
    values: list[str]
    items: pd.Index
    own: float
    others: float
    annotators: list[str]


@dataclass(frozen=True)
class ClusterCard:
    """One cluster against everyone else. It describes, and tests nothing.

    Attributes:
        rate: as a row of `Rates.groups`. On a nominal scale, its label is the one that the members
            favour most.
        posts: the items on which their majority isn't the others', the most typical first, with
            each side's rate (`own`, `others`) and number of labels (`own_votes`, `other_votes`).
    """

    number: int
    members: pd.Index
    rate: dict[str, Any]
    concern: Concern | None
    posts: pd.DataFrame


def careless_clusters(clustering: Clustering, annotators: pd.DataFrame) -> list[int]:
    """The clusters in which most members may be careless, given `read_annotators`."""
    share = (annotators["reading"] == CARELESS).groupby(clustering.clusters).mean()
    return [int(cluster) for cluster in share.index[share > 0.5]]


def camps_among(
    clustering: Clustering, verdict: Verdict | None, annotators: pd.DataFrame
) -> list[int]:
    """The clusters that may be described as camps: none, unless the verdict found camps.

    One that only gives a label more readily stands out on whatever is borderline, and a careless
    one on whatever is plain. Neither has a view on those posts.
    """
    if verdict is None or verdict.kind not in CAMP_KINDS:
        return []
    careless = careless_clusters(clustering, annotators)
    return [int(number) for number in clustering.sizes.index if number not in careless]


def describe_clusters(
    dataset: Dataset,
    clustering: Clustering,
    camps: Collection[int] = (),
    columns: Collection[str] | None = None,
) -> list[ClusterCard]:
    """A card for each cluster; none for a single cluster, which has nobody to differ from.

    Args:
        camps: the clusters that may have a `Concern`, from `camps_among`.
        columns: the items' columns that may name one, with "text" for its words; by default all.
    """
    if clustering.k == 1:
        return []
    labels, topics = LabelMatrix.of(dataset), dict(_topics(dataset, columns)) if camps else {}
    return [
        _card(dataset, labels, n, clustering.members(n), topics if n in camps else {})
        for n in clustering.sizes.index
    ]


def make_up(dataset: Dataset, members: pd.Index, traits: Sequence[str]) -> pd.DataFrame:
    """Who some annotators are, with a row for each of these traits that any of them has.

    A numeric trait has the median of the `members` and of the `others`. Any other has the `group`
    that is most over-represented, with its head count as `members` among those `known`.
    """
    inside, rows = dataset.annotators.index.isin(members), {}
    for trait in traits:
        values = dataset.annotators[trait]
        own, others = values[inside].dropna(), values[~inside].dropna()
        if own.empty or others.empty:
            continue
        if pd.api.types.is_numeric_dtype(values):
            rows[trait] = None, own.median(), others.median(), len(own)
        else:
            shares = own.value_counts(normalize=True)
            excess = shares - others.value_counts(normalize=True).reindex(shares.index).fillna(0)
            group = excess.idxmax()
            rows[trait] = group, (own == group).sum(), (others == group).sum(), len(own)
    columns = ["group", "members", "others", "known"]
    return pd.DataFrame(rows.values(), pd.Index(rows, name="trait"), columns)


def _card(
    dataset: Dataset,
    labels: LabelMatrix,
    number: int,
    members: pd.Index,
    topics: dict[str | None, pd.Series],
) -> ClusterCard:
    scale, inside = dataset.scale, dataset.annotators.index.isin(members)
    votes = np.stack([labels.only(side[labels.annotator]).votes() for side in (inside, ~inside)])
    shared = votes.any(axis=2).all(axis=0)
    sizes = votes[:, shared].sum(axis=2)
    shares = votes[:, shared] / sizes[..., None]  # sides × items × labels
    rate = against_others(labels, inside)
    if scale.kind == "nominal":
        favourite = int((shares[0] - shares[1]).sum(axis=0).argmax())
        rates = heights = shares[..., favourite]
        if shared.any():
            own, others = rates.mean(axis=1)
            rate |= {"label": scale.labels[favourite], "own": own, "others": others}
            rate["difference"] = own - others
    else:
        rates, heights = shares @ scale.numbers, shares @ scale.positions
    columns = {"own": rates[0], "others": rates[1], "own_votes": sizes[0], "other_votes": sizes[1]}
    table = pd.DataFrame(columns, dataset.items.index[shared])
    gap = pd.Series(heights[0] - heights[1], table.index)

    concern: Concern | None = None
    firsts: list[str] = []
    divided = dividing_items(dataset, members, chance=False).items.index
    scaled_gap = (gap / np.sqrt((1 / sizes).sum(axis=0)))[divided]
    for column, topic in topics.items():
        if values := _stands_out(gap, topic):
            items = table.index[table.index.isin(topic.index[topic.isin(values)])]
            own, others = table.loc[items, ["own", "others"]].mean()
            behind = dataset.annotations["annotator"][dataset.annotations["item"].isin(items)]
            concern = Concern(column, values, items, own, others, list(behind.unique()))
            for value in values:
                examples = scaled_gap[scaled_gap.index.isin(topic.index[topic == value])]
                firsts += list(examples[examples > 0].nlargest(1).index)
            break
    lower = concern is None and gap.sum() < 0
    order = scaled_gap.sort_values(ascending=lower, kind="stable").index
    posts = table.loc[list(dict.fromkeys([*firsts, *order]))]
    return ClusterCard(number, members, rate, concern, posts)


def _topics(
    dataset: Dataset, columns: Collection[str] | None
) -> Iterator[tuple[str | None, pd.Series]]:
    """Ways to tell kinds of post apart: the items' own columns, and last their words."""
    allowed = dataset.items.columns if columns is None else columns
    for column, values in dataset.items.select_dtypes("str").items():
        if column in allowed and column not in NOT_TOPICS and 1 < values.nunique() <= MOST_VALUES:
            yield column, values.dropna()
    if dataset.has_text and "text" in allowed:
        texts = dataset.items["text"].dropna()
        texts = texts.iloc[:: 1 + len(texts) // MOST_READ].astype(object)
        words = texts.str.lower().str.findall(WORD).map(set).explode().dropna()
        yield None, words[words.map(words.value_counts()) >= FEWEST_POSTS]


def _stands_out(gap: pd.Series, topic: pd.Series) -> list[str]:
    """The topic's values on whose posts the gap is wide, and clearly wider than it usually is."""
    gaps = pd.Series(gap.reindex(topic.index).to_numpy(), topic.to_numpy()).dropna()
    by_value = gaps.groupby(level=0).agg(["mean", "size"])
    usual = max(gap.mean(), 0) if len(gap) else 0
    z = (by_value["mean"] - usual) * np.sqrt(by_value["size"]) / gap.std()
    wide = (by_value["mean"] >= WIDE_GAP) & (by_value["size"] >= FEWEST_POSTS) & (z >= CLEAR)
    return list(z[wide].nlargest(MOST_CONCERNS).index)
