"""Whether a judge can stand in for an annotator, how many it is worth, and which judge is best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.matrix import LabelMatrix, sums
from dissensus.agreement.significance import LEVEL
from dissensus.data import Dataset, DissensusError
from dissensus.evaluation.judges import Judged
from dissensus.evaluation.metrics import item_weights, percentile_interval

MOST_UNREADABLE = 1 / 3  # of a judge's answers; more may well be one of the labels, in other words
FEWEST_LABELS, FEWEST_PEOPLE, PASS = 30, 3, 0.5
CONSTANTS_TRIED = 12
LARGEST_PANEL = 20
MOST_BLOCKS = 2_000

Basis = Literal["test", "kappa", "too few", "anonymous", "trained on items", "unreadable"]


class Estimate(NamedTuple):
    """A `value` with its 95% interval over the items, from `low` to `high`."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: np.ndarray) -> "Estimate":
        """From the value itself, followed by those of the resamples."""
        return cls(float(draws[0]), *percentile_interval(draws))


@dataclass(frozen=True)
class StandIn:
    """The alternative annotator test (Calderon, Reichart & Dror 2025), and a guard for it.

    Attributes:
        can_replace: whether it passes; None if that can't be told.
        basis: what decided: the "test", or "kappa" where a constant answer passes the test too.
            Or why nothing did: "too few" labels, "anonymous" votes, "trained on items", or too
            many "unreadable" answers.
        people: for each annotator who was tested: their `labels`, the shares of those on which
            the `judge_wins` and the `person_wins` (a tie counts for both), the corrected `p`, and
            whether the judge is `as_good` as they are, within the `margin`.
        winning_rate: the share of those people whom it is as good as. A half passes.
        advantage: its share of wins, averaged over them.
        constant, constant_rate: the one answer that does best on the test, and its winning rate.
        labels_needed: how many more it takes to test three people; 0 once there are enough.
        kappa, people_kappa, kappa_gap: its chance-corrected agreement with people, theirs with each
            other on the same pairs, and the first minus the second.
        worth: the number of annotators whose mean label predicts another's as well as it does, up
            to 20 (survey equivalence; Resnick et al. 2021).
        panel: the largest such panel that a usual item has. Past it, `worth` is a projection.
        items: how many have its answer and two people's or more.
        always: its answer, if it gives the same one to all those items.
    """

    can_replace: bool | None
    basis: Basis
    people: pd.DataFrame
    margin: float
    winning_rate: float
    advantage: float
    constant: str | None
    constant_rate: float
    labels_needed: int
    kappa: Estimate
    people_kappa: Estimate
    kappa_gap: Estimate
    worth: Estimate
    panel: int
    items: int
    always: str | None

    @property
    def clearly_behind(self) -> bool:
        """Whether it agrees with people less than they do with each other, beyond chance."""
        return self.kappa_gap.high < 0

    @property
    def constant_passes(self) -> bool | None:
        """Whether giving every item the same answer passes the test; None if nobody was tested."""
        return None if self.people.empty else self.constant_rate >= PASS


def measure_stand_in(judged: Judged) -> StandIn:
    """Set a judge against each annotator, and against their agreement with each other."""
    judge, dataset, scale = judged.judge, judged.dataset, judged.dataset.scale
    margin = judge.margin
    labels = LabelMatrix.of_votes(dataset)
    labels = labels.only(labels.company() > 0)
    votes = labels.votes()
    shared = votes.any(axis=1)
    if shared.sum() < 2:
        raise DissensusError(
            f'Auditing "{judge.name}" takes posts with its answer and the labels of two '
            "people or more, and there are too few."
        )
    of_judge, of_people, correlation = _agreement(
        votes[shared], judged.labels[shared], scale.distances()
    )
    kappa, people_kappa, gap = map(Estimate.of, (of_judge, of_people, of_judge - of_people))

    if dataset.anonymous:
        labels = labels.only(np.zeros(len(labels.item), bool))
    people = _alternative_annotator_test(labels, judged.labels, margin, dataset)
    rates = {
        scale.labels[label]: _winning_rate(
            _alternative_annotator_test(labels, np.full(labels.items, label), margin, dataset)
        )
        for label in np.argsort(-votes.sum(axis=0), kind="stable")[:CONSTANTS_TRIED]
    }
    constant, constant_rate = None, math.nan
    if not people.empty:
        constant = max(rates, key=rates.__getitem__)
        constant_rate = rates[constant]
    winning_rate = _winning_rate(people)

    verdict: tuple[bool | None, Basis] = winning_rate >= PASS, "test"
    if len(people) < FEWEST_PEOPLE:
        verdict = None, "anonymous" if dataset.anonymous else "too few"
    elif constant_rate >= PASS:
        verdict = _as_good_by_kappa(kappa, people_kappa, gap, margin), "kappa"
    if len(judge.unreadable) > MOST_UNREADABLE * (len(judge.unreadable) + len(judge.answers)):
        verdict = None, "unreadable"
    if verdict[0] and judge.trained_on_items:
        verdict = None, "trained on items"
    given = np.unique(judged.labels[shared])
    return StandIn(
        *verdict,
        people=people,
        margin=margin,
        winning_rate=winning_rate,
        advantage=float(people["judge_wins"].mean()),
        constant=constant,
        constant_rate=constant_rate,
        labels_needed=_labels_needed(labels),
        kappa=kappa,
        people_kappa=people_kappa,
        kappa_gap=gap,
        worth=Estimate.of(_panel_size(correlation, of_people)),
        panel=int(np.median(votes[shared].sum(axis=1))) - 1,
        items=int(shared.sum()),
        always=scale.labels[given[0]] if len(given) == 1 else None,
    )


@dataclass(frozen=True)
class Ranking:
    """Judges by their kappa with people, on the items that all of them answered.

    Attributes:
        judges: each one's `kappa` from `low` to `high`, the best first.
        differences: for each `judge` and a lower one that it is set `against`: the `difference`,
            from `low` to `high`, and whether it is `clear`. The intervals hold together at 95%.
        items: how many those are.
    """

    judges: pd.DataFrame
    differences: pd.DataFrame
    items: int


def rank_judges(judged: Sequence[Judged]) -> Ranking | None:
    """Compare judges by a paired bootstrap; None for one alone, or with too few items in common."""
    votes, scale = judged[0].dataset.votes(), judged[0].dataset.scale
    labels = {j.judge.name: pd.Series(j.labels, j.dataset.items.index) for j in judged}
    common = pd.DataFrame(labels).reindex(votes.index[votes.sum(axis=1) > 1]).dropna().astype(int)
    if len(judged) < 2 or len(common) < FEWEST_LABELS:
        return None
    counts = votes.loc[common.index].to_numpy()
    draws = {n: _agreement(counts, common[n].to_numpy(), scale.distances())[0] for n in common}
    table = pd.DataFrame(map(Estimate.of, draws.values()), pd.Index(list(draws), name="judge"))
    table = table.rename(columns={"value": "kappa"}).sort_values("kappa", ascending=False)
    z = scipy.stats.norm.isf(LEVEL / 2 / math.comb(len(table), 2))
    rows = []
    for better, worse in combinations(table.index, 2):
        gaps = pd.Series(draws[better] - draws[worse])
        gap, spread = gaps[0], z * gaps[1:].std()
        rows.append((better, worse, gap, gap - spread, gap + spread, bool(gap > spread)))
    columns = ["judge", "against", "difference", "low", "high", "clear"]
    return Ranking(table, pd.DataFrame(rows, columns=columns), len(common))


def _alternative_annotator_test(
    labels: LabelMatrix, answers: np.ndarray, margin: float, dataset: Dataset
) -> pd.DataFrame:
    """On each of a person's items, who is nearer to the remaining people: they, or the judge?"""
    distances, answer = labels.scale.distances(), answers[labels.item]
    to_everyone = labels.votes() @ distances  # items × labels
    person = to_everyone[labels.item, labels.label]
    judge = to_everyone[labels.item, answer] - distances[labels.label, answer]
    wins = np.c_[judge <= person + 1e-9, person <= judge + 1e-9].astype(float)
    lead = wins[:, 1] - wins[:, 0]
    size = np.bincount(labels.annotator, minlength=labels.annotators)
    tested = size >= FEWEST_LABELS
    totals = sums(labels.annotator, np.c_[wins, lead, lead**2], labels.annotators)
    size = size[tested]
    judge_wins, person_wins, mean, square = totals[tested].T / size
    error = np.sqrt((square - mean**2).clip(min=1e-24) / (size - 1))
    p = scipy.stats.t.cdf((mean - margin) / error, size - 1)
    p = scipy.stats.false_discovery_control(p, method="by") if len(p) else p
    columns = {"labels": size, "judge_wins": judge_wins, "person_wins": person_wins}
    return pd.DataFrame(columns | {"p": p, "as_good": p <= LEVEL}, dataset.annotators.index[tested])


def _winning_rate(people: pd.DataFrame) -> float:
    return float(people["as_good"].mean())


def _labels_needed(labels: LabelMatrix) -> int:
    busiest = np.sort(np.bincount(labels.annotator, minlength=FEWEST_PEOPLE))[-FEWEST_PEOPLE:]
    return int((FEWEST_LABELS - busiest).clip(min=0).sum())


def _as_good_by_kappa(
    kappa: Estimate, people: Estimate, gap: Estimate, margin: float
) -> bool | None:
    """Whether the judge's kappa is within the margin of the people's; None if that is unclear.

    The margin is a share of the people's kappa, or a constant answer could pass where that is low.
    """
    if kappa.low > 0 and gap.low >= -margin * people.value:
        return True
    return False if gap.high < 0 or kappa.high <= 1e-9 else None


def _agreement(
    votes: np.ndarray, answers: np.ndarray, distances: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The judge's kappa, the people's, and the judge's correlation with one person's label.

    Each is an array of the value and then its resamples. Every label counts once: it is set against
    the judge's answer, and against the item's other labels.
    """
    size, to_everyone = votes.sum(axis=1), votes @ distances
    of_judge = to_everyone[np.arange(len(votes)), answers]
    of_people = (to_everyone * votes).sum(axis=1) / (size - 1)
    given = np.eye(len(distances))[answers] * size[:, None]
    totals = _resampled_sums(np.c_[size, of_judge, of_people, votes, given])
    means = totals[:, 1:] / totals[:, :1]
    people, judge = np.split(means[:, 2:], 2, axis=1)

    def by_chance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        expected = ((first @ distances) * second).sum(axis=1)
        return np.where(expected > 1e-12, expected, np.nan)

    across, within = by_chance(people, judge), by_chance(people, people)
    correlation = (across - means[:, 0]) / np.sqrt(within * by_chance(judge, judge))
    kappas = (1 - means[:, 0] / across).round(12), 1 - means[:, 1] / within
    return *kappas, np.nan_to_num(correlation)


def _resampled_sums(by_item: np.ndarray) -> np.ndarray:
    """The columns' totals, then those of each resample. Many items are resampled in blocks."""
    blocks = min(len(by_item), MOST_BLOCKS)
    block = np.random.default_rng(0).permutation(len(by_item)) % blocks
    return item_weights(blocks) @ sums(block, by_item, blocks)


def _panel_size(correlation: np.ndarray, reliability: np.ndarray) -> np.ndarray:
    """At reliability R, the mean of k labels correlates R / √(R + (1 − R) / k) with one more."""
    explained = correlation.clip(min=0) ** 2
    left = reliability * (reliability - explained)
    size = np.where(left > 0, explained * (1 - reliability) / np.maximum(left, 1e-12), np.inf)
    return np.where(reliability > 0, size.clip(max=LARGEST_PANEL), np.nan)
