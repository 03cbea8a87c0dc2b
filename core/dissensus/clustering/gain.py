"""How much knowing the clusters helps to predict labels that didn't shape them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dissensus.agreement.matrix import LabelMatrix, means, sums
from dissensus.clustering.representations.lean import SHRINK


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


class Predictor:
    """Scores any clustering on one pair of label sets, doing the shared work once."""

    def __init__(self, fitted_on: LabelMatrix, held_out: LabelMatrix) -> None:
        self.train, self.test = (x.only(x.company() > 0) for x in (fitted_on, held_out))
        both = replace(self.train, label=np.concatenate([self.train.label, self.test.label]))
        train_scores, self.scores = np.split(both.scores(), [len(self.train.label)])
        self.train_residuals = self.train.residuals(train_scores)
        self.residuals = self.test.residuals(self.scores)
        own = means(self.train.annotator, self.train_residuals, self.train.annotators, SHRINK)
        self.levelled = self.scores - own[self.test.annotator]
        self.levelled_residuals = self.test.residuals(self.levelled)
        self.variance = (self.residuals**2).sum()

    def gain(self, clusters: np.ndarray) -> Gain:
        """The gain from these clusters, a number for each annotator."""
        if self.variance < 1e-12:
            return Gain(0, 0, 0)
        size, cluster = clusters.max() + 1, clusters[self.test.annotator]
        offset = means(clusters[self.train.annotator], self.train_residuals, size)[cluster]
        left = self.residuals - offset
        strictness = 1 - (left**2).sum() / self.variance
        mates = self._from_mates(cluster, size, self.scores - offset, left)
        topic = self._from_mates(cluster, size, self.levelled, self.levelled_residuals)
        return Gain(strictness, strictness + mates, topic)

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
