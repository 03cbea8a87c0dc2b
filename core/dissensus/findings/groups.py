"""Findings on differences between groups of annotators."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from dissensus.agreement.groups import BEYOND_TESTING, FOLLOWS_TRAIT, GroupComparison
from dissensus.agreement.items import Divide
from dissensus.agreement.release import CIRCULAR, TraitSplit
from dissensus.agreement.significance import LEVEL
from dissensus.data import Scale
from dissensus.data.traits import MISSING
from dissensus.data.wording import listing
from dissensus.findings.record import Finding, Verdict

WHOSE = "whose {trait:quoted} is {groups[0]:quoted}"
APART = " can't be compared by {trait:quoted}: its groups mostly saw different posts."
CLAIMS = {
    "kappa_p": "the majority sides with some groups more than others",
    "rate_p": "groups label the same posts differently",
}


def means_finding(comparison: GroupComparison) -> Finding | None:
    """The groups whose mean kappa is lowest and highest, if two are large enough to compare."""
    if len(means := comparison.tested["mean_kappa"]) < 2:
        return None
    return Finding(
        "group means",
        "On average the majority sides least with annotators " + WHOSE + " (kappa {least:number}), "
        "and most with {groups[1]:quoted} ({most:number}). That alone doesn't show a real gap.",
        trait=comparison.trait,
        groups=[means.idxmin(), means.idxmax()],
        figures={"least": means.min(), "most": means.max()},
    )


def anova_finding(comparison: GroupComparison) -> Finding:
    """The test of Davani 2022, which no verdict rests on."""
    finding = partial(Finding, "anova", trait=comparison.trait)
    if why := comparison.undefined:
        return finding("There is no ANOVA: {why}.", verdict="untested", figures={"why": why})
    return finding(
        "ANOVA on the kappas, as in Davani 2022: F = {f:number}, {p:p}. It doesn't allow for a "
        "group being given harder items.",
        figures={"f": comparison.f, "p": comparison.p},
        rests_on=list(comparison.members.index),
    )


def gap_finding(split: TraitSplit) -> Finding:
    """Whether the majority represents a trait's groups unequally."""
    gap, finding = split.gap, partial(Finding, "representation gap", trait=split.kappas.trait)
    if gap.undefined:
        wording = "Agreement with the majority isn't tested by {trait:quoted}: {why}."
        return finding(wording, verdict="untested", figures={"why": gap.undefined})
    p, evidence = _deciding_p(gap.p, split.corrected_p[0])
    if _too_far_apart(split, gap.p, split.corrected_p[0]):
        return finding("Agreement with the majority" + APART, verdict="untested")
    figures = {"p": p, "minimums": listing(split.changes_at, last="or")}
    caution = ""
    if split.changes_at:
        caution = " Take care: that changes if a kappa needs {minimums} items."
    finding = partial(finding, rests_on=list(split.kappas.members.index))
    if p <= LEVEL:
        return finding(
            "Over all labels, the majority sides less with annotators " + WHOSE + " than with "
            "those whose {trait:quoted} is {groups[1]:quoted}, even allowing for the posts that "
            "each was given. The gap is {gap:number} in kappa " + evidence + "." + caution,
            verdict="found",
            groups=[gap.worst, gap.best],
            figures=figures | {"gap": gap.size},
        )
    return finding(
        "Over all labels, there is no evidence that the majority sides with one group by "
        "{trait:quoted} more than another "
        + evidence
        + ". A gap too small for this data to show could still be there: up to {bound:number} in "
        "kappa." + caution,
        verdict="not found",
        figures=figures | {"bound": gap.not_ruled_out},
    )


def rates_finding(split: TraitSplit, scale: Scale) -> Finding:
    """Whether a trait's groups label the same items differently."""
    rates, table = split.rates, split.rates.groups.dropna(subset="difference")
    finding = partial(Finding, "label rates", trait=split.kappas.trait, verdict="untested")
    if table.empty:
        return finding(
            "No post was labelled by two groups of {trait:quoted}, so they can't be compared."
        )
    tested = not math.isnan(rates.p)
    if tested and _too_far_apart(split, rates.p, split.corrected_p[1]):
        return finding("Labels" + APART)
    if tested and table["tested"].any():
        table = table[table["tested"]]
    p, evidence = _deciding_p(rates.p, split.corrected_p[1])
    finding = partial(finding, rests_on=list(rates.annotators))
    widest = table.loc[table["difference"].abs().idxmax()]
    labels, figures = contrast(widest, scale)
    if not tested:
        why = CIRCULAR if split.gap.undefined == CIRCULAR else "too few groups are large enough"
        wording = f"Annotators {WHOSE} {labels}. That isn't tested: {why}."
        return finding(wording, groups=[widest.name], figures=figures)
    if p <= LEVEL:
        return finding(
            f"Annotators {WHOSE} {labels}. These groups really do label differently {evidence}.",
            verdict="found",
            groups=[widest.name],
            figures=figures | {"p": p, "difference": widest["difference"]},
            interval=(widest["low"], widest["high"]),
        )
    bound, size = table[["low", "high"]].abs().max(axis=None), "{bound:.2f}"
    if scale.kind != "ordinal":
        bound, size = 100 * bound, "{bound:.0f} percentage points"
    wording = (
        "There is no evidence that groups by {trait:quoted} label the same posts differently "
        f"{evidence}, though a gap of up to {size} can't be ruled out."
    )
    return finding(wording, verdict="not found", figures={"p": p, "bound": bound})


def contrast(rate: Mapping[str, Any], scale: Scale) -> tuple[str, dict[str, Any]]:
    """The wording and figures that end a sentence on some annotators, from a row of `Rates`."""
    figures = {"own": rate["own"], "others": rate["others"], "label": rate["label"]}
    if scale.kind != "ordinal":
        wording = "choose {label:quoted} {own:.0%} of the time; others, on the same items, "
        return wording + "{others:.0%}", figures
    wording = "average {own:.2f}, where others on the same items average {others:.2f}"
    if pd.to_numeric(scale.labels[0], errors="coerce") != scale.numbers[0]:
        wording += " (counting {lowest:quoted} as 0)"
    return wording, figures | {"lowest": scale.labels[0]}


def overview_findings(traits: pd.DataFrame) -> list[Finding]:
    """For each kind of difference, which traits show it."""
    findings = []
    for column, claim in CLAIMS.items():
        found, tested = list(traits.index[traits[column] <= LEVEL]), traits[column].count()
        finding = partial(Finding, "all traits", figures={"traits": found, "tested": tested})
        if found:
            findings.append(finding("By {traits:quoted}, " + claim + ".", verdict="found"))
        elif tested:
            wording = "No evidence that " + claim + ", in {tested:count trait}."
            findings.append(finding(wording, verdict="not found"))
        else:
            wording = "Too little data to tell whether " + claim + "."
            findings.append(finding(wording, verdict="untested"))
    return findings


def coverage_finding(coverage: pd.DataFrame, trait: str) -> Finding:
    """The group that was asked least."""
    named = coverage.drop(MISSING, errors="ignore") if len(coverage) > 1 else coverage
    row = named.loc[named["items_reached"].idxmin()]
    if row["items_reached"] >= 0.99:
        wording = (
            "Every group saw all or nearly all of the posts. At most {busiest:.0%} of a group's "
            "labels come from one of its members."
        )
        row = coverage.loc[coverage["busiest"].idxmax()]
    else:
        wording = (
            "{unseen:.0%} of the posts were seen by nobody " + WHOSE + ". That group gave "
            "{share_of_labels:.1%} of the labels, {busiest:.0%} of them from its busiest member."
        )
    figures = row.to_dict() | {"unseen": 1 - row["items_reached"]}
    return Finding("coverage", wording, trait=trait, groups=[row.name], figures=figures)


def cohesion_finding(table: pd.DataFrame, trait: str) -> Finding:
    """Which groups agree more, or less, with themselves than with others."""
    finding = partial(Finding, "cohesion", trait=trait, verdict="untested")
    if table.empty:
        return finding("Cohesion needs a group of at least two annotators.")
    if "association_p" not in table:
        return finding(f"These indices aren't tested: {CIRCULAR}.")
    if table["association_p"].isna().all():
        return finding(
            "These indices aren't tested: no large enough group shares items with others."
        )
    if (found := table[table["association_p"] <= LEVEL]).empty:
        wording = "No evidence that any group agrees more with itself than with others."
        return finding(wording, verdict="not found")
    higher = found["irr"] > found["xrr"]
    sides = {"higher": list(found.index[higher]), "lower": list(found.index[~higher])}
    wording = " ".join(
        f"Agreement within {{{side}:quoted}} is {side} than with everyone else."
        for side, groups in sides.items()
        if groups
    )
    return finding(wording, verdict="found", groups=list(found.index), figures=sides)


def assignment_warning(split: TraitSplit) -> Finding | None:
    """That items were handed out along a trait, if they were."""
    if not (ratio := split.assignment) >= FOLLOWS_TRAIT:
        return None
    shares = "{ratio:.1f} times as many items with each other as with outsiders"
    if math.isinf(ratio):
        shares = "items only with each other"
    wording = (
        f"Assignment follows this trait: members of a group share {shares}. "
        "A gap between groups may come from the posts that they were given."
    )
    return Finding("assignment", wording, trait=split.kappas.trait, figures={"ratio": ratio})


def divide_finding(divide: Divide, trait: str, first: str, second: str | None) -> Finding:
    """How many items a group would decide otherwise than a second one, or than the whole pool."""
    figures = {"differ": len(divide.items), "of": divide.compared, "chance": divide.by_chance}
    groups, items = [first] if second is None else [first, second], list(divide.items.index)
    finding = partial(Finding, "divide", trait=trait, groups=groups, figures=figures, items=items)
    other = "the whole pool" if second is None else "those for whom it is {groups[1]:quoted}"
    if not divide.compared:
        wording = f"No post has a majority of two votes or more from both annotators {WHOSE} and "
        wording += other + "."
        return finding(wording, verdict="untested")
    wording = "On {differ:,} of {of:count post}, annotators " + WHOSE
    wording += f" would decide otherwise than {other}. "
    if math.isnan(divide.by_chance):
        wording += "These groups were found in the same labels, so that is no test."
        return finding(wording, verdict="untested")
    ending = "." if divide.well_beyond_chance else ", so these may be no more than that."
    return finding(wording + "Chance alone would give about {chance:,.0f}" + ending)


def combined(
    kind: str, wording: str, parts: list[Finding], verdict: Verdict = "described"
) -> Finding:
    """One sentence that lists its `parts`, and so gives all their groups, of whichever traits."""
    groups = [group for part in parts for group in part.groups]
    trait = parts[0].trait if len({part.trait for part in parts}) == 1 else None
    figures = {"parts": parts, "count": len(parts)}
    return Finding(kind, wording, verdict=verdict, trait=trait, groups=groups, figures=figures)


def _too_far_apart(split: TraitSplit, p: float, corrected: float) -> bool:
    """Whether nothing was found among groups that share too few items; see `correct_tests`."""
    found = (p if split.crossed else corrected) <= LEVEL
    return split.assignment > BEYOND_TESTING and not found


def _deciding_p(p: float, corrected: float) -> tuple[float, str]:
    """The corrected p-value if there is one, else the plain one; and the wording for it."""
    if math.isnan(corrected):
        return p, "({p:p}, not corrected for other comparisons)"
    return corrected, "({p:p}, corrected for all traits)"
