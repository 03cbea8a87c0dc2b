"""Whether the majority represents groups unequally, and which items each group was given."""

import math
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.significance import MIN_GROUP, tested_codes
from dissensus.data import Dataset
from dissensus.data.dataset import tally
from dissensus.data.result import Result
from dissensus.data.traits import MISSING, with_missing

FOLLOWS_TRAIT = 1.2
BEYOND_TESTING = 2.0
SMALL_GROUP, SHUFFLES, UNREMARKABLE = 10, 2_000, 0.5


@dataclass(frozen=True)
class GroupComparison(Result):
    """The annotators' kappas, split by one trait.

    Attributes:
        trait: the trait's name.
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
    """Compare mean kappa across groups. Small groups and missing values are shown, not tested.

    Args:
        kappa: each annotator's, such as `Agreement.kappa`.
        groups: each annotator's group, from `Dataset.groups`.
        min_group: the fewest annotators in a group that is tested.

    Example:
        >>> result = compare_groups(measure_agreement(demo).kappa, demo.groups("targeted online"))
        >>> result.groups["mean_kappa"].idxmin()
        'yes'
    """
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
    return Gap(
        p=welch_p(samples),
        worst=names[means.argmin()],
        best=names[means.argmax()],
        size=float(np.ptp(means)),
        not_ruled_out=_widest_bound(samples),
    )


def _widest_bound(samples: list[np.ndarray]) -> float:
    """The furthest from zero that Welch's 95% interval reaches, for any pair of samples."""
    sizes = np.array([len(sample) for sample in samples])
    means = np.array([sample.mean() for sample in samples])
    variances = np.array([sample.var(ddof=1) for sample in samples]) / sizes  # of the means
    pairs = np.array(np.triu_indices(len(samples), 1))  # 2 × pairs
    variance = variances[pairs].sum(axis=0)
    freedom = variance**2 / (variances**2 / (sizes - 1))[pairs].sum(axis=0)
    margin = scipy.stats.t.ppf(0.975, freedom) * np.sqrt(variance)
    return float((np.ptp(means[pairs], axis=0) + margin).max())


def welch_p(samples: list[np.ndarray]) -> float:
    """Welch's ANOVA, held to a permutation test if any group is small.

    With many groups of five or six and skewed values, its own p-value is several times too low.
    """
    test, sizes = scipy.stats.f_oneway(*samples, equal_var=False), list(map(len, samples))
    if min(sizes) >= SMALL_GROUP or test.pvalue > UNREMARKABLE:
        return float(test.pvalue)
    everyone = np.tile(np.concatenate(samples), (SHUFFLES, 1))
    shuffled = np.random.default_rng(0).permuted(everyone, axis=1)
    groups = np.split(shuffled, np.cumsum(sizes)[:-1], axis=1)
    with warnings.catch_warnings(action="ignore"):  # a shuffled group may not vary
        null = scipy.stats.f_oneway(*groups, equal_var=False, axis=1).statistic
    return float(max(test.pvalue, (null >= test.statistic).mean()))


def coverage(dataset: Dataset, groups: pd.Series) -> pd.DataFrame:
    """For each group: `annotators`, `labels`, and as shares:

    `share_of_labels`; the `items_reached`; the `items_with_two_votes`, which a majority of its
    own needs; and how much of its labels come from its `busiest` member and its `busiest_three`.
    """
    rows = dataset.annotations.assign(group=with_missing(groups).array[dataset.codes.annotator])
    per_item = rows.groupby(["group", "item"], observed=True).size()
    per_member = (
        rows.groupby(["group", "annotator"], observed=True).size().groupby("group", observed=True)
    )
    labels, items = per_member.sum(), rows["item"].nunique()
    return pd.DataFrame(
        {
            "annotators": per_member.size(),
            "labels": labels,
            "share_of_labels": labels / len(rows),
            "items_reached": per_item.groupby("group", observed=True).size() / items,
            "items_with_two_votes": (per_item > 1).groupby("group", observed=True).sum() / items,
            "busiest": per_member.max() / labels,
            "busiest_three": per_member.apply(lambda sizes: sizes.nlargest(3).sum()) / labels,
        }
    )


def assignment_ratio(labels: LabelMatrix, groups: pd.Series) -> float:
    """How many items two members of a group share, over how many two people of different groups do.

    1 means that items were handed out without regard to the trait.
    """
    codes, names = pd.factorize(groups)
    known = codes[labels.annotator] >= 0
    present = tally(labels.item[known], codes[labels.annotator[known]], (labels.items, len(names)))
    sizes = np.bincount(codes[codes >= 0], minlength=len(names))[None]

    def pairs(counts: np.ndarray) -> tuple[float, float]:
        within = (counts * (counts - 1.0)).sum()
        return within, (counts.sum(axis=1) * (counts.sum(axis=1) - 1.0)).sum() - within

    (shared_within, shared_across), (within, across) = pairs(present), pairs(sizes)
    if not (within and across and shared_within + shared_across):
        return math.nan
    return (shared_within / within) / (shared_across / across) if shared_across else math.inf
