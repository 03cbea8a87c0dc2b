"""Can the majority label be released? Every trait's tests, corrected for trying them all."""

from dataclasses import dataclass, replace
from math import nan
from typing import Literal

import numpy as np
import pandas as pd

from dissensus.agreement.groups import (
    BEYOND_TESTING,
    Gap,
    GroupComparison,
    assignment_ratio,
    compare_groups,
    representation_gap,
)
from dissensus.agreement.items import Divide, most_overruled
from dissensus.agreement.kappa import Agreement, excess_kappa
from dissensus.agreement.majority import firmness
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.rates import Rates, compare_rates, rates_p
from dissensus.agreement.significance import LEVEL, MIN_GROUP, corrected
from dissensus.data import Dataset

Form = Literal["majority", "soft", "annotator-level"]
MOSTLY_FIRM = 0.9
TESTS = ["kappa_p", "rate_p"]
KAPPA_RESULTS = ["least_represented", "kappa_gap", "not_ruled_out", "kappa_p"]
COLUMNS = [*KAPPA_RESULTS, "rate_p", "assignment"]
OTHER_MINIMUMS = (5, 20)
CIRCULAR = "these groups were found in the same labels, so they would differ by construction"


@dataclass(frozen=True)
class ReleaseEvidence:
    """The numbers behind the advice on release. `findings.release.Release` lists the fields."""

    form: Form
    items: pd.DataFrame
    traits: pd.DataFrame
    uncorrected: pd.DataFrame
    excess: pd.Series
    gaps: dict[str, Gap]
    overruled: dict[str, tuple[str, Divide]]

    @property
    def counts(self) -> pd.Series:
        """How many items are firm, fragile, tied, or have a single label."""
        return self.items["state"].value_counts(sort=False)

    @property
    def differing(self) -> list[str]:
        """The traits on which a corrected test found a difference, the clearest first."""
        p = self.traits[TESTS].min(axis=1).sort_values(kind="stable")
        return list(p.index[p <= LEVEL])


def release_evidence(
    dataset: Dataset, agreement: Agreement, min_group: int = MIN_GROUP, seed: int = 0
) -> ReleaseEvidence:
    """Test every trait that wasn't derived from these labels, and choose a form of release."""
    dataset = dataset.with_ties(agreement.rules.ties)
    items, excess = firmness(dataset), pd.Series(dtype=float)
    if not dataset.anonymous:
        labels = LabelMatrix.of(dataset)
        excess = excess_kappa(dataset, replace(agreement.rules, min_items=1), seed=seed)
    gaps, rows = {}, {}
    for trait in dataset.traits:
        if trait not in dataset.derived:
            groups = dataset.groups(trait)
            gaps[trait] = gap = representation_gap(excess[agreement.kappa.index], groups, min_group)
            p = gap.p, rates_p(labels, groups, min_group, seed=seed)
            ratio = assignment_ratio(labels, groups)
            rows[trait] = (gap.worst or np.nan, gap.size, gap.not_ruled_out, *p, ratio)
    tests = pd.DataFrame(rows.values(), pd.Index(rows, name="trait"), COLUMNS)
    tests = tests.astype(dict.fromkeys(COLUMNS, float) | {"least_represented": "str"})
    traits = correct_tests(tests)
    form: Form = "majority" if (items["state"] == "firm").mean() >= MOSTLY_FIRM else "soft"
    if (traits[TESTS] <= LEVEL).any(axis=None):
        form = "annotator-level"
    overruled = {}
    if traits[TESTS].isna().all(axis=None):  # too few people to test, but their votes still show
        divided = traits.index[traits["assignment"].notna()]
        overruled = {trait: most_overruled(dataset, dataset.groups(trait)) for trait in divided}
    return ReleaseEvidence(form, items, traits, tests, excess, gaps, overruled)


def correct_tests(tests: pd.DataFrame) -> pd.DataFrame:
    """The tests, corrected for their number over all traits and both questions.

    Both compare people on the same items. Where groups mostly saw different ones, a difference
    that shows is still real, but its absence says nothing, and is left undefined.
    """
    table = tests.copy()
    table[TESTS] = corrected(pd.Series(tests[TESTS].to_numpy().ravel())).to_numpy().reshape(-1, 2)
    apart = table["assignment"] > BEYOND_TESTING
    table.loc[apart & ~(table["kappa_p"] <= LEVEL), KAPPA_RESULTS] = np.nan
    table.loc[apart & ~(table["rate_p"] <= LEVEL), "rate_p"] = np.nan
    return table


@dataclass(frozen=True)
class TraitSplit:
    """How a trait's groups differ.

    Attributes:
        kappas: the ANOVA of Davani 2022.
        gap: the verdict on representation.
        rates: the verdict on labelling.
        corrected_p: the gap's and the rates' p, corrected across all traits; NaN for two crossed.
        changes_at: minimum numbers of items under which the verdict on representation differs.
        assignment: see `assignment_ratio`.
        crossed: whether the groups come from two traits.
    """

    kappas: GroupComparison
    gap: Gap
    rates: Rates
    corrected_p: tuple[float, float]
    changes_at: list[int]
    assignment: float
    crossed: bool = False


def split_by(
    dataset: Dataset,
    agreement: Agreement,
    release: ReleaseEvidence,
    trait: str,
    crossed_with: str | None = None,
    min_group: int = MIN_GROUP,
) -> TraitSplit:
    """Compare a trait's groups. Those derived from these labels are described but not tested."""
    groups = dataset.groups(trait, crossed_with)
    kappas = compare_groups(agreement.kappa, groups, min_group=min_group)
    rates = compare_rates(dataset, groups, min_group=min_group)
    ratio = assignment_ratio(LabelMatrix.of(dataset), groups)
    if {trait, crossed_with} & set(dataset.derived):
        table = kappas.groups.assign(tested=False)
        kappas = replace(kappas, groups=table, f=nan, p=nan, undefined=CIRCULAR)
        return TraitSplit(
            kappas, Gap(undefined=CIRCULAR), replace(rates, p=nan), (nan, nan), [], ratio
        )

    def corrected_with(kappa_p: float) -> tuple[float, float]:
        """This trait's two corrected p-values, if its uncorrected `kappa_p` were this one."""
        if crossed_with:
            return nan, nan
        tests = release.uncorrected.copy()
        tests.loc[trait, "kappa_p"] = kappa_p
        first, second = correct_tests(tests).loc[trait, TESTS]
        return first, second

    def holds(gap: Gap) -> bool:
        return bool((gap.p if crossed_with else corrected_with(gap.p)[0]) <= LEVEL)

    def gap_with(min_items: int) -> Gap:
        enough = agreement.annotators["items"] >= min_items
        return representation_gap(release.excess[enough], groups, min_group)

    gap, others = gap_with(agreement.rules.min_items), {n: gap_with(n) for n in OTHER_MINIMUMS}
    changes_at = [
        n for n, other in others.items() if not other.undefined and holds(other) != holds(gap)
    ]
    p = corrected_with(gap.p)
    return TraitSplit(kappas, gap, rates, p, changes_at, ratio, bool(crossed_with))
