"""Findings on which traits a model leans on, and on whom to recruit."""

from functools import partial

import pandas as pd

from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import Dataset
from dissensus.data.traits import MISSING
from dissensus.evaluation.rationales import Rationales, label_gap
from dissensus.findings.groups import combined
from dissensus.findings.record import Finding

CAUTION = (
    "These are associations within this pool of annotators. They don't show that a trait causes a "
    "judgement, or that they hold for other people who share it."
)
IMPORTANCE = (
    "Importance is the mean chance that a trait's gate is open under aware-hard, and otherwise its "
    "share of |input × gradient|."
)


def rationale_finding(result: Rationales) -> Finding:
    """The traits that pass the test. A high rank alone may be chance."""
    top, tested, passing = result.traits.index[0], result.traits["p"].count(), result.passing
    figures = {"tested": tested, "passing": passing}
    finding = partial(Finding, "rationale", trait=top, figures=figures)
    leans = "The model leans most on {trait:quoted}"
    if not tested:
        wording = leans + ", but too few annotators overlap to test any trait."
        return finding(wording, verdict="untested")
    if not passing:
        wording = "None of the {tested:count trait} tested clearly goes with how annotators label. "
        return finding(wording + leans + ", which may be chance.", verdict="not found")
    verb = "goes" if len(passing) == 1 else "go"
    wording = "Of {tested:count trait} tested, {passing:quoted} " + verb
    wording += " with how annotators label. " + leans
    if top not in passing:
        wording += ", but that " + _shortfall(result, top)
    return finding(wording + ".", verdict="found")


def chance_warning(result: Rationales, trait: str) -> Finding | None:
    """That a trait doesn't pass the test, if it doesn't."""
    if trait in result.passing:
        return None
    p = result.traits.at[trait, "p"]
    wording = f"This trait {_shortfall(result, trait)}, so its push may be chance."
    finding = partial(Finding, "trait test", wording, trait=trait, figures={"p": p})
    return finding(verdict="untested" if pd.isna(p) else "not found")


def _shortfall(result: Rationales, trait: str) -> str:
    untested = pd.isna(result.traits.at[trait, "p"])
    return "couldn't be tested" if untested else "doesn't pass the test"


def push_finding(result: Rationales, trait: str, dataset: Dataset) -> Finding:
    """Which way the model has a trait push, and whether the labels themselves bear that out."""
    finding, values = partial(Finding, "push", trait=trait), result.by_value(dataset, trait)
    values = values[values["annotators"] >= MIN_GROUP].drop(MISSING, errors="ignore")
    if len(values) < 2:
        wording = "Too few annotators share values of {trait:quoted} to say which way it pushes."
        return finding(wording, verdict="untested")
    high, low, toward = values["push"].idxmax(), values["push"].idxmin(), values["toward"].iloc[0]
    if (push := values.at[high, "push"] - values.at[low, "push"]) < 0.005:
        return finding("In the model, {trait:quoted} hardly pushes either way, on average.")
    observed, shared = label_gap(dataset, trait, high, low, toward)
    unit, gap = 100, "{gap:.1f} points."
    change = "a chance of {toward:quoted} that is {push:.1f} points higher"
    if dataset.scale.kind == "ordinal":
        unit, gap = 1, "{gap:.2f} points."
        change = "a label {push:.2f} points nearer {toward:quoted}"
    wording = (
        "Other traits being equal, the model predicts " + change + " where {trait:quoted} is "
        "{groups[0]:quoted} than where it is {groups[1]:quoted}. "
    )
    both = "the {shared:count item} that both groups labelled"
    if not shared:
        wording += "They labelled no item in common, so the labels can't bear that out."
    elif observed >= 0:
        wording += f"On {both}, the actual gap is {gap}"
    else:
        wording += f"But on {both}, they differ the other way, by {gap}"
    figures = {"push": unit * push, "gap": unit * abs(observed), "shared": shared, "toward": toward}
    return finding(wording, groups=[high, low], figures=figures, rests_on=result.annotators)


def kept_finding(traits: list[str], item: str, annotator: str) -> Finding:
    """The traits in the rationale for one label."""
    wording = "The rationale kept " + ("{kept:quoted 12}" if traits else "no trait") + " here."
    figures = {"kept": traits}
    return Finding("kept traits", wording, annotator=annotator, figures=figures, items=[item])


def recruiting_finding(needs: pd.DataFrame) -> Finding:
    """The groups to recruit from, given `recruiting_needs`."""
    short = needs[needs["recruit"] > 0].sort_values("recruit", ascending=False)
    if short.empty:
        wording = "Along these traits, no group that is in the pool is under-represented."
        return Finding("recruiting", wording)
    wording = "{recruit:.0f} more where {trait:quoted} is {groups:quoted} (now {annotators:.0f})"
    parts = [
        Finding("recruiting", wording, trait=trait, groups=[group], figures=row.to_dict())
        for (trait, group), row in short.iterrows()
    ]
    wording = "The pool has too few annotators in {count:count group}. Recruit {parts:listed 4}."
    return combined("recruiting", wording, parts)
