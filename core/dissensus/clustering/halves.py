"""Clustering random halves of the items: stability, held-out gain, and the k that they support."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd

from dissensus.agreement.matrix import LabelMatrix
from dissensus.clustering.gain import Gain, Predictor
from dissensus.clustering.hierarchy import Tree, cut, link
from dissensus.clustering.matching import ari
from dissensus.clustering.representations.base import MOST_TO_PAIR
from dissensus.dataset import Dataset

MOST_K = 12
# The share of the gain from which clusters differ by topic. Strictness alone can fake about half
# of this, because strict annotators stand out most on borderline items.
TOPIC_SHARE = 0.15
# The share of the best gain that is about as good. Cutting a range of strictness more finely
# always gains a little, and says nothing new.
AS_GOOD_FOR_CAMPS, AS_GOOD_FOR_STRICTNESS = 0.97, 0.85
SMALLEST_GAIN = 0.005
LARGE_POOL = 150


@dataclass(frozen=True)
class Halves:
    """For each random `split` and `k`: the `stability` (ARI between the two halves' clusters) and
    the fields of `Gain`, each half's clusters being scored on the other half.
    """

    splits: pd.DataFrame

    @property
    def mean(self) -> pd.DataFrame:
        """The mean over the splits, a row for each k."""
        return self.splits.groupby("k").mean()

    @property
    def recommended_k(self) -> int:
        """The fewest clusters that predict about as well as any; 1 if none helps."""
        total = self.splits["total"].unstack("k")
        if total.empty:
            return 1
        best = total[total.mean().idxmax()]
        if best.mean() < max(SMALLEST_GAIN, best.std()):
            return 1
        by_topic = self.mean["topic"].max() >= TOPIC_SHARE * best.mean()
        as_good = AS_GOOD_FOR_CAMPS if by_topic else AS_GOOD_FOR_STRICTNESS
        shortfall = total.rsub(best, axis=0)
        allowed = np.maximum(shortfall.sem().fillna(0), (1 - as_good) * best.mean())
        return int((shortfall.mean() <= allowed).idxmax())


def cluster_halves(
    dataset: Dataset,
    tree: Tree,
    *,
    splits: int | None = None,
    ks: Sequence[int] | None = None,
    seed: int = 0,
) -> Halves:
    """Halve the items at random some times, and cluster each half by the tree's method."""
    labels, rng = LabelMatrix.of(dataset), np.random.default_rng(seed)
    labels = labels.only(labels.company() > 0)
    items = np.unique(labels.item)
    splits = splits or (
        10 if labels.annotators <= LARGE_POOL else 5 if labels.annotators <= MOST_TO_PAIR else 2
    )
    ks = ks or range(2, min(MOST_K, tree.most_clusters, labels.annotators - 1) + 1)
    rows = []
    for split in range(splits if len(items) > 1 else 0):
        first = np.isin(labels.item, rng.permutation(items)[: len(items) // 2])
        halves = labels.only(first), labels.only(~first)
        linkages = [link(half, tree.method, rng)[1] for half in halves]
        predictors = [Predictor(*pair) for pair in permutations(halves)]
        for k in ks:
            cuts = [cut(linkage, k) for linkage in linkages]
            gains = [predictor.gain(each) for predictor, each in zip(predictors, cuts, strict=True)]
            rows.append((split, k, ari(*cuts), *np.mean(gains, axis=0)))
    table = pd.DataFrame(rows, columns=["split", "k", "stability", *Gain._fields])
    return Halves(table.set_index(["split", "k"]).astype(float))
