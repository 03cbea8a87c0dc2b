"""Findings on whether the majority label can be released, and on the risk in any release."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from dissensus.agreement.groups import BEYOND_TESTING
from dissensus.agreement.kappa import Agreement
from dissensus.agreement.release import TESTS, Form, ReleaseEvidence, release_evidence
from dissensus.agreement.significance import LEVEL, MIN_GROUP
from dissensus.data import Dataset
from dissensus.data.dataset import ANONYMOUS
from dissensus.data.result import Result
from dissensus.data.wording import quoted
from dissensus.findings.groups import WHOSE
from dissensus.findings.record import Finding

FEW_VOTES = 3
QUESTION = "Can the majority label be released?"
ADVICE: dict[Form, str] = {
    "majority": "Yes, with each post's votes beside it",
    "soft": "Not on its own: release each post's split of votes (soft labels)",
    "annotator-level": "Not on its own: release every annotator's labels, under pseudonyms",
}


@dataclass(frozen=True)
class ReleaseFindings(ReleaseEvidence):
    """The evidence with its findings still as records, so that a report can screen them."""

    advice: Finding
    left_out_findings: list[Finding]
    cannot_tell_findings: list[Finding]


@dataclass(frozen=True)
class Release(ReleaseFindings, Result):
    """The case for and against releasing the majority label.

    Attributes:
        form: the form of release to prefer: "majority", "soft" or "annotator-level".
        items: for each item, the chance that its majority `holds` when resampled, and its `state`.
        traits, uncorrected: each trait's tests, with and without correction for their number.
            `kappa_p` is for the majority representing its groups unequally, and `rate_p` for their
            labelling the same items differently.
        excess: each annotator's kappa beyond what their items would give anybody, however few.
        gaps: the test behind each trait's `kappa_p`.
        overruled: if no trait can be tested, each trait's most overruled group, with those items.
        answer, left_out, cannot_tell: in sentences: the advice, whom the majority leaves out, and
            what this data can't tell.
        advice, left_out_findings, cannot_tell_findings: the same three as records.
    """

    left_out: list[str]
    cannot_tell: list[str]

    @property
    def answer(self) -> str:
        return str(self.advice)


def judge_release(
    dataset: Dataset, agreement: Agreement, *, min_group: int = MIN_GROUP, seed: int = 0
) -> Release:
    """Say whether the majority label can be released, and whom it leaves out.

    It prefers annotator-level labels if a group is represented worse or labels differently, and
    otherwise soft labels, unless nine majorities in ten are firm.

    Args:
        dataset: the labels, with the annotators' traits.
        agreement: `measure_agreement` of that dataset. Its rules apply here too.
        min_group: the fewest annotators in a group that is tested.
        seed: for the shuffles and permutations.

    Example:
        >>> judge_release(demo, measure_agreement(demo)).form
        'annotator-level'
    """
    found = release_findings(dataset, agreement, min_group, seed)
    return Release(
        **vars(found),
        left_out=list(map(str, found.left_out_findings)),
        cannot_tell=list(map(str, found.cannot_tell_findings)),
    )


def release_findings(
    dataset: Dataset, agreement: Agreement, min_group: int = MIN_GROUP, seed: int = 0
) -> ReleaseFindings:
    """As `judge_release`, without putting any finding into words."""
    evidence = release_evidence(dataset, agreement, min_group, seed)
    nobody = "This data points to nobody, within the limits of what it can tell."
    left_out = list(_left_out(dataset, agreement, evidence))
    return ReleaseFindings(
        **vars(evidence),
        advice=_advice(evidence),
        left_out_findings=left_out or [Finding("left out", nobody, verdict="untested")],
        cannot_tell_findings=list(_cannot_tell(dataset, agreement, evidence.traits)),
    )


def release_verdict(release: ReleaseFindings) -> Finding:
    """The advice, after the question that it answers."""
    return replace(release.advice, wording=f"{QUESTION} {release.advice.wording}")


def _advice(evidence: ReleaseEvidence) -> Finding:
    figures = evidence.counts.to_dict() | {"items": len(evidence.items), "form": evidence.form}
    figures |= {"traits": evidence.differing, "shaky": figures["items"] - figures["firm"]}
    if evidence.form == "annotator-level":
        why = "The majority alone hides that groups differ by {traits:quoted 3}."
    elif evidence.form == "majority":
        why = "On {firm:,} of {items:count post}, the vote is clear."
    else:
        single = "a single label, " if figures["single label"] else ""
        why = "On {shaky:,} of {items:count post}, the vote is " + single
        why += "tied or close enough to go the other way."
    return Finding("release", f"{ADVICE[evidence.form]}. {why}", figures=figures)


def _left_out(
    dataset: Dataset, agreement: Agreement, evidence: ReleaseEvidence
) -> Iterator[Finding]:
    if dataset.anonymous:
        yield Finding("left out", ANONYMOUS, verdict="untested")
        return
    traits, kappa, rows = evidence.traits, agreement.kappa, dataset.annotations
    on_kappas = partial(Finding, rests_on=list(kappa.index))
    unequal = list(traits.index[traits["kappa_p"] <= LEVEL])
    for trait in unequal:
        gap = evidence.gaps[trait]
        yield on_kappas(
            "group left out",
            "The majority sides least with annotators " + WHOSE + " (by {gap:number} in kappa).",
            verdict="found",
            trait=trait,
            groups=[gap.worst, gap.best],  # the gap gives the kappa of either from the other's
            figures={"gap": gap.size},
        )
    if not unequal and (tested := traits["kappa_p"].count()):
        wording = "No evidence that the majority sides less with a group, in {tested:count trait}."
        yield on_kappas("left out", wording, verdict="not found", figures={"tested": tested})
    if differing := list(traits.index[traits["rate_p"] <= LEVEL]):
        wording = "Groups label the same posts differently by {traits:quoted 4}."
        yield Finding("all traits", wording, verdict="found", figures={"traits": differing})
    if below := int((kappa <= agreement.chance_kappa).sum()):
        yield on_kappas(
            "left out",
            "{below:,} of {of:count annotator} agree with the majority no more than someone who "
            "labels at random would.",
            figures={"below": below, "of": len(kappa)},
        )
    for trait, (group, divide) in evidence.overruled.items():
        if divide.well_beyond_chance:
            yield Finding(
                "group left out",
                "The group " + WHOSE + " is overruled on {times:count post}, where "
                "chance gives about {chance:,.0f}. They are too few to say the same of people like "
                "them.",
                trait=trait,
                groups=[group],
                figures={"times": len(divide.items), "chance": divide.by_chance},
                rests_on=list(rows["annotator"][rows["item"].isin(divide.items.index)].unique()),
                items=list(divide.items.index),
            )


def _cannot_tell(dataset: Dataset, agreement: Agreement, traits: pd.DataFrame) -> Iterator[Finding]:
    def limit(wording: str, trait: str | None = None, **figures: object) -> Finding:
        return Finding("limit", wording, verdict="untested", trait=trait, figures=figures)

    if without := len(agreement.annotators) - len(agreement.kappa):
        yield limit(
            "How well {without:,} of {of:count annotator} are represented: kappa needs {needed} "
            "varied items, and the median annotator has {labels:g}.",
            without=without,
            of=len(dataset.annotators),
            needed=agreement.rules.min_items,
            labels=dataset.annotations.groupby("annotator").size().median(),
        )
    if (votes := dataset.votes().sum(axis=1).median()) <= FEW_VOTES:
        yield limit(
            "Whether clear votes would hold in a wider pool: posts have about {votes:g} votes.",
            votes=votes,
        )
    apart = traits["assignment"] > BEYOND_TESTING
    if unseen := list(traits.index[apart & traits[TESTS].isna().any(axis=1)]):
        wording = "Whether groups by {traits} differ: they mostly saw different items."
        yield limit(wording, traits=quoted(unseen, most=3, last="or"))
    if dataset.anonymous:
        yield limit("Whether the same people are outvoted again and again.")
    elif traits.empty:
        yield limit("Whether any group is left out: there are no annotator traits.")
    elif untested := list(traits.index[traits["kappa_p"].isna() & ~apart]):
        which = "any trait" if len(untested) == len(traits) else "{traits}"
        wording = f"Whether kappa differs by {which}: too few annotators in each group have one."
        yield limit(wording, traits=quoted(untested, most=3, last="or"))
    if len(bounds := traits["not_ruled_out"][traits["kappa_p"] > LEVEL]):
        yield limit(
            "Whether the majority sides a little less with some groups. By {trait:quoted}, a gap "
            "of up to {bound:number} in kappa could go unseen.",
            trait=bounds.idxmax(),
            bound=bounds.max(),
        )
    yield limit("What people who aren't in this pool would say.")


def risk_finding(
    annotators: int, unique: int, rare: int, unique_without: pd.Series, flattened: list[str]
) -> Finding:
    """How many annotators a release could identify, and which trait's removal would help most.

    Args:
        unique, rare: how many have a combination of traits that nobody else has, or under five do.
        unique_without: how many would be unique without each trait.
        flattened: the traits of which merging small groups has left a single value.
    """
    figures = {"of": annotators, "unique": unique, "rare": rare, "flattened": flattened}
    trait, wording = None, "None of the {of:count annotator} has a unique profile"
    if unique:
        trait, figures["without"] = unique_without.idxmin(), unique_without.min()
        wording = (
            "{unique:,} of {of:count annotator} still have a unique profile, so anyone who knows "
            'their traits can find their labels. Without "{trait}" it would be {without:,}'
        )
    elif rare:
        wording += f", but {{rare:,}} share theirs with under {MIN_GROUP - 1} others"
    if flattened:
        wording += ". Merging small groups leaves one value of {flattened:quoted}"
    return Finding("release risk", wording + ".", trait=trait, figures=figures)
