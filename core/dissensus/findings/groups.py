"""Differences between groups, in plain sentences."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from dissensus.agreement.groups import BEYOND_TESTING, FOLLOWS_TRAIT, GroupComparison
from dissensus.agreement.items import Divide
from dissensus.agreement.release import CIRCULAR, TraitSplit
from dissensus.agreement.significance import LEVEL
from dissensus.data.dataset import Dataset
from dissensus.data.scale import Scale
from dissensus.data.traits import MISSING
from dissensus.data.wording import count, listing, number, p_value, quoted


def anova_finding(comparison: GroupComparison) -> str:
    """The thesis's test, which no verdict rests on."""
    if comparison.undefined:
        return f"There is no ANOVA: {comparison.undefined}."
    return (
        f"ANOVA on the kappas, as in the thesis: F = {number(comparison.f)}, "
        f"{p_value(comparison.p)}. It doesn't allow for a group being given harder items."
    )


def gap_finding(split: TraitSplit) -> str:
    """Whether the majority represents a trait's groups unequally."""
    gap, trait = split.gap, quoted([split.kappas.trait])
    if gap.undefined:
        return f"Kappa isn't tested by {trait}: {gap.undefined}."
    if _too_far_apart(split, gap.p, split.corrected_p[0]):
        return f"Kappa can't be compared by {trait}: its groups mostly saw different items."
    evidence, holds = _evidence(gap.p, split.corrected_p[0])
    if holds:
        sentence = (
            f"By {trait}, the majority represents {quoted([gap.worst])} worse than "
            f"{quoted([gap.best])}: by {number(gap.size)} in kappa, allowing for the items that "
            f"each was given ({evidence})."
        )
    else:
        sentence = (
            f"No evidence that the majority represents groups by {trait} unequally ({evidence}), "
            f"though a gap of up to {number(gap.not_ruled_out)} in kappa can't be ruled out."
        )
    if split.changes_at:
        minimums = listing(split.changes_at, last="or")
        sentence += f" Take care: that changes if a kappa needs {minimums} items."
    return sentence


def rates_finding(split: TraitSplit, scale: Scale) -> str:
    """Whether a trait's groups label the same items differently."""
    table, trait = split.rates.groups.dropna(subset="difference"), quoted([split.kappas.trait])
    if table.empty:
        return f"No item was labelled by two groups of {trait}, so they can't be compared."
    if math.isnan(split.rates.p):
        group = table["difference"].abs().idxmax()
        why = CIRCULAR if split.gap.undefined == CIRCULAR else "too few groups are large enough"
        return (
            f"Annotators in {quoted([group])} {contrast(table.loc[group], scale)}. That isn't "
            f"tested: {why}."
        )
    if _too_far_apart(split, split.rates.p, split.corrected_p[1]):
        return f"Labels can't be compared by {trait}: its groups mostly saw different items."
    evidence, holds = _evidence(split.rates.p, split.corrected_p[1])
    table = table[table["tested"]] if table["tested"].any() else table
    group = table["difference"].abs().idxmax()
    widest = f"annotators in {quoted([group])} {contrast(table.loc[group], scale)}"
    if holds:
        return (
            f"Groups by {trait} label the same items differently ({evidence}). Most of all, "
            f"{widest}."
        )
    bound = table[["low", "high"]].abs().max(axis=None)
    size = f"{bound:.2f}" if scale.kind == "ordinal" else f"{100 * bound:.0f} percentage points"
    return (
        f"No evidence that groups by {trait} label the same items differently ({evidence}), though "
        f"a gap of up to {size} can't be ruled out."
    )


def contrast(rate: Mapping[str, Any], scale: Scale) -> str:
    """A row of `Rates.groups` as the end of a sentence about some annotators."""
    own, others = rate["own"], rate["others"]
    if scale.kind == "ordinal":
        lowest = scale.labels[0]
        by_rank = pd.to_numeric(lowest, errors="coerce") != scale.numbers[0]
        key = f" (counting {quoted([lowest])} as 0)" if by_rank else ""
        return f"average {own:.2f}, where others on the same items average {others:.2f}{key}"
    label = quoted([rate["label"]])
    return f"choose {label} {own:.0%} of the time; others, on the same items, {others:.0%}"


def overview_finding(traits: pd.DataFrame) -> str:
    """Which traits show either kind of difference."""
    claims = {
        "kappa_p": "the majority represents groups unequally",
        "rate_p": "groups label the same items differently",
    }
    sentences = []
    for column, claim in claims.items():
        found, tested = traits.index[traits[column] <= LEVEL], traits[column].count()
        if len(found):
            sentences.append(f"By {quoted(found)}, {claim}.")
        elif tested:
            sentences.append(f"No evidence that {claim}, in {count(tested, 'trait')}.")
        else:
            sentences.append(f"Too little data to tell whether {claim}.")
    return " ".join(sentences)


def coverage_finding(coverage: pd.DataFrame) -> str:
    """The group that was asked least."""
    group = (
        coverage["items_reached"].drop(MISSING, errors="ignore").idxmin()
        if len(coverage) > 1
        else coverage.index[0]
    )
    row = coverage.loc[group]
    if row["items_reached"] >= 0.99:
        return (
            "Every group saw all or nearly all of the items. At most "
            f"{coverage['busiest'].max():.0%} of a group's labels come from one of its members."
        )
    return (
        f"{quoted([group])} never saw {1 - row['items_reached']:.0%} of the items. It gave "
        f"{row['share_of_labels']:.1%} of the labels, {row['busiest']:.0%} of them from its "
        "busiest member."
    )


def cohesion_finding(table: pd.DataFrame) -> str:
    """Which groups agree more, or less, with themselves than with others."""
    if table.empty:
        return "Cohesion needs a group of at least two annotators."
    if "association_p" not in table:
        return f"These indices aren't tested: {CIRCULAR}."
    if table["association_p"].isna().all():
        return "These indices aren't tested: no large enough group shares items with others."
    found = table[table["association_p"] <= LEVEL]
    higher = found["irr"] > found["xrr"]
    closer, looser = found.index[higher], found.index[~higher]
    parts = [
        f"Agreement within {quoted(groups)} is {side} than with everyone else."
        for groups, side in ((closer, "higher"), (looser, "lower"))
        if len(groups)
    ]
    return " ".join(parts) or "No evidence that any group agrees more with itself than with others."


def assignment_warning(ratio: float) -> str | None:
    """That items were handed out along a trait, if they were."""
    if not ratio >= FOLLOWS_TRAIT:
        return None
    shares = f"{ratio:.1f} times as many items with each other as with outsiders"
    if math.isinf(ratio):
        shares = "items only with each other"
    return (
        f"Assignment follows this trait: members of a group share {shares}, "
        "which confounds comparisons."
    )


def divide_finding(divide: Divide, first: str, second: str) -> str:
    """How many items two sides would decide differently, beside chance."""
    if not divide.compared:
        return f"No item has a majority of at least two votes from both {first} and {second}."
    found = len(divide.items)
    sentence = (
        f"On {found:,} of {count(divide.compared, 'item')}, {first} and {second} have different "
        "majorities."
    )
    if math.isnan(divide.by_chance):
        return f"{sentence} These groups were found in the same labels, so that is no test."
    doubt = "" if divide.well_beyond_chance else ", so these may be no more than that"
    return f"{sentence} Chance alone would give about {divide.by_chance:,.0f}{doubt}."


def lost_groups_warning(before: Dataset, after: Dataset) -> str | None:
    """That an exclusion silences whole groups, if it does."""
    lost = [
        f"{quoted([group])} ({trait})"
        for trait in before.traits
        for group, size in before.groups(trait).value_counts().items()
        if size > 1 and group not in after.groups(trait).unique()
    ]
    if not lost:
        return None
    return (
        f"The exclusion removes everyone in {listing(lost, most=3)}. Nothing below speaks for them."
    )


def _too_far_apart(split: TraitSplit, p: float, corrected: float) -> bool:
    """Whether finding nothing would say nothing; see `trait_overview`."""
    found = (p if split.crossed else corrected) <= LEVEL
    return split.assignment > BEYOND_TESTING and not found


def _evidence(p: float, corrected: float) -> tuple[str, bool]:
    """A p-value in words, and whether it holds; the corrected one decides, if there is one."""
    if math.isnan(corrected):
        return f"{p_value(p)}, not corrected for other comparisons", p <= LEVEL
    return f"{p_value(corrected)}, corrected for all traits", corrected <= LEVEL
