"""Are the clusters real? Ward's linkage always returns some, so three checks decide."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import nan
from typing import Literal

import numpy as np
import pandas as pd

from dissensus.agreement.health import ENOUGH_LABELS_AN_ITEM
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.significance import LEVEL, upper_p
from dissensus.clustering.clusters import Clustering
from dissensus.clustering.gain import Predictor
from dissensus.clustering.halves import (
    LARGE_POOL,
    SMALLEST_GAIN,
    TOPIC_SHARE,
    Halves,
    cluster_halves,
)
from dissensus.clustering.hierarchy import cut, link
from dissensus.clustering.representations.base import require_pairable
from dissensus.clustering.trait_links import trait_links
from dissensus.dataset import Dataset

Kind = Literal["camps", "loose camps", "strictness", "loose strictness", "none"]
CHECKING = "Checking clusters"
STABLE = 0.5
TOPIC_GAIN = 0.01


@dataclass(frozen=True)
class Verdict:
    """What a clustering amounts to.

    Attributes:
        kind: "camps" side together post by post, and "strictness" only in how often they flag;
            "loose" ones have members who change between halves of the data.
        shuffle_p: that clusters of shuffled labels fit their labels as well.
        stability: the ARI between clusterings of two halves of the items.
        gain, topic_gain: held out; see `Gain`.
        thin: whether there are too few labels an item to count on finding camps.
        traits: see `trait_links`.
    """

    kind: Kind
    shuffle_p: float
    stability: float
    gain: float
    topic_gain: float
    thin: bool
    traits: pd.DataFrame


@dataclass(frozen=True)
class Shuffles:
    """Trees of labels that were dealt out again within each item, ready to cut at any k."""

    labels: list[np.ndarray]
    linkages: list[np.ndarray]


def cluster_shuffles(
    dataset: Dataset,
    method: str,
    shuffles: int | None = None,
    seed: int = 0,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> Shuffles:
    """Shuffle the labels and cluster again: 99 times, or 39 in a large pool."""
    require_pairable(len(dataset.annotators), CHECKING)
    labels, rng = LabelMatrix.of(dataset), np.random.default_rng(seed)
    times = shuffles or (99 if labels.annotators <= LARGE_POOL else 39)
    dealt = [labels.shuffled(rng).label.astype(np.int16) for _ in range(times)]
    linkages = []
    for done, each in enumerate(dealt):
        report(done, times)
        linkages.append(link(replace(labels, label=each), method, rng)[1])
    return Shuffles(dealt, linkages)


def judge_clusters(dataset: Dataset, clustering: Clustering, *, seed: int = 0) -> Verdict:
    """Run the shuffle, stability and held-out checks, and test the clusters' link to each trait."""
    return judge_with(dataset, clustering, None, None, seed)


def judge_with(
    dataset: Dataset,
    clustering: Clustering,
    halves: Halves | None,
    shuffles: Shuffles | None,
    seed: int = 0,
) -> Verdict:
    """The same, with any halves and shuffles that are to hand. They don't depend on k."""
    labels, k = LabelMatrix.of(dataset), clustering.k
    thin = bool(np.median(labels.company()) + 1 < ENOUGH_LABELS_AN_ITEM)
    if k == 1:
        return Verdict("none", nan, nan, nan, nan, thin, trait_links(dataset, clustering, []))
    require_pairable(labels.annotators, CHECKING)
    if halves is None or k not in halves.mean.index:
        halves = cluster_halves(dataset, clustering.tree, ks=[k], seed=seed)
    shuffles = shuffles or cluster_shuffles(dataset, clustering.tree.method, seed=seed)
    cuts = [cut(linkage, k) for linkage in shuffles.linkages]

    def fit(label: np.ndarray, clusters: np.ndarray) -> float:
        dealt = replace(labels, label=label)
        return Predictor(dealt, dealt).gain(clusters).total

    null = np.array(list(map(fit, shuffles.labels, cuts)))
    p = float(upper_p(fit(labels.label, clustering.clusters.to_numpy()), null))
    stability, gain, topic = halves.mean.reindex([k]).iloc[0][["stability", "total", "topic"]]
    kind: Kind = "none"
    if p <= LEVEL and gain >= SMALLEST_GAIN:
        by_topic, stable = topic >= max(TOPIC_GAIN, TOPIC_SHARE * gain), stability >= STABLE
        if by_topic:
            kind = "camps" if stable else "loose camps"
        else:
            kind = "strictness" if stable else "loose strictness"
    return Verdict(
        kind, p, stability, gain, topic, thin, trait_links(dataset, clustering, cuts, seed)
    )
