"""Findings on how often people are outvoted, by the label that they gave and by their group."""

import math
from functools import partial

import pandas as pd

from dissensus.agreement.groups import BEYOND_TESTING
from dissensus.agreement.outvoted import Outvoting
from dissensus.agreement.release import CIRCULAR, TraitSplit
from dissensus.agreement.significance import LEVEL
from dissensus.findings.groups import WHOSE
from dissensus.findings.record import Finding

COMPARISON = (
    "When annotators " + WHOSE + " label a post {label:quoted}, they are outvoted {share:.0%} of "
    "the time ({outvoted:,.0f} of {votes:count vote}), against {other_share:.0%} for everyone else "
    "({other_outvoted:,.0f} of {other_votes:,.0f})."
)


def lead_findings(overall: Finding, gap: Finding | None) -> list[Finding]:
    """What to open with: a real gap between groups by itself, or else everyone's figure first."""
    if gap is None:
        return [overall]
    return [gap] if gap.verdict == "found" and "label" in gap.figures else [overall, gap]


def outvoted_finding(outvoting: Outvoting) -> Finding:
    """Which label loses to the majority most often, whoever gives it."""
    table, finding = outvoting.labels, partial(Finding, "outvoted label")
    if table.empty:
        wording = "Every post with several labels is tied, so nobody wins and nobody is outvoted."
        return finding(wording, verdict="untested")
    if (label := outvoting.most_outvoted) is None:
        wording = "Nobody is outvoted: all {votes:,} votes on posts with a majority agree with it."
        return finding(wording, figures={"votes": table["votes"].sum()})
    wording = (
        "People who label a post {label:quoted} are outvoted {share:.0%} of the time "
        "({outvoted:,.0f} of {votes:count vote})"
    )
    figures = table.loc[label].to_dict() | {"label": label}
    if len(rest := table.drop(label)):
        wording += ", against {other_share:.0%} for "
        wording += "{other_label:quoted}" if len(rest) == 1 else "the other labels"
        figures["other_share"] = rest["outvoted"].sum() / rest["votes"].sum()
        figures["other_label"] = rest.index[0]
    return finding(wording + ".", figures=figures, items=list(outvoting.items(label=label)))


def outvoted_gap_finding(
    outvoting: Outvoting, table: pd.DataFrame, split: TraitSplit
) -> Finding | None:
    """Whether a group is outvoted more than the rest; None if nobody is outvoted.

    A gap is real only if one of the trait's corrected tests singles out that group, and the gap's
    own interval is above zero.

    Args:
        table: from `compare_outvoting`, for the groups of `split`.
    """
    if (label := outvoting.most_outvoted) is None:
        return None
    finding = partial(Finding, "outvoted group", trait=split.kappas.trait)

    def comparing(cell: tuple[str, str], ending: str, *, found: bool = False) -> Finding:
        row, (group, label) = table.loc[cell], cell
        return finding(
            COMPARISON + ending,
            verdict="found" if found else "untested",
            groups=[group],
            figures=row.drop(["low", "high"]).to_dict() | {"label": label},
            interval=None if math.isnan(row["low"]) else (row["low"], row["high"]),
            rests_on=outvoting.givers(label),
        )

    unequal, differently = (p <= LEVEL for p in split.corrected_p)
    rates = split.rates.groups
    differing = list(rates.index[(rates["low"] > 0) | (rates["high"] < 0)]) if differently else []
    for named in ([split.gap.worst] if unequal else [], differing):
        clear = table["low"][(table["low"] > 0) & table.index.isin(named, level="group")]
        if len(clear):
            shaky = split.changes_at and clear.idxmax()[0] not in differing
            ending = " That gap is real: it is too large to be chance."
            if shaky:
                ending = " That gap looks real, but it depends on who has enough labels to count."
            return comparing(clear.idxmax(), ending, found=True)
    if unequal:
        return finding(
            "Over all labels, the majority really does side less with annotators " + WHOSE + ", "
            "though no one label clearly accounts for that.",
            verdict="found",
            groups=[split.gap.worst],
            rests_on=list(split.kappas.members.index),
        )
    on_label = table[table.index.isin([label], level="label")].dropna(subset="difference")
    if why := _why_untested(split, on_label):
        if (sized := on_label.dropna(subset="low")).empty:
            wording = "Whether that depends on {trait:quoted} isn't tested: " + why + "."
            return finding(wording, verdict="untested")
        return comparing(sized["difference"].idxmax(), " That gap isn't tested: " + why + ".")
    wording = "There is no evidence that any group by {trait:quoted} is outvoted more than the rest"
    if differently:
        wording = (
            "Groups by {trait:quoted} label posts differently, but none is clearly outvoted more"
        )
    bound = 100 * on_label[["low", "high"]].abs().max(axis=None)
    return finding(
        wording + ", though a gap of up to {bound:.0f} percentage points on {label:quoted} can't "
        "be ruled out.",
        verdict="not found",
        figures={"label": label, "bound": math.ceil(bound)},
        rests_on=outvoting.givers(label),
    )


def _why_untested(split: TraitSplit, on_label: pd.DataFrame) -> str | None:
    if split.gap.undefined == CIRCULAR:
        return CIRCULAR
    if split.assignment > BEYOND_TESTING:
        return "the groups mostly saw different posts"
    if split.crossed:
        return "two traits can be crossed in so many ways that some gap would show by chance"
    if on_label["low"].isna().all() or all(map(math.isnan, split.corrected_p)):
        return "too few groups have enough annotators"
    return None
