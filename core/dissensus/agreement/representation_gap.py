"""The verdict on whether the majority represents some groups worse than others."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.significance import MIN_GROUP, tested_codes


@dataclass(frozen=True)
class Gap:
    """Welch's test on excess kappa, which allows for who was given harder items.

    Attributes:
        worst, best: the groups that the majority represents least and most.
        size: the difference in mean excess kappa between those two.
        not_ruled_out: the largest difference within any pair's 95% interval.
        undefined: why there is no test, else None.
    """

    p: float = math.nan
    worst: str = ""
    best: str = ""
    size: float = math.nan
    not_ruled_out: float = math.nan
    undefined: str | None = None


def representation_gap(excess: pd.Series, groups: pd.Series, min_group: int = MIN_GROUP) -> Gap:
    """Test the groups that have enough annotators with a kappa."""
    excess = excess.dropna()
    codes, names = tested_codes(groups[excess.index], min_group)
    samples = [excess.to_numpy()[codes == code] for code in range(len(names))]
    if len(samples) < 2:
        return Gap(undefined=f"fewer than two groups have {min_group} annotators with a kappa")
    if any(np.ptp(sample) < 1e-12 for sample in samples):
        return Gap(undefined="kappa doesn't vary within one of the groups")
    means = np.array([sample.mean() for sample in samples])
    pairs = (scipy.stats.ttest_ind(*pair, equal_var=False) for pair in combinations(samples, 2))
    return Gap(
        p=float(scipy.stats.f_oneway(*samples, equal_var=False).pvalue),
        worst=names[means.argmin()],
        best=names[means.argmax()],
        size=float(np.ptp(means)),
        not_ruled_out=max(float(np.abs(pair.confidence_interval()).max()) for pair in pairs),
    )
