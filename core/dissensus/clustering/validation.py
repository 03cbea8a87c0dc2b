"""How many clusters the labels support: split-half validation, and the geometric indices."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.agreement.matrix import LabelMatrix, means, sums
from dissensus.clustering.hierarchy import Tree, cut, link
from dissensus.clustering.matching import ari
from dissensus.clustering.representations import MOST_TO_PAIR, SHRINK, with_company
from dissensus.clustering.scale_ends import expected_scores, hits_the_ends
from dissensus.data import Dataset

MOST_K = 12
# The share of the gain from which clusters differ by topic. Strictness alone can fake about half
# of this, because strict annotators stand out most on borderline items.
TOPIC_SHARE = 0.15
# The share of the best gain that is about as good. Cutting a range of strictness more finely
# always gains a little, and says nothing new.
AS_GOOD_FOR_CAMPS, AS_GOOD_FOR_STRICTNESS = 0.97, 0.85
SMALLEST_GAIN = 0.005
LARGE_POOL = 150
PAPER_MOST = 5
# Where every annotator shares so many items with others, the checks run on a sample of the items
# that leaves the least active about so many.
SAMPLE_FROM, SAMPLE_SIZE = 20_000, 10_000


class Gain(NamedTuple):
    """Shares of the variance of a label around its co-annotators' mean.

    Attributes:
        strictness: explained by each cluster's mean, as learnt on the other items.
        total: explained once cluster-mates' labels on the same item are added too.
        topic: explained by cluster-mates after removing every annotator's own strictness; what
            camps add to some people simply being stricter.
    """

    strictness: float
    total: float
    topic: float


class GainScorer:
    """Scores any clustering on one pair of label sets, doing the shared work once."""

    def __init__(self, fitted_on: LabelMatrix, held_out: LabelMatrix) -> None:
        if fitted_on is held_out:
            self.train = self.test = with_company(held_out)
            self.scores = self.test.scores()
            self.train_residuals = self.residuals = self.test.residuals(self.scores)
        else:
            self.train, self.test = with_company(fitted_on), with_company(held_out)
            both = replace(self.train, label=np.concatenate([self.train.label, self.test.label]))
            train_scores, self.scores = np.split(both.scores(), [len(self.train.label)])
            self.train_residuals = self.train.residuals(train_scores)
            self.residuals = self.test.residuals(self.scores)
        self.variance = (self.residuals**2).sum()

    def gain(self, clusters: np.ndarray) -> Gain:
        """The gain from these clusters, a number for each annotator."""
        if self.variance < 1e-12:
            return Gain(0, 0, 0)
        size, cluster = clusters.max() + 1, clusters[self.test.annotator]
        return Gain(*self.explained(clusters), self._from_mates(cluster, size, *self._levelled))

    def explained(self, clusters: np.ndarray) -> tuple[float, float]:
        """Only the `strictness` and the `total` of their gain, which takes less work."""
        if self.variance < 1e-12:
            return 0, 0
        size, cluster = clusters.max() + 1, clusters[self.test.annotator]
        offset = means(clusters[self.train.annotator], self.train_residuals, size)[cluster]
        left = self.residuals - offset
        strictness = 1 - (left**2).sum() / self.variance
        return strictness, strictness + self._from_mates(cluster, size, self.scores - offset, left)

    @cached_property
    def _levelled(self) -> tuple[np.ndarray, np.ndarray]:
        """The held-out scores without each annotator's own strictness, and their residuals."""
        if hits_the_ends(self.train):
            levelled = self.scores - expected_scores(self.train, self.test)
        else:
            own = means(self.train.annotator, self.train_residuals, self.train.annotators, SHRINK)
            levelled = self.scores - own[self.test.annotator]
        return levelled, self.test.residuals(levelled)

    def _from_mates(
        self, cluster: np.ndarray, size: int, scores: np.ndarray, target: np.ndarray
    ) -> float:
        """What is explained by how a label's cluster-mates differ from all its co-annotators."""
        cell, cells = self.test.item * size + cluster, self.test.items * size
        mates = np.bincount(cell, minlength=cells)[cell, None] - 1
        everyone = scores - self.test.residuals(scores)
        lead = (sums(cell, scores, cells)[cell] - scores - mates * everyone) / (mates + 1)
        # One slope is fitted here. Its sign is kept, so that useless clusters average zero.
        covariance = (lead * target).sum()
        return covariance * abs(covariance) / max((lead**2).sum(), 1e-9) / self.variance


@dataclass(frozen=True)
class SplitHalves:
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


def sample_for_checks(labels: LabelMatrix) -> LabelMatrix:
    """The same object, unless every annotator has `SAMPLE_FROM` labels: then a sample of the items.

    It is always the same sample, so that checks which are computed apart fit together.
    """
    shared = with_company(labels)
    fewest = np.bincount(shared.annotator, minlength=labels.annotators).min()
    if fewest < SAMPLE_FROM:
        return labels
    items = np.unique(shared.item)  # in the order of their ids, whatever that of a file's rows
    size = round(len(items) * SAMPLE_SIZE / fewest)
    chosen = np.sort(np.random.default_rng(0).choice(items, size, replace=False))
    sample = shared.only(np.isin(shared.item, chosen))
    return replace(sample, item=np.searchsorted(chosen, sample.item), items=size)


def validate_by_halves(
    dataset: Dataset,
    tree: Tree,
    *,
    splits: int | None = None,
    ks: Sequence[int] | None = None,
    seed: int = 0,
) -> SplitHalves:
    """Halve the items at random some times, and cluster each half by the tree's method."""
    labels = with_company(sample_for_checks(LabelMatrix.of(dataset)))
    rng = np.random.default_rng(seed)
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
        scorers = [GainScorer(*pair) for pair in permutations(halves)]
        for k in ks:
            cuts = [cut(linkage, k) for linkage in linkages]
            gains = [scorer.gain(each) for scorer, each in zip(scorers, cuts, strict=True)]
            rows.append((split, k, ari(*cuts), *np.mean(gains, axis=0)))
    table = pd.DataFrame(rows, columns=["split", "k", "stability", *Gain._fields])
    return SplitHalves(table.set_index(["split", "k"]).astype(float))


def cluster_indices(tree: Tree, most: int = PAPER_MOST) -> pd.DataFrame:
    """For each k, `calinski_harabasz` and `silhouette` (higher is better) and `davies_bouldin`."""
    from sklearn import metrics  # slow to import

    features = tree.representation.features
    cuts = {k: tree.cut(k) for k in range(2, min(most, tree.most_clusters, len(features) - 1) + 1)}
    scores = {
        "calinski_harabasz": metrics.calinski_harabasz_score,
        "davies_bouldin": metrics.davies_bouldin_score,
        "silhouette": metrics.silhouette_score,
    }
    rows = [[score(features, each) for score in scores.values()] for each in cuts.values()]
    return pd.DataFrame(rows, pd.Index(cuts, name="k"), list(scores), dtype=float)


def k_scores(tree: Tree, halves: SplitHalves) -> pd.DataFrame:
    """The geometric indices beside the `held_out_gain` and `stability`, for each k."""
    held_out = halves.mean[["total", "stability"]].rename(columns={"total": "held_out_gain"})
    return held_out.join(cluster_indices(tree, MOST_K))


def paper_k(tree: Tree) -> int:
    """The k in 2…5 with the least Calinski–Harabasz / Davies–Bouldin ratio.

    This reproduces the paper. It is not evidence that k clusters exist.
    """
    indices = cluster_indices(tree)
    if indices.empty:
        return 1
    return int((indices["calinski_harabasz"] / indices["davies_bouldin"]).fillna(0).idxmin())
