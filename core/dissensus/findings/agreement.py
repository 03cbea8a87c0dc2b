"""Overall agreement and single annotators, in plain sentences."""

import math

import pandas as pd

from dissensus.agreement.alpha import Alpha
from dissensus.agreement.annotators import CARELESS, IN_STEP, ONE_LABEL, PERSPECTIVE, UNCLEAR
from dissensus.agreement.kappa import Agreement
from dissensus.data.wording import count, number, quoted

RARE = 0.15
MANY_TIES = 0.15

DIAGNOSES = {
    IN_STEP: "is represented by the majority about as well as most",
    PERSPECTIVE: "often parts from the majority, but consistently: their labels follow "
    "the items with another threshold, or follow some peers",
    CARELESS: "gave labels that follow neither the items nor any peer, as careless work "
    "would. Read some before you decide",
    ONE_LABEL: "gave the same label every time",
    UNCLEAR: "can't be placed: their labels show neither a clear pattern nor clearly none",
}


def overruled_finding(agreement: Agreement) -> str:
    """The share of the labels that the majority overrules."""
    whose = "The majority" if agreement.rules.own_vote else "The other annotators' majority"
    return f"{whose} overrules {agreement.overruled:.0%} of the labels."


def majority_finding(agreement: Agreement) -> str:
    """How much the majority label leaves out."""
    kappa, everyone, rules = agreement.kappa, len(agreement.annotators), agreement.rules
    if math.isnan(agreement.overruled):
        return "Every item with several labels is tied, so there is no majority to compare with."
    sentence = overruled_finding(agreement)
    if kappa.empty:
        reason = agreement.annotators["undefined"].mode()[0]
        sentence += f" No annotator has a kappa with it (usually: {reason})."
    else:
        among = "" if len(kappa) == everyone else f" among the {len(kappa):,} who have one"
        sentence += (
            f" Annotators' agreement with it (kappa) averages {number(kappa.mean())}{among}; "
            f"labelling at random would score {number(agreement.chance_kappa)}."
        )
    tied = agreement.tied_items / agreement.alpha.items
    if len(kappa) and rules.own_vote and rules.ties == "drop" and tied >= MANY_TIES:
        sentence += (
            f" The figure flatters: the {tied:.0%} of items that are tied hold much of the "
            "disagreement, and aren't counted. Leave the own vote out for a fairer figure."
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


def diagnosis_finding(annotator: pd.Series) -> str:
    """What one annotator's reading means."""
    meaning = DIAGNOSES[annotator["reading"]]
    if annotator["reading"] == PERSPECTIVE and annotator["follows_items"] < 0:
        meaning = (
            "parts from the majority consistently: their labels tend to run against their "
            "co-annotators'. That may be an opposite view, or the scale read the wrong way round"
        )
    return f"{annotator.name} {meaning}."


def diagnoses_finding(annotators: pd.DataFrame) -> str:
    """How many annotators are a perspective, and how many may be noise."""
    times = annotators["reading"].value_counts().reindex(DIAGNOSES, fill_value=0)
    if times[UNCLEAR] == len(annotators):
        return "No annotator shares enough labels with others to tell a perspective from noise."
    unsure = times[UNCLEAR]
    unclear = f" For {unsure:,} there is too little to tell." if unsure else ""
    return (
        f"Of {count(len(annotators), 'annotator')}, {times[PERSPECTIVE]:,} part from the "
        f"majority consistently, and {times[CARELESS]:,} may be careless.{unclear}"
    )


def changes_finding(changes: pd.DataFrame) -> str:
    """What an exclusion does to the majority labels."""
    times = changes["change"].value_counts()
    others = [f"{change}: {times[change]:,}" for change in times.index if change != "flipped"]
    also = f" ({'; '.join(others)})" if others else ""
    return f"Leaving them out flips {count(times.get('flipped', 0), 'majority label')}{also}."
