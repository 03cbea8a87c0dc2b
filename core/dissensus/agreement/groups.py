"""Kappa by group: means, one-way ANOVA and Tukey's test (Davani 2022, chapter 2)."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.significance import MIN_GROUP
from dissensus.traits import MISSING, with_missing


@dataclass(frozen=True)
class GroupComparison:
    """The annotators' kappas, split by one trait.

    Attributes:
        members: `group` and `kappa` of every annotator who has a kappa.
        groups: `annotators`, `mean_kappa`, `sd`, and whether the group is `tested`.
        f, p: the one-way ANOVA over the tested groups; NaN when undefined.
        undefined: why there is no ANOVA, else None.
    """

    trait: str
    members: pd.DataFrame
    groups: pd.DataFrame
    f: float
    p: float
    undefined: str | None

    @property
    def tested(self) -> pd.DataFrame:
        """The groups that are large enough to test."""
        return self.groups[self.groups["tested"]]


def compare_groups(
    kappa: pd.Series, groups: pd.Series, *, min_group: int = MIN_GROUP
) -> GroupComparison:
    """Compare mean kappa across groups. Small groups and missing values are shown, not tested."""
    members = pd.DataFrame({"group": with_missing(groups), "kappa": kappa}).dropna()
    by_group = members.groupby("group", observed=True)["kappa"]
    table = by_group.agg(annotators="size", mean_kappa="mean", sd="std")
    table["tested"] = (table["annotators"] >= max(min_group, 2)) & (table.index != MISSING)
    samples = [values.to_numpy() for group, values in by_group if table.at[group, "tested"]]
    f, p, undefined = math.nan, math.nan, None
    if len(samples) < 2:
        undefined = f"fewer than two groups have {min_group} annotators with a kappa"
    elif all(np.ptp(sample) < 1e-12 for sample in samples):
        undefined = "kappa doesn't vary within the groups"
    else:
        f, p = map(float, scipy.stats.f_oneway(*samples))
    return GroupComparison(str(groups.name), members, table, f, p, undefined)


def tukey(comparison: GroupComparison) -> pd.DataFrame:
    """Tukey's test of each pair of tested groups, with simultaneous 95% intervals.

    Columns: `first`, `second`, `difference` (first − second), `low`, `high`, `p`.
    """
    columns = ["first", "second", "difference", "low", "high", "p"]
    if comparison.undefined:
        return pd.DataFrame(columns=columns)
    table = comparison.tested
    sizes, means, sds = (table[name].to_numpy() for name in ("annotators", "mean_kappa", "sd"))
    freedom = sizes.sum() - len(table)
    variance = ((sizes - 1) * sds**2).sum() / freedom
    # Each value of this distribution is a slow integral; SciPy's `tukey_hsd` takes every one twice.
    spread = scipy.stats.studentized_range(len(table), freedom)
    first, second = np.triu_indices(len(table), 1)
    gap = means[first] - means[second]
    error = np.sqrt(variance / 2 * (1 / sizes[first] + 1 / sizes[second]))
    margin = spread.ppf(0.95) * error
    names = table.index.astype("str")
    p = spread.sf(abs(gap) / error)
    values = names[first], names[second], gap, gap - margin, gap + margin, p
    return pd.DataFrame(dict(zip(columns, values, strict=True)))
