"""A dataset's story in five steps. Each has a headline that can stand alone, and its details."""

from functools import partial
from typing import NamedTuple

from dissensus.agreement.items import describe_votes
from dissensus.agreement.majority import NEAR, majority_labels
from dissensus.agreement.outvoted import ENOUGH_VOTES
from dissensus.agreement.overview import Outline, unequal_trait
from dissensus.agreement.release import Form, ReleaseEvidence
from dissensus.agreement.significance import LEVEL
from dissensus.clustering.clusters import Clustering
from dissensus.clustering.verdict import LINKED, Kind, Verdict
from dissensus.data import Dataset
from dissensus.findings.record import Finding

CAMPS: dict[Kind, tuple[str, str]] = {
    "camps": (
        "The annotators fall into {k} real camps, each with its own views.",
        "Members of a camp side with each other, even on labels that weren't used to find it.",
    ),
    "loose camps": (
        "There are signs of {k} camps, but who is in which is uncertain.",
        "Members side with each other, but many change camp when other labels are used.",
    ),
    "strictness": (
        "No camps show: some annotators are simply stricter than others.",
        "They sort into {k} levels of strictness.",
    ),
    "loose strictness": (
        "No camps show: some annotators are simply stricter than others.",
        "They sort into {k} rough levels of strictness, and who is at which is uncertain.",
    ),
    "none": (
        "No camps show among the annotators.",
        "No way of sorting them into clusters passed the checks.",
    ),
}
ADVICE: dict[Form, tuple[str, str]] = {
    "majority": (
        "You can release the majority label, with the vote counts beside it.",
        "At least nine majorities in ten are firm.",
    ),
    "soft": (
        "Release the vote counts, not the majority label alone.",
        "Too many majorities rest on a vote or two.",
    ),
    "annotator-level": (
        "Release every annotator's labels, under pseudonyms, not the majority label alone.",
        "Groups of annotators differ, and a single label would hide that.",
    ),
}


class Step(NamedTuple):
    """What one step of the overview found."""

    headline: Finding
    details: tuple[Finding, ...] = ()


def noun_of(dataset: Dataset) -> str:
    """What to call its items."""
    return "post" if dataset.has_text else "item"


def example_step(dataset: Dataset, outline: Outline) -> Step:
    """How the votes fell on one item, and what its majority label drops."""
    item, noun = outline.example, noun_of(dataset)
    votes, rows = dataset.votes().loc[[item]], outline.votes
    size, lost = int(votes.sum(axis=None)), int(rows["outvoted"][rows["item"] == item].sum())
    label = majority_labels(dataset).dropna().get(item)
    split = describe_votes(votes, dataset.scale).iloc[0]
    if size < 2:
        wording = "Its only label is {label:quoted}."
    elif label is None:
        wording = "{split}. That is a tie, so there is no majority label."
    elif lost:
        wording = "{split}. Keep only the majority label, {label:quoted}, and {lost:,} of these "
        wording += "{size:,} people go unheard." if lost > 1 else "{size:,} people goes unheard."
    else:
        wording = f"{{split}}. Nobody is outvoted on this {noun}."
    figures = {"split": split, "label": label, "lost": lost, "size": size}
    return Step(Finding("example", wording, figures=figures, items=[item]))


def outvoting_step(dataset: Dataset, outline: Outline) -> Step:
    """How often the majority overrules a label, and which label most."""
    rows, noun = outline.votes, noun_of(dataset)
    if not outline.shared:
        return _untested("outvoted", f"No {noun} has two labels, so any disagreement is hidden.")
    if rows.empty:
        return _untested(
            "outvoted", f"Every {noun} with several labels is tied: none has a majority."
        )
    lost = rows[rows["outvoted"]]
    figures = {
        "share": _percent(len(lost) / len(rows)),
        "lost": len(lost),
        "votes": len(rows),
        "divided": lost["item"].nunique(),
        "items": rows["item"].nunique(),
        "tied": outline.tied,
        "unshared": len(dataset.items) - outline.shared,
        "near": NEAR,
    }
    headline = "The majority overrules {share} of the labels."
    details = [
        "That is {lost:,} of {votes:count label}. Someone is outvoted on {divided:,} of "
        f"{{items:count {noun}}}."
    ]
    if lost.empty:
        headline, details = "The majority overrules nobody.", ["All {votes:,} labels match it."]
    common = outline.labels.query(f"votes >= {ENOUGH_VOTES}")["share"]
    if common.max() > common.min():
        figures |= {"most": common.idxmax(), "most share": _percent(common.max())}
        headline = (
            "The majority overrules {share} of the labels, and {most share} of those that say "
            "{most:quoted}."
        )
    if outline.tied:
        details.append(f"That leaves out {{tied:count tied {noun}}}.")
    if figures["unshared"]:
        details.append(f"Nobody can be outvoted on the {{unshared:count {noun}}} with one label.")
    if dataset.scale.is_long:
        details.append(
            "On this scale the majority is the middle score, and a score is overruled when it is "
            "over {near:.0%} of the scale away."
        )
    finding = partial(Finding, "outvoted", figures=figures)
    return Step(finding(headline), tuple(map(finding, details)))


def whom_step(dataset: Dataset, outline: Outline, evidence: ReleaseEvidence | None) -> Step:
    """Whom the majority overrules most. A group is named only if the corrected test finds a gap.

    `evidence` is None where no item has two labels.
    """
    if evidence is None or outline.votes.empty:
        return _untested("left out", "Without a majority to compare with, nobody is overruled.")
    if dataset.anonymous:
        return _untested("left out", "The votes are anonymous, so nobody can tell whose they are.")
    if trait := unequal_trait(evidence):
        return _group_step(dataset, outline, evidence, trait)
    finding, details = partial(Finding, "left out"), []
    if len(each := outline.by_annotator["share"]) > 1:
        wording = (
            "One by one, {people:count annotator} are outvoted on between {least:.0%} and "
            "{most:.0%} of their labels."
        )
        figures = {"people": len(each), "least": each.min(), "most": each.max()}
        details.append(finding(wording, figures=figures, rests_on=list(each.index)))
    tested = evidence.traits[evidence.traits["kappa_p"] > LEVEL]
    if evidence.traits.empty:
        wording = "Without annotator traits, this data can't say whether a group is overruled more."
        headline = finding(wording, verdict="untested")
    elif tested.empty:
        wording = (
            "Whether a group is overruled more can't be tested: that takes several people in each "
            "group, with many labels on the same items."
        )
        headline = finding(wording, verdict="untested")
    else:
        wording = "No group of annotators is clearly overruled more than another."
        headline = finding(wording, verdict="not found")
        wording = (
            "The test covered {traits:quoted 3}. It could miss a gap of up to {bound:number} in "
            "agreement with the majority, where 0 is chance and 1 is perfect."
        )
        bounds = {"traits": list(tested.index), "bound": tested["not_ruled_out"].max()}
        details.append(finding(wording, verdict="not found", figures=bounds))
    return Step(headline, tuple(details))


def _group_step(dataset: Dataset, outline: Outline, evidence: ReleaseEvidence, trait: str) -> Step:
    gap, groups = evidence.gaps[trait], dataset.groups(trait)
    worst, best = outline.by_group(groups)["share"][[gap.worst, gap.best]]
    members = groups.index[groups.isin([gap.worst, gap.best])]
    finding = partial(
        Finding,
        "group left out",
        verdict="found",
        trait=trait,
        groups=[gap.worst, gap.best],
        rests_on=list(members),
        figures={
            "worst": worst,
            "best": best,
            "sizes": groups.value_counts()[[gap.worst, gap.best]].tolist(),
        },
    )
    who = "Annotators whose {trait:quoted} is {groups[0]:quoted} "
    # The test is of kappa, which is also low for a group that seldom leaves the commonest label.
    if round(worst, 2) > round(best, 2):
        wording = "are overruled more: {worst:.0%} of the time, against {best:.0%} for "
        wording += "{groups[1]:quoted}."
    else:
        wording = "are reflected least in the majority label, though they aren't outvoted more "
        wording += "often than {groups[1]:quoted}."
    detail = (
        "These two groups have {sizes[0]:,} and {sizes[1]:,} people. The majority represents them "
        "too unequally for luck, even allowing for who was given what, and for trying every trait."
    )
    return Step(finding(who + wording), (finding(detail),))


def camps_step(clustering: Clustering, verdict: Verdict) -> Step:
    """Whether there are camps. They are called real only if they passed every check."""
    headline, detail = CAMPS[verdict.kind]
    camps = verdict.kind in ("camps", "loose camps")
    linked = list(verdict.traits.index[verdict.traits["reading"] == LINKED])
    details = [detail]
    if linked and verdict.kind != "none":
        details.append("Membership is linked to {traits:quoted}.")
    if verdict.thin and not camps:
        details.append("With so few labels on each item, camps could be there and not show.")
    finding = partial(
        Finding,
        "cluster verdict",
        verdict="found" if camps else "not found",
        figures={"kind": verdict.kind, "k": clustering.k, "traits": linked},
    )
    return Step(finding(headline), tuple(map(finding, details)))


def why_no_camps(dataset: Dataset, outline: Outline) -> Step | None:
    """Why camps can't be looked for, if they can't."""
    if not outline.shared:
        reason = f"Finding camps takes several people's labels on the same {noun_of(dataset)}s."
    elif dataset.anonymous:
        reason = "Finding camps takes a file that says who gave each label."
    elif len(dataset.annotators) < 3:
        reason = "Finding camps takes at least three annotators."
    else:
        return None
    return _untested("cluster verdict", reason)


def next_step(dataset: Dataset, evidence: ReleaseEvidence | None) -> Step:
    """What to release, and why."""
    noun = noun_of(dataset)
    if evidence is None:
        wording = f"Import each annotator's own labels, or have several people label each {noun}."
        return _untested("release", wording)
    figures = evidence.counts.to_dict() | {"items": len(evidence.items), "form": evidence.form}
    headline, reason = ADVICE[evidence.form]
    if evidence.form == "soft" and figures["single label"] > figures["fragile"] + figures["tied"]:
        reason = f"Too many {noun}s have a single label."
    firm = (
        f"On {{firm:,}} of {{items:count {noun}}} the majority is firm: a fresh draw of the same "
        "votes would very likely give it again."
    )
    finding = partial(Finding, "release", figures=figures)
    return Step(finding(headline), (finding(reason), finding(firm)))


def _untested(kind: str, wording: str) -> Step:
    return Step(Finding(kind, wording, verdict="untested"))


def _percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else f"{share:.0%}"
