"""One trait, or two crossed, looked at from every side."""

from dataclasses import dataclass, replace
from math import nan

from dissensus.agreement.assignment import assignment_ratio
from dissensus.agreement.groups import GroupComparison, compare_groups
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.overview import TESTS, trait_overview
from dissensus.agreement.rates import Rates, compare_rates
from dissensus.agreement.release import Release
from dissensus.agreement.representation_gap import Gap, representation_gap
from dissensus.agreement.significance import LEVEL, MIN_GROUP
from dissensus.agreement.summary import Agreement
from dissensus.dataset import Dataset

OTHER_MINIMUMS = (5, 20)
CIRCULAR = "these groups were found in the same labels, so they would differ by construction"


@dataclass(frozen=True)
class TraitSplit:
    """How a trait's groups differ.

    Attributes:
        kappas: the thesis's comparison, by ANOVA.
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
    release: Release,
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

    def corrected(kappa_p: float) -> tuple[float, float]:
        """Both of this trait's p-values, had the first come out like this."""
        if crossed_with:
            return nan, nan
        tests = release.uncorrected.copy()
        tests.loc[trait, "kappa_p"] = kappa_p
        first, second = trait_overview(tests).loc[trait, TESTS]
        return first, second

    def holds(gap: Gap) -> bool:
        return bool((gap.p if crossed_with else corrected(gap.p)[0]) <= LEVEL)

    def gap_with(min_items: int) -> Gap:
        enough = agreement.annotators["items"] >= min_items
        return representation_gap(release.excess[enough], groups, min_group)

    gap, others = gap_with(agreement.rules.min_items), {n: gap_with(n) for n in OTHER_MINIMUMS}
    changes_at = [
        n for n, other in others.items() if not other.undefined and holds(other) != holds(gap)
    ]
    return TraitSplit(kappas, gap, rates, corrected(gap.p), changes_at, ratio, bool(crossed_with))
