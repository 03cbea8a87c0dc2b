"""One trait, or two crossed, looked at from every side."""

from dataclasses import dataclass, replace
from math import nan

from dissensus.agreement.assignment import assignment_ratio
from dissensus.agreement.groups import GroupComparison, compare_groups
from dissensus.agreement.kappa import annotator_kappas, excess_kappa
from dissensus.agreement.matrix import LabelMatrix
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
    """

    kappas: GroupComparison
    gap: Gap
    rates: Rates
    corrected_p: tuple[float, float]
    changes_at: list[int]
    assignment: float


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

    gap = representation_gap(release.excess, groups, min_group)
    lenient = replace(agreement.rules, min_items=1)
    excess, items = excess_kappa(dataset, lenient), annotator_kappas(dataset, lenient)["items"]
    others = {n: representation_gap(excess[items >= n], groups, min_group) for n in OTHER_MINIMUMS}
    changes_at = [
        n
        for n, other in others.items()
        if not other.undefined and (other.p <= LEVEL) != (gap.p <= LEVEL)
    ]
    in_overview = not crossed_with and min_group == MIN_GROUP
    kappa_p, rate_p = (
        release.traits.loc[trait, ["kappa_p", "rate_p"]] if in_overview else (nan, nan)
    )
    return TraitSplit(kappas, gap, rates, (kappa_p, rate_p), changes_at, ratio)
