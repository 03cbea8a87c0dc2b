"""Whether a pattern among columns is more than chance: the evidence behind the guesses."""

from dataclasses import dataclass
from math import inf

import numpy as np
import pandas as pd

from dissensus.importing.values import all_numbers, to_number

CLEAR = 3  # standard errors


@dataclass(frozen=True)
class AgreementTest:
    """How much the labels of one item agree: 0 by chance, and 1 when they always do.

    It is close to Krippendorff's alpha, and quick enough to try on every column.

    Attributes:
        error: the standard error of `size`, were the labels dealt out at random.
    """

    size: float = 0
    error: float = inf

    @property
    def z(self) -> float:
        """The size in standard errors."""
        return self.size / self.error

    @property
    def is_clear(self) -> bool:
        """Whether it is surely above chance."""
        return self.z > CLEAR

    @property
    def is_below_chance(self) -> bool:
        """Whether it is surely below chance."""
        return self.z < -CLEAR

    def is_far_below(self, other: "AgreementTest") -> bool:
        """Whether this could be chance, while the other is clear and several times as large."""
        return other.is_clear and not self.is_clear and self.size < other.size / 3


def agreement(labels: pd.Series, item: pd.Series) -> AgreementTest:
    """The agreement among labels that share an item. Numbers are compared by rank."""
    scores = _scores(labels, item)
    if scores.empty:
        return AgreementTest()
    # Each pair of labels is in two scores, which doubles the variance.
    return AgreementTest(
        scores["score"].mean(), np.sqrt(2 * scores["variance"].sum()) / len(scores)
    )


def agreement_of_each(
    labels: pd.Series, item: pd.Series, annotator: pd.Series
) -> dict[str, AgreementTest]:
    """Each annotator's agreement with the others who labelled the same items."""
    return {
        str(name): AgreementTest(own["score"].mean(), np.sqrt(own["variance"].sum()) / len(own))
        for name, own in _scores(labels, item).groupby(annotator)
    }


def _scores(labels: pd.Series, item: pd.Series) -> pd.DataFrame:
    """Each label's mean agreement with its item's other labels, and the variance of that."""
    filled = labels.notna()
    labels = labels[filled][item[filled].duplicated(keep=False)]
    codes, values = pd.factorize(labels)
    if len(values) < 2:
        return pd.DataFrame(columns=["score", "variance"])
    group = pd.factorize(item[labels.index], use_na_sentinel=False)[0]
    others = np.bincount(group)[group] - 1

    def mean_of_others(own: np.ndarray) -> np.ndarray:
        return (np.bincount(group, own)[group] - own) / others

    if len(values) > 2 and all_numbers(values):
        ranks = pd.Series(values.map(to_number)[codes]).rank().to_numpy()
        ranks = (ranks - ranks.mean()) / (ranks.std() or 1)
        score, variance = ranks * mean_of_others(ranks), 1
    else:
        shares = np.bincount(codes) / len(codes)
        by_chance = shares @ shares
        pair = pd.factorize(group * len(values) + codes)[0]
        same = (np.bincount(pair)[pair] - 1) / others
        score = (same - shares[codes] - mean_of_others(shares[codes]) + by_chance) / (1 - by_chance)
        variance = (by_chance - 2 * (shares**3).sum() + by_chance**2) / (1 - by_chance) ** 2
    score += (1 - score.mean()) / len(codes)  # alpha's correction for small samples
    return pd.DataFrame({"score": score, "variance": variance / others}, index=labels.index)


def chance_of_so_few_repeats(first: pd.Series, second: pd.Series) -> float:
    """How likely unrelated columns are to repeat a pair of values as seldom as these two do.

    An item and an annotator nearly never do. It is 1 unless repeats are a fifth as many as usual.
    """
    from scipy.special import pdtr  # slow to import

    a, b = (pd.factorize(cells, use_na_sentinel=False)[0] for cells in (first, second))
    observed = _equal_pairs(pd.factorize(a * len(b) + b)[0])
    expected = _equal_pairs(a) * _equal_pairs(b) / max(len(a) * (len(a) - 1) / 2, 1)
    return float(pdtr(observed, expected)) if observed <= expected / 5 else 1


def _equal_pairs(codes: np.ndarray) -> float:
    times = np.bincount(codes).astype(float)
    return float(times @ (times - 1)) / 2
