"""Agreement in plain sentences."""

import math

import pandas as pd

from dissensus.agreement import readings
from dissensus.agreement.alpha import Alpha
from dissensus.agreement.assignment import FOLLOWS_TRAIT
from dissensus.agreement.erasure import Divide
from dissensus.agreement.groups import GroupComparison
from dissensus.agreement.significance import LEVEL
from dissensus.agreement.split import TraitSplit
from dissensus.agreement.summary import Agreement
from dissensus.scale import Scale
from dissensus.traits import MISSING
from dissensus.wording import count, listing, number, p_value, quoted

RARE = 0.15
MANY_TIES = 0.15

READINGS = {
    readings.IN_STEP: "is represented by the majority about as well as most",
    readings.PERSPECTIVE: "often parts from the majority, but consistently: their labels follow "
    "the items with another threshold, or follow some peers",
    readings.CARELESS: "gave labels that follow neither the items nor any peer, as careless work "
    "would. Read some before you decide",
    readings.ONE_LABEL: "gave the same label every time",
    readings.UNCLEAR: "shares too few labels with others to tell a perspective from noise",
}


def majority_finding(agreement: Agreement) -> str:
    """How much the majority label leaves out."""
    kappa, everyone, rules = agreement.kappa, len(agreement.annotators), agreement.rules
    if math.isnan(agreement.overruled):
        return "Every item with several labels is tied, so there is no majority to compare with."
    whose = "The majority" if rules.own_vote else "The other annotators' majority"
    sentence = f"{whose} overrules {agreement.overruled:.0%} of the labels."
    if kappa.empty:
        reason = agreement.annotators["undefined"].mode()[0]
        sentence += f" No annotator has a kappa with it, most often because of {reason}."
    else:
        among = "" if len(kappa) == everyone else f" among the {len(kappa):,} who have one"
        sentence += (
            f" Annotators' agreement with it (kappa) averages {number(kappa.mean())}{among}; "
            f"labelling at random would score {number(agreement.chance_kappa)}."
        )
    tied = agreement.tied_items / agreement.alpha.items
    if rules.own_vote and rules.ties == "drop" and tied >= MANY_TIES:
        sentence += (
            f" That flatters: the {tied:.0%} of items that are tied hold much of the disagreement, "
            "and aren't counted. Leave the own vote out for a fairer figure."
        )
    return sentence


def alpha_finding(alpha: Alpha) -> str:
    """Alpha beside the raw agreement that it corrects."""
    raw = f"two labels of one item are the same {alpha.raw_agreement:.0%} of the time"
    if alpha.undefined:
        return f"Alpha is undefined: {alpha.undefined}; {raw}."
    sentence = (
        f"Alpha is {number(alpha.value, 3)} ({alpha.level}; 95% interval {number(alpha.low)} to "
        f"{number(alpha.high)}) on {count(alpha.items, 'item')}; {raw}."
    )
    if alpha.rarest_share < RARE and alpha.level == "nominal":
        sentence += (
            f" {quoted([alpha.rarest_label])} is only {alpha.rarest_share:.1%} of the labels, "
            "and a rare label keeps alpha low even when raw agreement is high."
        )
    return sentence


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
        return (
            f"Labels are shown by {trait} but not tested: the groups are too small, or found in "
            "these labels."
        )
    evidence, holds = _evidence(split.rates.p, split.corrected_p[1])
    table = table[table["items"] >= table["items"].max() / 5]  # not the luck of a handful of items
    group = table["difference"].abs().idxmax()
    row = table.loc[group]
    if scale.kind == "ordinal":
        contrast = f"average {row['own']:.2f} where others average {row['others']:.2f}"
    else:
        contrast = (
            f"choose {quoted([row['label']])} {row['own']:.0%} of the time, and others "
            f"{row['others']:.0%}"
        )
    opening = "Groups by {} label" if holds else "No evidence that groups by {} label"
    return (
        f"{opening.format(trait)} the same items differently ({evidence}). "
        f"The widest gap: {quoted([group])} {contrast}."
    )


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
    return (
        f"{quoted([group])} was asked least: it gave {row['share_of_labels']:.1%} of the labels "
        "and "
        f"never saw {1 - row['items_reached']:.0%} of the items. Its busiest member gave "
        f"{row['busiest']:.0%} of its labels."
    )


def cohesion_finding(table: pd.DataFrame) -> str:
    """Which groups agree more, or less, with themselves than with others."""
    if "association_p" not in table or table["association_p"].isna().all():
        return "Cohesion isn't tested: the groups are too small or apart, or found in these labels."
    found = table[table["association_p"] <= LEVEL]
    closer, looser = found.index[found["association"] > 1], found.index[found["association"] <= 1]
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
    how = "only" if math.isinf(ratio) else f"{ratio:.1f} times as many"
    return (
        f"Assignment follows this trait: members of a group share {how} items with each other"
        f"{'' if math.isinf(ratio) else ' as with outsiders'}, which confounds comparisons."
    )


def divide_finding(divide: Divide, first: str, second: str) -> str:
    """How many items two sides would decide differently, beside chance."""
    if not divide.compared:
        return f"No item has a majority of at least two votes from both {first} and {second}."
    found = len(divide.items)
    beyond = found > divide.by_chance + 2 * math.sqrt(divide.by_chance) + 1
    return (
        f"On {found:,} of {count(divide.compared, 'item')}, {first} and {second} have different "
        f"majorities. Chance alone would give about {divide.by_chance:,.0f}"
        + ("." if beyond else ", so these may be no more than that.")
    )


def readings_finding(annotators: pd.DataFrame) -> str:
    """How many annotators are a perspective, and how many may be noise."""
    times = annotators["reading"].value_counts().reindex(READINGS, fill_value=0)
    if times[readings.UNCLEAR] == len(annotators):
        return "No annotator shares enough labels with others to tell a perspective from noise."
    unclear = (
        f" For {times[readings.UNCLEAR]:,} there is too little to tell."
        if times[readings.UNCLEAR]
        else ""
    )
    return (
        f"Of {count(len(annotators), 'annotator')}, {times[readings.PERSPECTIVE]:,} part from the "
        f"majority consistently, and {times[readings.CARELESS]:,} may be careless.{unclear}"
    )


def changes_finding(changes: pd.DataFrame) -> str:
    """What an exclusion does to the majority labels."""
    times = changes["change"].value_counts()
    others = [f"{change}: {times[change]:,}" for change in times.index if change != "flipped"]
    also = f" ({'; '.join(others)})" if others else ""
    return f"Leaving them out flips {count(times.get('flipped', 0), 'majority label')}{also}."


def _evidence(p: float, corrected: float) -> tuple[str, bool]:
    """A p-value in words, and whether it holds; the corrected one decides, if there is one."""
    if math.isnan(corrected):
        return f"{p_value(p)}, not corrected for other comparisons", p <= LEVEL
    return f"{p_value(corrected)}, corrected for all traits", corrected <= LEVEL
