"""Findings on the agreement coefficients: which to report, why they differ, and on which labels."""

import pandas as pd

from dissensus.agreement.coefficients import Coefficients
from dissensus.data import Scale
from dissensus.data.wording import number
from dissensus.findings.record import Finding
from dissensus.importing.values import all_numbers

NAMES = {
    "percent_agreement": "Percent agreement",
    "krippendorff_alpha": "Krippendorff's alpha",
    "fleiss_kappa": "Fleiss' kappa",
    "cohen_kappa": "Cohen's kappa",
    "gwet_ac": "Gwet's AC1",
    "brennan_prediger": "Brennan–Prediger",
    "icc_1_1": "ICC(1,1)",
    "icc_a_1": "ICC(A,1)",
    "icc_c_1": "ICC(C,1)",
    "icc_1_k": "ICC(1,k)",
    "icc_a_k": "ICC(A,k)",
    "icc_c_k": "ICC(C,k)",
}
WEIGHTED_NAMES = {
    "percent_agreement": "Weighted percent agreement",
    "fleiss_kappa": "Weighted Fleiss' kappa",
    "cohen_kappa": "Weighted Cohen's kappa",
    "gwet_ac": "Gwet's AC2",
    "brennan_prediger": "Weighted Brennan–Prediger",
}
MEANINGS = {
    "percent_agreement": "How often two people agree on a post, luck included",
    "krippendorff_alpha": "Beyond luck, for any number of labels a post",
    "fleiss_kappa": "Beyond the luck of guessing at everyone's usual rates",
    "cohen_kappa": "Beyond the luck of two people guessing at their own rates",
    "gwet_ac": "Beyond luck, if people guess only on hard posts",
    "brennan_prediger": "Beyond the luck of picking any label equally often",
    "icc_1_1": "How reliable one person's label is",
    "icc_a_1": "The same for this panel; being stricter counts as disagreeing",
    "icc_c_1": "The same for this panel; being stricter is forgiven",
    "icc_1_k": "How reliable the average of a post's labels is",
    "icc_a_k": "The same for this panel; being stricter counts as disagreeing",
    "icc_c_k": "The same for this panel; being stricter is forgiven",
}
REASONS = {
    "cohen_kappa": "the same two people labelled the posts",
    "fleiss_kappa": "every post has {fewest} labels",
    "icc_1_1": "the labels are scores, and the posts had different annotators",
    "icc_a_1": "the labels are scores, and everyone labelled every post",
}
NOTABLE = 0.05  # a difference between two coefficients


def name_of(coefficient: str, scale: Scale) -> str:
    """What a paper calls a row of `Coefficients.table` on this scale."""
    weighted = WEIGHTED_NAMES if scale.kind == "ordinal" else {}
    return weighted.get(coefficient, NAMES[coefficient])


def coefficient_findings(result: Coefficients, *, with_raw: bool = True) -> list[Finding]:
    """All that there is to say, with the finding that leads first.

    Args:
        with_raw: whether to say how often people agree, which `alpha_finding` says too.
    """
    found = [
        unordered_finding(result.scale),
        rare_label_finding(result),
        suited_finding(result, with_raw=with_raw),
        spread_finding(result),
        None if result.rare_label else labels_finding(result),
        confusion_finding(result),
    ]
    return [finding for finding in found if finding]


def unordered_finding(scale: Scale) -> Finding | None:
    """A caution if the labels are numbers that were imported as unordered categories."""
    if scale.kind != "nominal" or len(scale) < 3 or not all_numbers(scale.labels):
        return None
    wording = (
        "These labels are numbers, but were imported without an order, so a near miss counts as "
        "full disagreement. If they are a scale, import them again as one before you report any "
        "of this."
    )
    return Finding("unordered numbers", wording)


def suited_finding(result: Coefficients, *, with_raw: bool = True) -> Finding:
    """How often people agree, and the coefficient to report for it."""
    row, (fewest, most) = result.table.loc[result.suited], result.per_item
    figures = {"name": name_of(result.suited, result.scale), "value": row["value"]}
    figures |= {"fewest": fewest, "most": most}
    figures["percent"] = result.table.at["percent_agreement", "value"]
    if pd.isna(row["value"]):
        wording = (
            "Report only that agreement is {percent:.0%}. The other coefficients need several "
            "posts with two labels, and more than one label in use."
        )
        return Finding("coefficient", wording, verdict="untested", figures=figures)
    ordinal = result.scale.kind == "ordinal"
    for_alpha = "the labels have an order" if ordinal else "posts have {fewest} to {most} labels"
    figures["percent"] = result.raw_agreement
    opening = "Two people give a post the same label {percent:.0%} of the time. "
    opening = opening if with_raw and not result.scale.is_long else ""
    wording = (
        f"{opening}Since {REASONS.get(result.suited, for_alpha)}, the figure to report is "
        "{name}: {value:number} ({low:number} to {high:number}), where 0 is what luck would give "
        "and 1 is full agreement."
    )
    return Finding("coefficient", wording, figures=figures, interval=(row["low"], row["high"]))


def rare_label_finding(result: Coefficients) -> Finding | None:
    """Agreement on a rare label, which says more than any coefficient over all labels."""
    if (label := result.rare_label) is None:
        return None
    row = result.labels.loc[label]
    wording = (
        "When one annotator says {label:quoted}, a second says so too {agreement:.0%} of the time "
        "({low:.0%} to {high:.0%}). Lead with that: the label is only {share:.1%} of all labels, "
        "so overall agreement mostly counts the posts that nobody gave it."
    )
    figures = {"label": label, "agreement": row["agreement"], "share": row["share"]}
    return Finding("rare label", wording, figures=figures, interval=(row["low"], row["high"]))


def spread_finding(result: Coefficients) -> Finding | None:
    """Why the coefficients differ: each puts another amount of the agreement down to luck."""
    table, shares = result.table, result.labels["share"]
    fleiss, gwet = table.loc["fleiss_kappa"], table.loc["gwet_ac"]
    if pd.isna(fleiss["value"]):
        return None
    figures = {
        "percent": table.at["percent_agreement", "value"],
        "kappa": fleiss["value"],
        "kappa_chance": fleiss["chance"],
        "name": name_of("gwet_ac", result.scale),
        "gwet": gwet["value"],
        "gwet_chance": gwet["chance"],
        "commonest": shares.idxmax(),
        "share": shares.max(),
    }
    wording = ""
    if result.scale.kind == "ordinal":
        wording = "With partial credit for near misses, agreement is {percent:.0%}. "
    elif round(figures["percent"], 2) != round(result.raw_agreement, 2):
        wording = "With every post counting equally, agreement is {percent:.0%}. "
    if abs(gwet["value"] - fleiss["value"]) < NOTABLE:
        wording += "Fleiss' kappa and {name} come out alike here."
    else:
        wording += (
            "The coefficients differ in how much of the {percent:.0%} they put down to luck. "
            "Fleiss' kappa ({kappa:number}) expects {kappa_chance:.0%} from people who guess at "
            "the usual rates, where {commonest:quoted} is {share:.0%} of the labels. {name} "
            "({gwet:number}) expects {gwet_chance:.0%}, since it takes people to guess only on "
            "hard posts. Choose by how the labels were collected, never by which is higher."
        )
    return Finding("coefficients differ", wording, figures=figures)


def labels_finding(result: Coefficients) -> Finding | None:
    """The labels that people agree on most and least."""
    agreement = result.labels["agreement"]
    if agreement.nunique() < 2:
        return None
    wording = (
        "When one annotator says {best:quoted}, a second says so too {most:.0%} of the time. For "
        "{worst:quoted} it is {least:.0%}."
    )
    figures = {"best": agreement.idxmax(), "most": agreement.max()}
    figures |= {"worst": agreement.idxmin(), "least": agreement.min()}
    return Finding("agreement by label", wording, figures=figures)


def confusion_finding(result: Coefficients) -> Finding | None:
    """The pair of labels behind most disagreements, where there is more than one pair."""
    if len(result.labels) < 3 or result.confusions.empty:
        return None
    wording = (
        "The commonest disagreement is {first:quoted} against {second:quoted}: {share:.0%} of all "
        "disagreements, where how often the two are used would explain {by_chance:.0%}."
    )
    pairs = result.confusions
    excess = pairs["share"] - pairs["by_chance"]
    if excess.idxmax() != 0 and excess.max() >= NOTABLE / 2:
        wording += (
            " The pair most confused beyond that is {most[first]:quoted} and "
            "{most[second]:quoted}: {most[share]:.0%}, against {most[by_chance]:.0%}."
        )
    figures = pairs.iloc[0].to_dict() | {"most": pairs.loc[excess.idxmax()].to_dict()}
    return Finding("confused labels", wording, figures=figures)


def coefficient_table(result: Coefficients) -> pd.DataFrame:
    """Each `Coefficient` as a paper prints it, with its `Value` and `95% interval`."""
    table = result.table.loc[[name for name in NAMES if name in result.table.index]]
    intervals = [
        "" if pd.isna(low) else f"{number(low, 3)} to {number(high, 3)}"
        for low, high in zip(table["low"], table["high"], strict=True)
    ]
    columns = {
        "Coefficient": [name_of(name, result.scale) for name in table.index],
        "Value": [number(value, 3) for value in table["value"]],
        "95% interval": intervals,
    }
    return pd.DataFrame(columns, table.index)
