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
from dissensus.agreement.items import most_erased
from dissensus.agreement.kappa import Agreement, excess_kappa
from dissensus.agreement.majority import firmness
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.rates import Rates, compare_rates, rates_p
from dissensus.agreement.significance import LEVEL, MIN_GROUP, corrected
from dissensus.data.dataset import Dataset
from dissensus.data.wording import count, listing, number, quoted

Form = Literal["majority", "soft", "annotator-level"]
MOSTLY_FIRM = 0.9
FEW_VOTES = 3
ADVICE: dict[Form, str] = {
    "majority": "Yes, with each item's votes beside it",
    "soft": "Not on its own: release each item's votes as soft labels",
    "annotator-level": "Not on its own: release every annotator's labels, under pseudonyms",
}
TESTS = ["kappa_p", "rate_p"]
COLUMNS = ["least_represented", "kappa_gap", "not_ruled_out", *TESTS, "assignment"]
OTHER_MINIMUMS = (5, 20)
CIRCULAR = "these groups were found in the same labels, so they would differ by construction"


@dataclass(frozen=True)
class Release:
    """The case for and against releasing the majority label.

    Attributes:
        form: the form of release to prefer.
        items: each item's firmness.
        traits, uncorrected: the tests of all traits, with and without correction.
        excess: each annotator's kappa beyond what their items would give anybody, however few.
        left_out, cannot_tell: in sentences.
    """

    form: Form
    items: pd.DataFrame
    traits: pd.DataFrame
    uncorrected: pd.DataFrame
    excess: pd.Series
    left_out: list[str]
    cannot_tell: list[str]

    @property
    def counts(self) -> pd.Series:
        """How many items are firm, fragile, tied, or have a single label."""
        return self.items["state"].value_counts(sort=False)

    @property
    def answer(self) -> str:
        """The advice and its main reason."""
        counts = self.counts
        parts = [f"{counts[state]:,} {state}" for state in ("firm", "fragile", "tied")]
        if single := counts["single label"]:
            parts.append(f"{single:,} with a single label")
        return f"{ADVICE[self.form]}. Of {count(len(self.items), 'item')}: {listing(parts)}."


def judge_release(
    dataset: Dataset, agreement: Agreement, *, min_group: int = MIN_GROUP, seed: int = 0
) -> Release:
    """Prefer annotator-level labels if a group is left out or labels differently.

    Otherwise prefer soft labels, unless nine majorities in ten are firm.
    """
    items = firmness(dataset)
    excess = excess_kappa(dataset, replace(agreement.rules, min_items=1), seed=seed)
    tests = trait_tests(dataset, excess[agreement.kappa.index], min_group, seed)
    traits = trait_overview(tests)
    form: Form = "majority" if (items["state"] == "firm").mean() >= MOSTLY_FIRM else "soft"
    if (traits[TESTS] <= LEVEL).any(axis=None):
        form = "annotator-level"
    left_out = _left_out(dataset, agreement, traits)
    return Release(
        form, items, traits, tests, excess, left_out, _cannot_tell(dataset, agreement, traits)
    )


def _left_out(dataset: Dataset, agreement: Agreement, traits: pd.DataFrame) -> list[str]:
    sentences = [
        f"By {quoted([row.Index])}, {quoted([row.least_represented])} is represented worst: by "
        f"{number(row.kappa_gap)} in kappa."
        for row in traits[traits["kappa_p"] <= LEVEL].itertuples()
    ]
    if not sentences and (tested := int(traits["kappa_p"].count())):
        sentences.append(
            f"No evidence that a group is represented worse, in {count(tested, 'trait')}."
        )
    if differing := list(traits.index[traits["rate_p"] <= LEVEL]):
        sentences.append(f"Groups label the same items differently by {quoted(differing, most=4)}.")
    if len(kappa := agreement.kappa) and (below := int((kappa <= agreement.chance_kappa).sum())):
        sentences.append(
            f"{below:,} of {count(len(kappa), 'annotator')} are represented no better than someone "
            "who labels at random."
        )
    if traits[TESTS].isna().all(axis=None):  # too few people to test, but their votes still show
        for trait in traits.index[traits["assignment"].notna()]:
            group, erased = most_erased(dataset, dataset.groups(trait), agreement.rules.ties)
            if erased.well_beyond_chance:
                sentences.append(
                    f"By {quoted([trait])}, {quoted([group])} is overruled on "
                    f"{count(len(erased.items), 'item')}, where chance gives about "
                    f"{erased.by_chance:,.0f}. "
                    "They are too few to say the same of people like them."
                )
    return sentences or ["This data points to nobody, within the limits of what it can tell."]


def _cannot_tell(dataset: Dataset, agreement: Agreement, traits: pd.DataFrame) -> list[str]:
    sentences = []
    everyone, typical = len(dataset.annotators), dataset.votes().sum(axis=1).median()
    if without := everyone - len(agreement.kappa):
        labels = dataset.annotations.groupby("annotator").size().median()
        sentences.append(
            f"How well {without:,} of {count(everyone, 'annotator')} are represented: kappa needs "
            f"{agreement.rules.min_items} varied items, and the median annotator has {labels:g}."
        )
    if typical <= FEW_VOTES:
        sentences.append(
            f"Whether firm labels would hold in a wider pool: items have about {typical:g} votes."
        )
    apart = traits["assignment"] > BEYOND_TESTING
    if unseen := list(traits.index[apart & traits[TESTS].isna().any(axis=1)]):
        names = quoted(unseen, most=3, last="or")
        sentences.append(f"Whether groups by {names} differ: they mostly saw different items.")
    if traits.empty:
        sentences.append("Whether any group is left out: there are no annotator traits.")
    elif untested := list(traits.index[traits["kappa_p"].isna() & ~apart]):
        names = "any trait" if len(untested) == len(traits) else quoted(untested, most=3, last="or")
        sentences.append(
            f"Whether kappa differs by {names}: too few annotators in each group have one."
        )
    if len(open_gaps := traits["not_ruled_out"][traits["kappa_p"] > LEVEL]):
        sentences.append(
            f"Whether there are gaps too faint to show: up to {number(open_gaps.max())} in kappa "
            f"can't be ruled out ({open_gaps.idxmax()})."
        )
    return [*sentences, "What people who aren't in this pool would say."]


def trait_tests(
    dataset: Dataset, excess: pd.Series, min_group: int = MIN_GROUP, seed: int = 0
) -> pd.DataFrame:
    """A row for each trait that wasn't derived from these labels, as yet uncorrected.

    `kappa_p` is for the majority representing its groups unequally, and `rate_p` for their
    labelling the same items differently.
    """
    labels, rows = LabelMatrix.of(dataset), {}
    for trait in dataset.traits:
        if trait not in dataset.derived:
            groups = dataset.groups(trait)
            gap = representation_gap(excess, groups, min_group)
            tests = gap.p, rates_p(labels, groups, min_group, seed=seed)
            ratio = assignment_ratio(labels, groups)
            rows[trait] = (gap.worst or np.nan, gap.size, gap.not_ruled_out, *tests, ratio)
    table = pd.DataFrame(rows.values(), pd.Index(rows, name="trait"), COLUMNS)
    return table.astype(dict.fromkeys(COLUMNS, float) | {"least_represented": "str"})


def trait_overview(tests: pd.DataFrame) -> pd.DataFrame:
    """The tests, corrected for their number over all traits and both questions.

    Both compare people on the same items. Where groups mostly saw different ones, a difference
    that shows is still real, but its absence says nothing, and is left undefined.
    """
    table = tests.copy()
    table[TESTS] = corrected(pd.Series(tests[TESTS].to_numpy().ravel())).to_numpy().reshape(-1, 2)
    apart = table["assignment"] > BEYOND_TESTING
    table.loc[apart & ~(table["kappa_p"] <= LEVEL), COLUMNS[:4]] = np.nan
    table.loc[apart & ~(table["rate_p"] <= LEVEL), "rate_p"] = np.nan
    return table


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
