"""An outside judge as a `Predictor`: from its answers to labels, and to the chance of each."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.matrix import sums
from dissensus.data import DissensusError, Scale
from dissensus.data.judge import AnswerKind, Judge
from dissensus.models.voters import Voters

NEVER = 1e300  # a threshold that no score reaches; JSON has no infinity
ITEMS_A_BIN, MOST_BINS = 30, 50
RANK_SHARE = 0.005  # of a chance comes from the score's rank, so that none are merged
EM_STEPS = 30
FAR_OUTSIDE = 0.25  # of the range of the audited scores
NO_TEXT = "Only its answers are here, so it can't read any other text."


@dataclass(frozen=True)
class Conversion:
    """How a judge's answers become labels and chances, as learnt from people's votes.

    The labels are the judge's own unless it gives scores. The chances never are: they say how
    people voted on the items that got such an answer, which is what a policy needs to know.

    Attributes:
        sign: −1 if higher scores mean lower labels, else 1.
        thresholds: on the scores times `sign`: from each, the next label is given.
        points: such scores, or on an ordered scale the mean positions of other answers.
        shares: the split of people's votes at each point; on a nominal scale, for each answer.
    """

    kind: AnswerKind
    scale: Scale
    sign: float
    thresholds: list[float]
    points: list[float]
    shares: list[list[float]]

    @classmethod
    def fit(cls, judge: Judge, answers: np.ndarray, votes: np.ndarray) -> "Conversion":
        """From some rows of a judge's answers, and the votes on those items (items × labels)."""
        kind, scale = judge.kind, judge.scale
        if scale.kind == "nominal":
            return cls(kind, scale, 1, [], [], _shares_by_answer(answers, votes).tolist())
        scores = _scores(kind, scale, answers)
        severity = votes @ scale.positions / votes.sum(axis=1)
        sign = -1.0 if kind == "scores" and _falls(scores, severity) else 1.0
        points, shares = _rising_shares(sign * scores, votes)
        if kind != "scores":
            thresholds = []
        elif judge.threshold is not None:
            thresholds = [sign * judge.threshold]
        elif scale.positive:
            thresholds = [_best_threshold(sign * scores, votes)]
        else:
            thresholds = _median_thresholds(points, shares)
        return cls(kind, scale, sign, thresholds, points.tolist(), shares.tolist())

    def labels(self, answers: np.ndarray) -> np.ndarray:
        """The label of each answer, as a position in the scale."""
        if self.kind == "scores":
            return np.searchsorted(self.thresholds, self.sign * answers[:, 0], side="right")
        return answers.argmax(axis=1)

    def chances(self, answers: np.ndarray) -> np.ndarray:
        """Answers × labels: the chance that an annotator gives each."""
        if self.scale.kind == "nominal":
            return answers @ np.array(self.shares)
        scores = self.sign * _scores(self.kind, self.scale, answers)
        by_label = np.array(self.shares).T
        return np.stack([np.interp(scores, self.points, each) for each in by_label], axis=1)


class JudgeModel:
    """A `Predictor` with one voter, everyone, that `GivesLabels` of its own.

    Args:
        answer: gives the judge's answers for some posts.
    """

    def __init__(
        self, conversion: Conversion, answer: Callable[[pd.DataFrame], np.ndarray]
    ) -> None:
        self.scale, self.voters = conversion.scale, Voters.of_votes()
        self._conversion, self._answer = conversion, answer

    def probabilities(self, posts: pd.DataFrame) -> np.ndarray:
        """Posts × 1 × labels."""
        return self._conversion.chances(self._answer(posts))[:, None].astype(np.float32)

    def labels(self, posts: pd.DataFrame) -> np.ndarray:
        """What the judge itself says of each post."""
        return self._conversion.labels(self._answer(posts))


class ColumnJudge(JudgeModel):
    """One that `ReadsColumns`: it runs elsewhere, and its answers come with each new post.

    It `KnowsItsLimits` too: a post is unfamiliar if its answer is missing, can't be read, or is a
    score far outside those that were audited.

    Args:
        read: gives the answers in a table's rows, with NaN where there is none.
    """

    def __init__(self, conversion: Conversion, read: Callable[[pd.DataFrame], np.ndarray]) -> None:
        super().__init__(conversion, lambda posts: np.nan_to_num(self._given(posts)))
        self._read = read

    def columns_of(self, table: pd.DataFrame) -> pd.DataFrame:
        """Each row's `answer`, as a list."""
        return pd.DataFrame({"answer": self._read(table).tolist()}, table.index)

    def probabilities(self, posts: pd.DataFrame) -> np.ndarray:
        """Posts × 1 × labels. Without an answer, every label is as likely."""
        unknown = np.isnan(self._given(posts)).any(axis=1)[:, None, None]
        return np.where(unknown, np.float32(1 / len(self.scale)), super().probabilities(posts))

    def unfamiliar(self, posts: pd.DataFrame) -> np.ndarray:
        """For each post, whether its answer is missing, unreadable or far out of range."""
        answers, points = self._given(posts), np.array(self._conversion.points)
        if self._conversion.kind != "scores":
            return np.isnan(answers).any(axis=1)
        distance = abs(self._conversion.sign * answers[:, 0] - points[[0, -1]].mean())
        return ~(distance <= (0.5 + FAR_OUTSIDE) * np.ptp(points))

    def _given(self, posts: pd.DataFrame) -> np.ndarray:
        if "answer" not in posts:
            raise DissensusError(f"This is an outside judge. {NO_TEXT}")
        return np.array(posts["answer"].tolist(), float)


def _scores(kind: AnswerKind, scale: Scale, answers: np.ndarray) -> np.ndarray:
    return answers[:, 0] if kind == "scores" else answers @ scale.positions


def _falls(scores: np.ndarray, severity: np.ndarray) -> bool:
    """Whether higher scores clearly go with lower labels, as those for "safety" would."""
    if not (np.ptp(scores) and np.ptp(severity)):
        return False
    return bool(scipy.stats.spearmanr(scores, severity, alternative="less").pvalue < 0.025)


def _best_threshold(scores: np.ndarray, votes: np.ndarray) -> float:
    """On a binary scale, the score that gives the best Cohen's kappa with the votes.

    The fewest errors would be a poor aim: on rare labels, that is often to flag nothing.
    """
    distinct, group = np.unique(scores, return_inverse=True)
    candidates = np.r_[-NEVER, (distinct[:-1] + distinct[1:]) / 2, NEVER]
    by_score = sums(group, votes, len(distinct))
    from_here = np.vstack([by_score[::-1].cumsum(axis=0)[::-1], [0, 0]])
    flagged, hits, positives = from_here.sum(axis=1), from_here[:, 1], votes[:, 1].sum()
    errors = positives + flagged - 2 * hits
    by_chance = positives + flagged - 2 * positives * flagged / votes.sum()
    kappa = (by_chance - errors) / np.maximum(by_chance, 1e-9)
    return float(candidates[np.lexsort([errors, -kappa.round(9)])[0]])


def _median_thresholds(points: np.ndarray, shares: np.ndarray) -> list[float]:
    """On an ordinal scale, the scores at which people's median vote moves up a label."""
    above = 1 - shares.cumsum(axis=1)[:, :-1]
    return [float(np.interp(0.5, each, points, left=-NEVER, right=NEVER)) for each in above.T]


def _rising_shares(scores: np.ndarray, votes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Isotonic regression on bins of the scores: the points, and the split of the votes at each."""
    edges = np.unique(scores)
    if len(edges) > votes.shape[1]:
        bins = np.clip(len(scores) // ITEMS_A_BIN, 2, MOST_BINS)
        edges = np.unique(np.quantile(scores, np.arange(bins + 1) / bins, method="higher"))
        edges = edges[:-1] if len(edges) > 2 else edges
    group = np.searchsorted(edges, scores, side="right") - 1
    points = np.bincount(group, scores) / np.bincount(group)
    counts = sums(group, votes, len(points)) + votes.sum(axis=0) / votes.sum()  # one average vote
    sizes = counts.sum(axis=1)
    above = 1 - counts.cumsum(axis=1)[:, :-1] / sizes[:, None]
    above = np.array([scipy.optimize.isotonic_regression(a, weights=sizes).x for a in above.T]).T
    if scores.min() < points[0] or scores.max() > points[-1]:
        points, kept = np.unique(np.r_[scores.min(), points, scores.max()], return_index=True)
        above = np.vstack([above[0], above, above[-1]])[kept]
    above = (1 - RANK_SHARE) * above + RANK_SHARE * np.linspace(0, 1, len(points))[:, None]
    return points, -np.diff(above, axis=1, prepend=1, append=0).clip(max=0)


def _shares_by_answer(answers: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """The table that best predicts the votes as `answers @ table`, by expectation-maximisation."""
    usual = (votes.sum(axis=0) + 1e-6) / votes.sum()
    table = np.tile(usual, (len(usual), 1))
    for _ in range(EM_STEPS):
        counts = table * (answers.T @ (votes / (answers @ table))) + usual
        table = counts / counts.sum(axis=1, keepdims=True)
    return table
