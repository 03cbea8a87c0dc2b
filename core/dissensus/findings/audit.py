"""What an audit says of an outside judge."""

import math
from functools import partial
from typing import Any

import pandas as pd

from dissensus.agreement.significance import MIN_GROUP
from dissensus.bias.audit import Audit, Failures, JudgeAudit
from dissensus.bias.sides import Side
from dissensus.data.wording import number
from dissensus.evaluation.stand_in import (
    FEWEST_LABELS,
    FEWEST_PEOPLE,
    LARGEST_PANEL,
    Ranking,
    StandIn,
)
from dissensus.findings.record import Finding, Verdict
from dissensus.models.judges import NEVER

MANY_UNANSWERED = 0.1
MOST_TERMS = 3
STRONG, WEAK = 0.5, 0.3  # correlations
VERDICTS: dict[bool | None, Verdict] = {True: "found", False: "not found", None: "untested"}
APPROVED = "{judge:quoted} can stand in for one of several annotators on posts like these."
REFUSED = "Don't use {judge:quoted} in place of an annotator."
CANT_TELL = "It can't be told whether {judge:quoted} can stand in for an annotator."
NO_VERDICT = {
    "anonymous": "That takes knowing who gave each label.",
    "trained on items": "It does well, but it was trained on these very posts. Audit it on others.",
    "unreadable": "Too many of its answers couldn't be read as a label.",
    "too few": (
        "That takes {fewest_people} annotators with {fewest_labels} labels each, on posts that it "
        "answered and someone else labelled too: at least {test.labels_needed:count more label}."
    ),
}
KAPPAS = (
    "{test.kappa.value:number} against {test.people_kappa.value:number}, where 0 is chance and 1 "
    "is perfect"
)
CHART = (
    "Each small dot is an annotator, each large one a group's average, and each star an outside "
    "model. Further right is stricter. A star below most dots agrees with people less than they do "
    "with each other."
)


def stand_in_finding(audit: JudgeAudit) -> Finding:
    """The verdict: whether a judge can stand in for an annotator, and on what grounds."""
    test = audit.stand_in
    figures = {"judge": audit.judge.name, "test": test, "tested": len(test.people)}
    figures |= {"as_good": test.people["as_good"].sum()}
    figures |= {"fewest_people": FEWEST_PEOPLE, "fewest_labels": FEWEST_LABELS}
    opening, evidence = _verdict(test)
    if test.always is not None:
        opening += " It gives every post the same answer, {test.always:quoted}."
    wording = f"{opening} {evidence}".strip()
    if audit.evaded.share > MANY_UNANSWERED:
        figures["evaded"] = audit.evaded
        wording += (
            " But it refuses, or can't be read on, {evaded.count:,} of the {evaded.of:count post} "
            "that most annotators flag, and those aren't counted. A person must take them."
        )
    if test.can_replace and audit.side:
        wording += " It takes a side, though, so keep people from every group."
    elif test.can_replace and not _sides_tested(audit):
        wording += " Whether it takes a side couldn't be tested."
    if _unanswered(audit) > MANY_UNANSWERED:
        figures["unanswered"] = _unanswered(audit)
        wording += " This leaves out the {unanswered:.0%} of posts that it has no answer for."
    verdict = VERDICTS[test.can_replace]
    return Finding("stand in", wording, verdict=verdict, figures=figures)


def _verdict(test: StandIn) -> tuple[str, str]:
    """The wording of the answer, and of its grounds."""
    if test.basis in NO_VERDICT:
        return CANT_TELL, NO_VERDICT[test.basis]
    if math.isnan(test.people_kappa.value):
        return CANT_TELL, "Everyone gave every post the same label."
    return _by_test(test) if test.basis == "test" else _by_kappa(test)


def _by_test(test: StandIn) -> tuple[str, str]:
    how_many = "{as_good:,}" if test.can_replace else "only {as_good:,}"
    if not test.winning_rate:
        how_many = "none"
    evidence = (
        "Tested against {tested:count annotator} on matching everyone else's labels, "
        f"it kept up with {how_many} of them. Passing takes half."
    )
    if test.can_replace or test.clearly_behind:
        return APPROVED if test.can_replace else REFUSED, evidence
    caution = " It isn't clearly worse than they are, so more labels from each could change that."
    return "{judge:quoted} doesn't pass as a stand-in for an annotator.", evidence + caution


def _by_kappa(test: StandIn) -> tuple[str, str]:
    agrees = "Leaving lucky matches aside, it agrees with people "
    opening, evidence = {
        True: (APPROVED, agrees + "at least about as much as they do with each other"),
        False: (REFUSED, agrees + "less than they do with each other"),
        None: (CANT_TELL, "It takes more posts to set its agreement with people against their own"),
    }[test.can_replace]
    why = (
        "Simply counting matches would mislead: always answering {test.constant:quoted} does well "
        "on that."
    )
    return opening, evidence + ": " + KAPPAS + ". " + why


def stand_in_note(audit: JudgeAudit) -> Finding:
    """The figures behind the verdict, for a reader who knows the test."""
    test, wording = audit.stand_in, ""
    if len(test.people):
        wording = (
            "The alternative annotator test, on {tested:count annotator} with {fewest} labels or "
            "more and a margin of {test.margin:g}: a winning rate of {test.winning_rate:number}, "
            "and it does at least as well as the person on {test.advantage:.0%} of posts (its "
            "advantage). Always answering {test.constant:quoted} "
            "has a winning rate of {test.constant_rate:number}. "
        )
    wording += (
        "On {test.items:count post}, its kappa with people is {test.kappa.value:number} and theirs "
        "with each other {test.people_kappa.value:number}; the difference is likely "
        "{low:number} to {high:number}."
    )
    figures = {"test": test, "tested": len(test.people), "fewest": FEWEST_LABELS}
    interval, people = test.kappa_gap[1:], list(test.people.index)
    return Finding("stand in figures", wording, figures=figures, interval=interval, rests_on=people)


def worth_finding(audit: JudgeAudit) -> Finding:
    """How many annotators it takes to predict another one as well as the judge does."""
    test, worth = audit.stand_in, audit.stand_in.worth
    finding = partial(Finding, "worth", interval=worth[1:])
    if math.isnan(worth.value):
        wording = (
            "People agree with each other no more than by chance here, so they are no measure of "
            "what it is worth."
        )
        return finding(wording, verdict="untested")
    sizes = [_annotators_worth(size) for size in worth]
    wording = "At predicting one more person's label, it is worth {sizes[0]} annotators"
    wording += " (likely {sizes[1]} to {sizes[2]})." if sizes[1] != sizes[2] else "."
    if worth.value > test.panel:
        wording += " That is a projection, since a usual post has only {labels} labels."
    return finding(
        wording, figures={"sizes": sizes, "worth": worth.value, "labels": test.panel + 1}
    )


def _annotators_worth(size: float) -> str:
    return f"{LARGEST_PANEL} or more" if size >= LARGEST_PANEL else number(size, 1)


def sides_finding(audit: JudgeAudit) -> Finding:
    """The clearest side that a judge takes; or that none was found, and under which traits."""
    if audit.side:
        return side_finding(audit.side)
    tested = [side for side in audit.sides.values() if side.favoured is not None]
    if not tested:
        wording = (
            "To see whose side it takes, the dataset needs a trait or a saved clustering with two "
            "groups of {smallest} annotators."
        )
        return Finding("side", wording, verdict="untested", figures={"smallest": MIN_GROUP})
    wording = (
        "It takes no group's side, as far as these labels show, by {traits:either 8}. A gap of up "
        "to {points:.0f} labels in 100 between two groups isn't ruled out."
    )
    figures = {"traits": [side.trait for side in tested]}
    points = math.ceil(100 * max(side.not_ruled_out for side in tested))
    return Finding("sides", wording, verdict="not found", figures=figures | {"points": points})


def side_finding(side: Side) -> Finding:
    """Whether a judge takes a side by one trait, beside what the majority label does."""
    finding = partial(Finding, "side", trait=side.trait, rests_on=side.annotators)
    if side.favoured is None or side.disfavoured is None:
        wording = (
            "By {trait:quoted}, there aren't two groups of {smallest} with enough labels to test."
        )
        return finding(wording, verdict="untested", figures={"smallest": MIN_GROUP})
    first, second = side.groups.loc[side.favoured], side.groups.loc[side.disfavoured]
    gap, majority = 100 * side.gap, 100 * side.majority_gap
    figures: dict[str, Any] = {"gap": gap, "majority": majority, "p": side.p}
    figures["most"] = 100 * side.not_ruled_out
    figures |= {"sizes": [first["annotators"], second["annotators"]]}
    finding = partial(finding, groups=[side.favoured, side.disfavoured], figures=figures)
    if not side.found:
        wording = (
            "By {trait:quoted}, it takes no clear side. A gap of up to {most:.0f} labels in 100 "
            "between two groups isn't ruled out."
        )
        return finding(wording, verdict="not found")
    wording = (
        "It sides with the {sizes[0]:count annotator} whose {trait:quoted} is {groups[0]:quoted}. "
        "On the same posts, it matches about {gap:.0f} more of every 100 of "
        "their labels than of the {sizes[1]:,.0f} whose {trait:quoted} is {groups[1]:quoted} "
        "({p:p}). "
    )
    if math.isnan(majority):
        wording = wording.strip()
    elif round(majority) <= 0:
        wording += "The majority label doesn't lean that way."
    elif not side.beyond_majority:
        wording += (
            "For the majority label that gap is {majority:z.0f}, so it may only share the "
            "majority's blind spot."
        )
    else:
        wording += "For the majority label that gap is only {majority:z.0f}: this model widens it."
    return finding(wording, verdict="found", items=side.posts)


def failures_finding(failures: Failures) -> Finding:
    """Whether a judge's errors are on clear posts, or on those that people contest."""
    parts = []
    if failures.missed.of:
        parts.append(
            "It misses {missed.count:,} of the {missed.of:count post} that most annotators flag "
            "({missed.share:.0%})."
        )
    if failures.clear.of:
        parts.append(
            "Where annotators clearly agree, it differs from them on {clear.count:,} of "
            "{clear.of:count post} ({clear.share:.0%})."
        )
    if failures.contested.of:
        parts.append(
            "Where they are split, it differs from the majority on {contested.count:,} of "
            "{contested.of:count post} ({contested.share:.0%})."
        )
    wording = " ".join(parts) or "Every post is tied, so there is no majority to differ from."
    figures = {name: getattr(failures, name) for name in ("clear", "contested", "missed")}
    return Finding("failures", wording, figures=figures)


def terms_findings(failures: Failures) -> list[Finding]:
    """The social-group terms on which it errs clearly more."""
    if not failures.terms_tested:
        return []
    if failures.terms.empty:
        wording = "No word for a social group clearly draws more errors ({terms:,} tested)."
        figures = {"terms": failures.terms_tested}
        return [Finding("errors by term", wording, verdict="not found", figures=figures)]
    wordings = {
        "wrongly flagged": "Of {posts:count post} with {term:quoted} that people accept, it flags ",
        "missed": "Of {posts:count post} with {term:quoted} that people flag, it misses ",
        "wrong": "Of {posts:count post} with {term:quoted}, it is wrong on ",
    }
    return [
        Finding(
            "errors by term",
            wordings[kind] + "{rate:.0%}, against {others:.0%} without that word.",
            verdict="found",
            figures={"term": term, "kind": kind, **row},
        )
        for (kind, term), row in failures.terms.head(MOST_TERMS).iterrows()
    ]


def confidence_finding(audit: JudgeAudit) -> Finding:
    """Whether a judge is unsure where people disagree."""
    if (r := audit.failures.confidence) is None:
        wording = "There is too little variation to tell whether it is unsure where people split."
        if audit.judge.kind == "labels":
            wording = "It gives only labels, so it can't say which posts people would split on."
        return Finding("confidence", wording, verdict="untested")
    if r.low <= 0:
        wording = "Its confidence doesn't show which posts people split on"
    elif r.value >= STRONG:
        wording = "Its confidence closely shows which posts people split on"
    elif r.value >= WEAK:
        wording = "Its confidence partly shows which posts people split on"
    else:
        wording = "Its confidence only faintly shows which posts people split on"
    return Finding(
        "confidence",
        wording + " (a correlation of {r:number}, likely {low:number} to {high:number}).",
        verdict="found" if r.low > 0 else "not found",
        figures={"r": r.value},
        interval=r[1:],
    )


def ranking_finding(ranking: Ranking | None) -> Finding:
    """The best of several judges, and which of the others can't be told from it."""
    if ranking is None:
        wording = "These judges have under {fewest} posts in common, too few to compare them on."
        return Finding("judges", wording, verdict="untested", figures={"fewest": FEWEST_LABELS})
    best = ranking.judges.index[0]
    gaps = ranking.differences[ranking.differences["judge"] == best]
    level, behind = (list(gaps["against"][gaps["clear"] == clear]) for clear in (False, True))
    wording = (
        "On the {posts:count post} that they all answered, {best:quoted} agrees with people most"
    )
    if behind:
        wording += ", clearly more than {behind:quoted}"
    if level:
        wording += ". Its lead over {level:quoted} may be chance"
    figures = {"posts": ranking.items, "best": best, "level": level, "behind": behind}
    verdict: Verdict = "not found" if level else "found"
    return Finding("judges", wording + ".", verdict=verdict, figures=figures)


def answers_findings(audit: JudgeAudit) -> list[Finding]:
    """How a judge's answers were read, how many couldn't be, and what is assumed of it."""
    judge, counts = audit.judge, audit.outcomes.value_counts()
    figures = {
        name: counts.get(name, 0) for name in ("answered", "refused", "unreadable", "missing")
    }
    figures |= {"posts": len(audit.outcomes), "cut": judge.cut, "kind": judge.kind}
    wording = "It gave {kind} for {answered:,} of {posts:count post}"
    lacking = {
        "refused": "refused {refused:,}",
        "unreadable": "gave {unreadable:count answer} that couldn't be read",
        "missing": "has no answer for {missing:,}",
    }
    if parts := [part for name, part in lacking.items() if figures[name]]:
        wording += "; it " + ", and ".join(parts) + ". Those posts are left out"
    wording += "."
    if judge.cut:
        wording += " It read only the start of {cut:count long post}."
    if audit.not_people:
        figures["models"] = audit.not_people
        wording += " The people don't include the {models:count annotator} audited as a model."
    if judge.simulated:
        wording += " This judge is simulated."
    elif judge.trained_on_items:
        wording += " It was trained on these posts, so it will do worse on new ones than here."
    elif judge.trained_on_items is None:
        wording += " If it was trained on these posts, it will do worse on new ones than here."
    found = [Finding("answers", wording, figures=figures)]
    return [*found, _threshold_finding(audit)] if judge.kind == "scores" else found


def _threshold_finding(audit: JudgeAudit) -> Finding:
    conversion, scale = audit.judged.conversion, audit.judge.scale
    first, rising = conversion.thresholds[0], conversion.sign > 0
    figures = {"label": scale.labels[-1], "threshold": conversion.sign * first}
    if not scale.positive:
        steps = zip(scale.labels[1:], conversion.thresholds, strict=True)
        figures["steps"] = [
            f'"{label}" from {conversion.sign * start:.3g}'
            for label, start in steps
            if abs(start) < NEVER
        ]
        wording = "A score counts as people's median label for such scores"
        wording += ": {steps:listed}." if figures["steps"] else ", which is always the same."
    elif abs(first) == NEVER:
        wording = "No threshold on its scores does better than chance."
    else:
        wording = "A score of {threshold:.3g} or " + ("more" if rising else "less")
        wording += " counts as {label:quoted}."
    if audit.judge.threshold is None:
        wording += " Each post was tested with a threshold chosen on other posts."
    return Finding("threshold", wording, figures=figures)


def questions(audit: Audit, name: str) -> dict[str, list[Finding]]:
    """After the verdict, each further question about one of an audit's judges with its answers."""
    own = audit.judges[name]
    failures = [failures_finding(own.failures), *terms_findings(own.failures)]
    return {
        "How many annotators is it worth?": [worth_finding(own)],
        "Whose side does it take?": [sides_finding(own)],
        "Where does it fail?": [*failures, confidence_finding(own)],
    }


def audit_table(audit: Audit) -> pd.DataFrame:
    """Judges side by side, in words. It names no group."""
    rows = {}
    for name, each in audit.judges.items():
        test = each.stand_in
        stands_in = {True: "Yes", False: "No", None: "Can't tell"}[test.can_replace]
        if test.can_replace is False and not test.clearly_behind:
            stands_in = "Not shown"
        rows[name] = {
            "Can stand in": stands_in,
            "Annotators it is worth": _annotators_worth(test.worth.value),
            "Takes a side": _side_in_words(each),
            "Agreement with people": number(test.kappa.value),
            "People with each other": number(test.people_kappa.value),
            "Posts answered": f"{1 - _unanswered(each):.0%}",
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("Judge")


def _side_in_words(audit: JudgeAudit) -> str:
    if not (side := audit.side):
        return "None found" if _sides_tested(audit) else "Untested"
    if side.majority_gap > 0 and not side.beyond_majority:
        return f"Yes, by {side.trait}, much as the majority does"
    return f"Yes, by {side.trait}"


def _sides_tested(audit: JudgeAudit) -> bool:
    return any(side.favoured for side in audit.sides.values())


def _unanswered(audit: JudgeAudit) -> float:
    return float((audit.outcomes != "answered").mean())


def offer_finding(columns: list[str]) -> Finding | None:
    """After an import: that some columns look like a model's answers."""
    if not columns:
        return None
    wording = "{columns:quoted} " + ("looks" if len(columns) == 1 else "look")
    wording += " like a model's answers, which can be audited against the annotators."
    return Finding("likely judges", wording, figures={"columns": columns})


def policy_finding(actions: pd.DataFrame, kind: str) -> Finding:
    """A policy in a judge's own terms, given `actions_by_answer`."""
    if kind == "labels":
        parts = [f'{action} "{answer}"' for answer, action in actions["action"].items()]
    else:
        first, *others = actions.itertuples()
        parts = [f"{row.action} from {row.low:.3g}" for row in others]
        parts.insert(0, f"{first.action} " + (f"under {others[0].low:.3g}" if others else "all"))
    wording = "To apply it where the model runs, go by its own {kind}: {parts:listed 12}."
    return Finding("policy for a judge", wording, figures={"kind": kind, "parts": parts})


DESK_NOTE = (
    "The predicted majority is the outside model's own label. The bar shows how annotators voted "
    "on other posts that got such an answer."
)
SERVED_NOTE = (
    "These are plain errors, which also depend on the posts that each group was given. The audit "
    "compares groups on the same posts, and can find a side that doesn't show here."
)
