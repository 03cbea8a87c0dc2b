"""Findings on which traits go with the labels, which way they push, and whom to recruit."""

from functools import partial
from typing import Any

import pandas as pd

from dissensus.data import Dataset
from dissensus.data.wording import quoted
from dissensus.evaluation.directions import Direction, direction_of, shared_labels
from dissensus.evaluation.rationales import Rationales
from dissensus.findings.groups import WHOSE, combined
from dissensus.findings.record import Finding

CAUTION = (
    "This describes these annotators only. It doesn't show that a trait causes a judgement, or "
    "that other people who share it would judge alike."
)
IMPORTANCE = (
    "A longer bar is a trait whose values the model relies on more. What it learns from who left "
    "a trait blank isn't counted."
)
FIRST = "annotators " + WHOSE
SECOND = "those with {groups[1]:quoted}"


def rationale_finding(result: Rationales, task: str | None = None) -> Finding:
    """The traits that pass the test; a high rank alone may be chance. `task` is one of several."""
    top, tested, passing = result.traits.index[0], result.traits["p"].count(), result.passing
    figures = {"tested": tested, "passing": passing, "others": tested - len(passing)}
    finding = partial(Finding, "rationale", trait=top, figures=figures)
    leans = "The model relies most on {trait:quoted}, but that may be chance."
    if top in result.mostly_missing:
        leans = ""
    if not tested:
        wording = "Too few annotators labelled the same posts to tell whether any trait matters. "
        return finding((wording + leans).strip(), verdict="untested").on_task(task)
    if not passing:
        wording = "No trait clearly explains who gives which label ({tested:,} tested)."
        return finding(wording, verdict="not found").on_task(task)
    wording = "Annotators who differ in {passing:either} label the same posts differently."
    if top not in passing and leans:
        wording += " " + leans
    elif figures["others"]:
        wording += " No clear link shows for the {others:count other trait}."
    return finding(wording, verdict="found").on_task(task)


def next_step(result: Rationales) -> str:
    """What to do about `rationale_finding`."""
    if result.passing:
        return "Next: keep each of these groups among your annotators, since the mix sways labels."
    if result.traits["p"].count():
        return (
            "These traits don't show whom to recruit. Clusters says whether camps cut across them."
        )
    return "Next: have more annotators label the same posts, and train again."


def blanks_finding(result: Rationales) -> Finding | None:
    """The traits that the model uses mostly for who left them blank, if there are any."""
    if not result.mostly_missing:
        return None
    wording = (
        "From {traits:quoted}, the model learns mostly who left the question blank. That isn't "
        "counted as the trait mattering."
    )
    return Finding("blank traits", wording, figures={"traits": result.mostly_missing})


def push_finding(result: Rationales, trait: str, dataset: Dataset) -> Finding:
    """Which way the model has a trait push, and whether the labels themselves bear that out."""
    if direction := direction_of(result, dataset, trait):
        return direction_finding(direction)
    wording = "Too few annotators share values of {trait:quoted} to say which way it pushes."
    return Finding("push", wording, trait=trait, verdict="untested")


def direction_finding(direction: Direction) -> Finding:
    """`push_finding`, for a direction that is already known."""
    more = "to say {toward:quoted} more often than " + SECOND
    facts = "{rates[0]:.0%} of the time against {rates[1]:.0%}"
    does, size = "say {toward:quoted} more often than " + SECOND, "{reach:.0%}"
    if direction.in_points:
        more = "to give labels nearer {toward:quoted} than " + SECOND
        does, size = "give labels nearer {toward:quoted} than " + SECOND, "{reach:.2f} points"
        facts = "{gap:.2f} points " + ("nearer" if direction.gap > 0 else "further away")
    facts += ", on the {shared:count post} that both groups labelled."
    if direction.is_flat:
        wording = "In the model, {trait:quoted} hardly pushes either way, on average."
        if direction.passes:
            wording += " Its groups may differ on some kinds of post only."
    elif direction.gaps.empty:
        wording = f"The model expects {FIRST} {more}. They have no post in common to check that on."
    elif direction.gap > 0:
        wording = f"Annotators {WHOSE} {does}: {facts}"
    else:
        wording = f"The model expects {FIRST} {more}, but their labels don't bear that out: {facts}"
    if not direction.passes and not direction.is_flat:
        wording += " Any gap may be chance"
        known = pd.notna(direction.reach)
        wording += ", though one of up to " + size + " can't be ruled out." if known else "."
    figures: dict[str, Any] = {"toward": direction.toward, "shared": len(direction.gaps)}
    figures |= {"push": direction.push, "gap": abs(direction.gap), "reach": direction.reach}
    return Finding(
        "push",
        wording,
        verdict="found" if direction.passes else "not found",
        trait=direction.trait,
        groups=[direction.high, direction.low],
        figures=figures | {"rates": direction.rates},
        rests_on=direction.rests_on,
        items=list(direction.gaps.index),
    )


def votes_by_group(dataset: Dataset, direction: Direction) -> pd.Series:
    """For each item behind a direction, how its two groups voted, in words."""
    if direction.gaps.empty:
        return pd.Series(dtype="str", name="by_group")
    names, parts = (direction.high, direction.low), []
    sides = shared_labels(dataset, direction.trait, *names, direction.toward)
    for name, rows in zip(names, sides, strict=True):
        values = rows.groupby("item")["value"]
        if direction.in_points:
            said = rows.groupby("item")["label"].agg(", ".join)
        else:
            said = values.sum().map("{:.0f} of ".format) + values.size().map(str)
        parts.append(said + (" from " if direction.in_points else " with ") + quoted([name]))
    return (parts[0] + "; " + parts[1]).reindex(direction.gaps.index).rename("by_group")


def kept_finding(traits: list[str], item: str, annotator: str) -> Finding:
    """The traits in the rationale for one label."""
    wording = "To predict this label, the model read "
    wording += "their {kept:quoted 12}." if traits else "none of their traits."
    figures = {"kept": traits}
    return Finding("kept traits", wording, annotator=annotator, figures=figures, items=[item])


def recruiting_finding(needs: pd.DataFrame) -> Finding:
    """The groups to recruit from, given `recruiting_needs`."""
    short = needs[needs["recruit"] > 0].sort_values("recruit", ascending=False)
    if short.empty:
        wording = "No group that is in the pool is short of annotators, by these traits."
        return Finding("recruiting", wording)
    wording = "{recruit:.0f} more where {trait:quoted} is {groups:quoted} (now {annotators:.0f})"
    parts = [
        Finding("recruiting", wording, trait=trait, groups=[group], figures=row.to_dict())
        for (trait, group), row in short.iterrows()
    ]
    wording = "The pool has too few annotators in {count:count group}. Recruit {parts:listed 4}."
    return combined("recruiting", wording, parts)
