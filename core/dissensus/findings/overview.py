"""A dataset's story in five steps. Each has a headline that can stand alone, and its details.

Every verdict is the finding that Agreement or Clusters gives, so that the pages can't disagree.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import pandas as pd

from dissensus.agreement.items import describe_votes
from dissensus.agreement.majority import NEAR, majority_labels
from dissensus.agreement.overview import VoteSummary
from dissensus.agreement.release import TESTS, ReleaseEvidence
from dissensus.clustering.clusters import Clustering
from dissensus.clustering.verdict import Verdict
from dissensus.data import Dataset
from dissensus.findings import clusters
from dissensus.findings.outvoted import outvoted_finding
from dissensus.findings.record import Finding
from dissensus.findings.release import ReleaseFindings, release_verdict


class Step(NamedTuple):
    """What one step of the overview found."""

    headline: Finding
    details: tuple[Finding, ...] = ()


def noun_of(dataset: Dataset) -> str:
    """What to call its items."""
    return "post" if dataset.has_text else "item"


def example_step(dataset: Dataset, summary: VoteSummary) -> Step:
    """How the votes fell on one item, and what its majority label drops."""
    item, noun = summary.example, noun_of(dataset)
    votes, rows = dataset.votes().loc[[item]], summary.votes
    size, lost = int(votes.sum(axis=None)), int(rows["outvoted"][rows["item"] == item].sum())
    label = majority_labels(dataset).dropna().get(item)
    split = describe_votes(votes, dataset.scale).iloc[0]
    if size < 2:
        wording = "Its only label is {label:quoted}."
    elif label is None:
        wording = "{split}. That is a tie, so there is no majority label."
    elif lost:
        which = "majority" if 2 * lost < size or dataset.scale.is_long else "winning"
        wording = (
            "{split}. Keep only the " + which + " label, {label:quoted}, and {lost:,} of these "
        )
        wording += "{size:,} people go unheard." if lost > 1 else "{size:,} people goes unheard."
    else:
        wording = f"{{split}}. Nobody is outvoted on this {noun}."
    figures = {"split": split, "label": label, "lost": lost, "size": size}
    return Step(Finding("example", wording, figures=figures, items=[item]))


def outvoting_step(dataset: Dataset, summary: VoteSummary) -> Step:
    """How often the majority overrules a label, and which label most."""
    rows, noun = summary.votes, noun_of(dataset)
    if not summary.shared:
        return _untested("outvoted", f"No {noun} has two labels, so any disagreement is hidden.")
    by_label, lost = outvoted_finding(summary), rows[rows["outvoted"]]
    if rows.empty:
        return Step(by_label)
    figures = {
        "share": _percent(len(lost) / len(rows)),
        "lost": len(lost),
        "votes": len(rows),
        "divided": lost["item"].nunique(),
        "items": rows["item"].nunique(),
        "tied": summary.tied,
        "unshared": len(dataset.items) - summary.shared,
        "near": NEAR,
    }
    finding, details = partial(Finding, "outvoted", figures=figures), []
    if summary.tied:
        details.append(f"That doesn't count the {{tied:count tied {noun}}}.")
    if figures["unshared"]:
        details.append(f"Nobody can be outvoted on the {{unshared:count {noun}}} with one label.")
    if dataset.scale.is_long:
        details.append(
            "On this scale the majority is the middle score, and a score is overruled when it is "
            "over {near:.0%} of the scale away."
        )
    if lost.empty:
        return Step(by_label, tuple(map(finding, details)))
    counts = finding(
        "That is {lost:,} of {votes:count label}. Someone is outvoted on {divided:,} of "
        f"{{items:count {noun}}}."
    )
    headline = finding("The majority overrules {share} of the labels.")
    return Step(headline, (counts, *map(finding, details), by_label))


def whom_step(
    dataset: Dataset,
    summary: VoteSummary,
    evidence: ReleaseEvidence | None,
    gap_by: Callable[[str], Finding | None],
) -> Step:
    """Whom the majority overrules most. A group is named only if Agreement finds its gap real.

    Args:
        evidence: None where no item has two labels.
        gap_by: gives a trait's `outvoted_gap_finding`. It is slow, so few traits are asked for.
    """
    if evidence is None or summary.votes.empty:
        return _untested("left out", "Without a majority to compare with, nobody is overruled.")
    if dataset.anonymous:
        return _untested("left out", "The votes are anonymous, so nobody can tell whose they are.")
    if summary.most_outvoted is None:
        return _untested("left out", "Nobody is overruled, so there are no groups to compare.")
    gap = _clearest_gap(evidence, gap_by)
    if gap and gap.verdict == "found":
        return Step(gap)
    finding, details = partial(Finding, "left out"), [gap] if gap else []
    if len(each := summary.by_annotator["share"]) > 1:
        wording = (
            "One by one, {people:count annotator} are outvoted on between {least:.0%} and "
            "{most:.0%} of their labels."
        )
        figures = {"people": len(each), "least": each.min(), "most": each.max()}
        details.append(finding(wording, figures=figures, rests_on=list(each.index)))
    if gap:
        wording = "No group of annotators is clearly outvoted more than the rest."
    elif evidence.traits.empty:
        wording = "Without annotator traits, this data can't say whether a group is overruled more."
    else:
        wording = (
            "Whether a group is overruled more can't be tested: that takes several people in each "
            "group, with many labels on the same items."
        )
    return Step(finding(wording, verdict="not found" if gap else "untested"), tuple(details))


def _clearest_gap(
    evidence: ReleaseEvidence, gap_by: Callable[[str], Finding | None]
) -> Finding | None:
    """A real gap, if possible on one label; else the first trait that was tested and has none.

    Only a trait on which a corrected test found a difference can have a real gap.
    """
    gaps = [gap for trait in evidence.differing if (gap := gap_by(trait))]
    if real := [gap for gap in gaps if gap.verdict == "found"]:
        return max(real, key=lambda gap: "label" in gap.figures)
    tested = evidence.traits[TESTS].min(axis=1).dropna().sort_values(kind="stable").index
    return next((gap for gap in map(gap_by, tested) if gap and gap.verdict == "not found"), None)


def camps_step(
    dataset: Dataset, clustering: Clustering, verdict: Verdict, annotators: pd.DataFrame
) -> Step:
    """Whether there are camps, and what they follow. `annotators` is from `read_annotators`."""
    headline = clusters.verdict_finding(clustering, verdict, dataset.scale)
    if verdict.kind == "none":
        return Step(headline)
    links = [link for link in clusters.link_findings(verdict) if link.verdict == "found"]
    careless = clusters.careless_finding(clustering, annotators)
    return Step(headline, tuple(filter(None, [*links, careless])))


def why_no_camps(dataset: Dataset, summary: VoteSummary) -> Step | None:
    """Why camps can't be looked for, if they can't."""
    if not summary.shared:
        reason = f"Finding camps takes several people's labels on the same {noun_of(dataset)}s."
    elif dataset.anonymous:
        reason = "Finding camps takes a file that says who gave each label."
    elif len(dataset.annotators) < 3:
        reason = "Finding camps takes at least three annotators."
    else:
        return None
    return _untested("cluster verdict", reason)


def next_step(dataset: Dataset, release: ReleaseFindings | None) -> Step:
    """What to release, and why. `release` is None where no item has two labels."""
    noun = noun_of(dataset)
    if release is None:
        wording = f"Import each annotator's own labels, or have several people label each {noun}."
        return _untested("release", wording)
    verdict = release_verdict(release)
    if release.form != "annotator-level":  # the other verdicts count the firm majorities
        return Step(verdict)
    firm = (
        f"On {{firm:,}} of {{items:count {noun}}} the majority is firm: a fresh draw of the same "
        "votes would very likely give it again."
    )
    return Step(verdict, (Finding("release", firm, figures=verdict.figures),))


def _untested(kind: str, wording: str) -> Step:
    return Step(Finding(kind, wording, verdict="untested"))


def _percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else f"{share:.0%}"
