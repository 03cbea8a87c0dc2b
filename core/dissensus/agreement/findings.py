"""Agreement in plain sentences."""

import math

from dissensus.agreement.alpha import Alpha
from dissensus.agreement.groups import GroupComparison
from dissensus.agreement.summary import Agreement
from dissensus.wording import count, number, p_value, quoted

RARE = 0.15


def majority_finding(agreement: Agreement) -> str:
    """How much the majority label leaves out."""
    kappa, everyone = agreement.kappa, len(agreement.annotators)
    if math.isnan(agreement.overruled):
        return "Every item with several labels is tied, so there is no majority to compare with."
    whose = "The majority" if agreement.rules.own_vote else "The other annotators' majority"
    opening = f"{whose} overrules {agreement.overruled:.0%} of the labels"
    if kappa.empty:
        reason = agreement.annotators["undefined"].mode()[0]
        return f"{opening}. No annotator has a kappa with it, most often because of {reason}."
    among = "" if len(kappa) == everyone else f", among the {len(kappa):,} who have one"
    return (
        f"{opening}. Annotators' agreement with it (kappa) averages {number(kappa.mean())} and "
        f"runs from {number(kappa.min())} to {number(kappa.max())}{among}."
    )


def alpha_finding(alpha: Alpha) -> str:
    """Alpha beside the raw agreement that it corrects."""
    raw = f"two labels of one item are the same {alpha.raw_agreement:.0%} of the time"
    if alpha.undefined:
        return f"Alpha is undefined: {alpha.undefined}; {raw}."
    sentence = f"Alpha is {number(alpha.value, 3)} on {count(alpha.items, 'item')}; {raw}."
    if alpha.rarest_share < RARE and alpha.level == "nominal":
        sentence += (
            f" {quoted([alpha.rarest_label])} is only {alpha.rarest_share:.1%} of the labels, "
            "and a rare label keeps alpha low even when raw agreement is high."
        )
    return sentence


def anova_finding(comparison: GroupComparison) -> str:
    """Whether mean kappa differs between a trait's groups, as the thesis tests it."""
    trait = comparison.trait
    if comparison.undefined:
        return f"Groups by {trait} can't be compared: {comparison.undefined}."
    means = comparison.tested["mean_kappa"]
    test = f"ANOVA F = {number(comparison.f)}, {p_value(comparison.p)}"
    span = (
        f"from {number(means.min())} for {quoted([means.idxmin()])} "
        f"to {number(means.max())} for {quoted([means.idxmax()])}"
    )
    if comparison.p < 0.05:
        return f"Mean kappa differs by {trait}, {span} ({test})."
    return f"No evidence that mean kappa differs by {trait}: it runs {span} ({test})."
