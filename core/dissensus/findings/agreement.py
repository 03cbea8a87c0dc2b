"""Findings on overall agreement, and on single annotators."""

import math
from functools import partial

import pandas as pd

from dissensus.agreement.alpha import Alpha
from dissensus.agreement.annotators import (
    CARELESS,
    IN_STEP,
    NEARLY_ONE_LABEL,
    ONE_LABEL,
    PERSPECTIVE,
    UNCLEAR,
)
from dissensus.agreement.coefficients import RARE
from dissensus.agreement.kappa import Agreement
from dissensus.agreement.majority import FIRM, NEAR, mean_spread
from dissensus.data import Dataset, Scale
from dissensus.findings.record import Finding

MANY_TIES = 0.15

DIAGNOSES = {
    IN_STEP: "agrees with the majority about as often as most do",
    PERSPECTIVE: "often parts from the majority, but consistently: their labels follow "
    "the items with another threshold, or follow some peers",
    CARELESS: "gave labels that follow neither the items nor any peer, as careless work "
    "would. Read some before you decide",
    ONE_LABEL: "gave the same label every time",
    NEARLY_ONE_LABEL: "gave the same label nearly every time, on posts where others didn't",
    UNCLEAR: "can't be placed: their labels show neither a clear pattern nor clearly none",
}


def firmness_note(scale: Scale) -> str:
    """What makes a majority firm on this scale."""
    holds = "stays near where it is" if scale.is_long else "holds"
    return (
        f"A majority is firm if it {holds} {FIRM:.0%} of the time when the post's votes are drawn "
        "again at random. A fragile one could go the other way."
    )


def disagreement_note(scale: Scale) -> str:
    """What an item's disagreement measures on this scale."""
    if scale.kind == "ordinal":
        return "Disagreement is how many points apart two of an item's votes are, on average."
    return "Disagreement is the chance that two of an item's votes differ."


def median_finding(dataset: Dataset) -> Finding | None:
    """What the majority means on a long scale, and the spread around it; None on a short one."""
    if not (scale := dataset.scale).is_long:
        return None
    wording = (
        "On a scale this long, an item's majority is its median: the middle vote. Votes are "
        "{spread:g} from it on average. Labels up to {near:g} apart, a tenth of the scale, are "
        "near enough to count as agreeing."
    )
    near = NEAR * abs(scale.numbers[-1] - scale.numbers[0])
    figures = {"near": float(f"{near:.3g}"), "spread": float(f"{mean_spread(dataset):.2g}")}
    return Finding("median", wording, figures=figures)


def overruled_finding(agreement: Agreement) -> Finding:
    """The share of the labels that the majority overrules."""
    whose = "The majority" if agreement.rules.own_vote else "The other annotators' majority"
    wording = whose + " overrules {overruled:.0%} of the labels."
    return Finding("overruled labels", wording, figures={"overruled": agreement.overruled})


def majority_finding(agreement: Agreement) -> Finding:
    """How much the majority label leaves out."""
    kappa, rules, finding = agreement.kappa, agreement.rules, partial(Finding, "mean kappa")
    if math.isnan(agreement.overruled):
        wording = "Every item with several labels is tied, so there is no majority to compare with."
        return finding(wording, verdict="untested")
    opening = overruled_finding(agreement)
    if agreement.annotators.empty:  # anonymous votes
        return opening
    wording, figures = opening.wording, dict(opening.figures)
    if kappa.empty:
        wording += " No annotator has a kappa with it (usually: {reason})."
        reason = agreement.annotators["undefined"].mode()[0]
        return finding(wording, figures=figures | {"reason": reason})
    wording += " On a scale where 1 is always agreeing with it (kappa), annotators average "
    wording += "{kappa:number}"
    if len(kappa) < len(agreement.annotators):
        wording += " among the {annotators:,} who have one"
    wording += "; labelling at random would score {chance:number}."
    tied = agreement.tied_items / agreement.alpha.items
    if rules.own_vote and rules.ties == "drop" and tied >= MANY_TIES:
        wording += (
            " The figure flatters: the {tied:.0%} of items that are tied hold much of the "
            "disagreement, and aren't counted. Leave the own vote out for a fairer figure."
        )
    figures |= {"kappa": kappa.mean(), "chance": agreement.chance_kappa}
    figures |= {"annotators": len(kappa), "tied": tied}
    return finding(wording, figures=figures, rests_on=list(kappa.index))


def alpha_finding(alpha: Alpha) -> Finding:
    """Alpha beside the raw agreement that it corrects."""
    figures = dict(vars(alpha))
    interval = figures.pop("low"), figures.pop("high")
    same = "within a tenth of the scale of each other" if alpha.level == "interval" else "the same"
    raw = "two labels of one item are " + same + " {raw_agreement:.0%} of the time."
    if alpha.undefined:
        return Finding("alpha", "Alpha is undefined: {undefined}; " + raw, figures=figures)
    wording = raw.capitalize() + (
        " Alpha is {value:number 3}, where 1 is perfect and 0 is chance ({level}; 95% interval "
        "{low:number} to {high:number}, on {items:count item})."
    )
    if alpha.rarest_share < RARE and alpha.level == "nominal":
        wording += (
            " {rarest_label:quoted} is only {rarest_share:.1%} of the labels, and a rare label "
            "keeps alpha low even when raw agreement is high."
        )
    return Finding("alpha", wording, figures=figures, interval=interval)


def diagnosis_finding(annotator: pd.Series) -> Finding:
    """What a row of `read_annotators` means."""
    meaning = DIAGNOSES[annotator["reading"]]
    if annotator["reading"] == PERSPECTIVE and annotator["follows_items"] < 0:
        meaning = (
            "parts from the majority consistently: their labels tend to run against their "
            "co-annotators'. That may be an opposite view, or the scale read the wrong way round"
        )
    wording = "Annotator {annotator:quoted} " + meaning + "."
    return Finding("diagnosis", wording, annotator=annotator.name, figures=annotator.to_dict())


def kappa_finding(annotator: pd.Series, interval: tuple[float, float]) -> Finding:
    """How certain the kappa in a row of `read_annotators` is, or why there is none."""
    finding = partial(Finding, "kappa", annotator=annotator.name)
    if math.isnan(annotator["kappa"]):
        return finding("{reason}.", figures={"reason": annotator["undefined"].capitalize()})
    wording = "95% interval {low:number} to {high:number}, on {items:count item}."
    return finding(wording, figures=annotator.to_dict(), interval=interval)


def diagnoses_finding(annotators: pd.DataFrame, noun: str = "annotator") -> Finding:
    """How many annotators are a perspective, and how many may be noise."""
    times = annotators["reading"].value_counts().reindex(DIAGNOSES, fill_value=0)
    if times[UNCLEAR] == len(annotators):
        wording = "No {noun} shares enough labels with others to tell a perspective from noise."
        return Finding("diagnoses", wording, verdict="untested", figures={"noun": noun})
    if len(annotators) == 2:
        wording = "With only two {noun}s, there is no majority to tell a perspective from noise."
        return Finding("diagnoses", wording, verdict="untested", figures={"noun": noun})
    wording = (
        "Of {annotators:count {noun}}, {consistent:,} part from the majority consistently, and "
        "{careless:,} may be careless."
    )
    if straight := times[NEARLY_ONE_LABEL]:
        wording += " Another {straight:,} gave one label nearly every time, where others didn't."
    if times[UNCLEAR]:
        wording += " For {unclear:,} there is too little to tell."
    figures = {"annotators": len(annotators), "consistent": times[PERSPECTIVE]}
    figures |= {"careless": times[CARELESS], "unclear": times[UNCLEAR], "noun": noun}
    return Finding("diagnoses", wording, figures=figures | {"straight": straight})


def histogram_note(chance: float) -> str:
    """How to read the histograms of kappa."""
    return f"Dashes mark the mean. The grey ends at what random labelling scores, {chance:z.2f}."
