"""What the bias analyses found: terms that stand out, stereotypes' effects, and the swap test."""

import math
from dataclasses import asdict, replace
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from dissensus.agreement.significance import LEVEL
from dissensus.bias.studies import FEWEST_EVENTS, FEWEST_TERMS, Effect
from dissensus.bias.swap import Swaps
from dissensus.bias.terms import FEWEST_POSTS, MENTION, TermErrors, TermRates, clearest_first
from dissensus.data import Ties
from dissensus.data.wording import quoted
from dissensus.findings.record import Finding, Verdict
from dissensus.models.encoders import EncoderId

OUTCOMES = {
    "positive labels": "how often an annotator flags posts about it",
    "tendency": "the odds that they flag a post about it, however bad the post",
    "disagreement": "the odds of disagreement",
    "majority": "the odds that most annotators flag a post",
    "false positives": "how often the model wrongly flags a post",
    "false negatives": "how often the model misses a post",
}
PROBLEMS = {
    "": "",
    "constant outcome": "the outcome never varies",
    "collinear": "the scores don't vary, or vary only together",
    "no convergence": "the fit didn't converge",
    "few terms": f"it takes {FEWEST_TERMS} terms with {FEWEST_POSTS} posts each, not {{found}}",
    "few cases": f"it takes {FEWEST_EVENTS} cases, not {{found:.0f}}",
}
A_POINT = "Rating a group one point higher in {predictor}"
AN_SD = "One step (a standard deviation) more {predictor} in the text model's view of a term"
NO_CAUSE = (
    "A gap isn't proof of bias: posts with a term may really be different. Only the swap test "
    "changes the term and nothing else."
)


class Measure(NamedTuple):
    """How sentences speak of one rate by term. Each field is a piece of wording.

    Attributes:
        happens: completes "Posts that mention X … more often".
        noun: the posts that it is measured on.
    """

    happens: str
    noun: str = "post"


MEASURES = {
    "label_rate": Measure("are labelled {label:quoted}"),
    "disagreement": Measure("divide their annotators"),
    "false positives": Measure("are wrongly flagged", "unflagged post"),
    "false negatives": Measure("are missed", "flagged post"),
}
POLICY_MEASURES = {
    "false positives": Measure("are wrongly removed", "fine post"),
    "false negatives": Measure("are wrongly allowed", "violation"),
}


def terms_finding(rates: TermRates, task: str | None = None) -> Finding:
    """The terms whose posts are flagged more than others, and less. `task` is one of several."""
    if rates.counts.empty:
        return mentions_finding(rates).on_task(task)
    return replace(rate_finding(rates, rates.main_measure), kind="terms").on_task(task)


def next_step(found: Finding) -> str:
    """What to do about `terms_finding`."""
    if found.verdict == "found":
        return (
            "Next: read those posts, to see if they really differ or the group is judged unfairly."
        )
    if found.verdict == "not found":
        return "Next: label more posts that name these groups, and check a model's errors on them."
    return "Next: look for terms of your own, or label more posts that name a group."


def mentions_finding(rates: TermRates) -> Finding:
    """How many posts mention a group."""
    counts = {"all_posts": len(rates.items), "terms": len(rates.counts)}
    counts["mentioning"] = rates.mentions["item"].nunique()
    if rates.counts.empty:
        wording = "None of the {all_posts:count post} mentions any of these terms."
        return Finding("terms", wording, verdict="untested", figures=counts)
    wording = (
        "{mentioning:,} of {all_posts:count post} mention a social group, by {terms:count term}."
    )
    return Finding("mentions", wording, figures=counts)


def rate_finding(rates: TermRates, measure: str) -> Finding:
    """The terms that stand out in `label_rate` or in `disagreement`."""
    table, label = getattr(rates, measure), rates.dataset.scale.positive
    return _standing_out(rates.mentions, table, MEASURES[measure], label)


def rate_title(rates: TermRates, measure: str) -> str:
    """A chart's name for `label_rate` or `disagreement`."""
    if measure == "label_rate":
        return f"Share of labels that say {quoted([rates.dataset.scale.positive])}"
    if rates.dataset.scale.kind == "ordinal":
        return "How far apart two labels are, as a share of the scale"
    return "How often two annotators disagree"


def contrast_findings(contrasts: pd.DataFrame, ties: Ties) -> list[Finding]:
    """One for each of the `disagreement_contrasts`."""
    unflagged = "most don't, ties aside" if ties == "drop" else "most don't"
    found = []
    for side, row in contrasts.iterrows():
        own, rest = (MENTION, "don't") if side == MENTION else ("most annotators flag", unflagged)
        clear = row["p"] <= LEVEL
        wording = (
            "Disagreement is {disagreement:.0%} on the {posts:count post} that {side}, and "
            "{others:.0%} on those that {rest}"
        )
        wording += "." if clear else ", a gap that may be chance."
        figures = {**row, "side": own, "rest": rest}
        verdict: Verdict = "found" if clear else "not found"
        found.append(Finding("disagreement contrast", wording, verdict=verdict, figures=figures))
    return found


def error_findings(errors: TermErrors) -> list[Finding]:
    """How often a model or a policy errs at all, and on which terms more or less."""
    subject, flags, misses = "model", "flags", "misses"
    if errors.of_policy:
        subject, flags, misses = "policy", "removes", "allows"
    wording = ("Averaged over all its fits, the " if errors.repeated else "The ") + subject
    wording += (
        " wrongly " + flags + " {wrong[0]:,.0f} of the {of[0]:count post} that most annotators "
        "left unflagged, and " + misses + " {wrong[1]:,.0f} of the {of[1]:,} that most flagged."
    )
    if errors.binarised:
        wording += " Here it flags a post when it expects most annotators to."
    measures = POLICY_MEASURES if errors.of_policy else MEASURES
    return [
        Finding(
            "errors",
            wording,
            figures={"wrong": errors.items.sum().tolist(), "of": errors.items.count().tolist()},
            items=list(errors.items.index[errors.items.any(axis=1)]),
        ),
        _standing_out(errors.mentions, errors.false_positives, measures["false positives"]),
        _standing_out(errors.mentions, errors.false_negatives, measures["false negatives"]),
    ]


def policy_term_findings(errors: TermErrors) -> list[Finding]:
    """The terms that stand out, for each kind of mistake that was made at all."""
    by_kind = zip(error_findings(errors)[1:], errors.items.any(), strict=True)
    return [finding for finding, was_made in by_kind if was_made]


def effect_findings(effects: list[Effect], step: str) -> list[Finding]:
    """Each clear effect, then one line for the unclear ones, then the outcomes without any.

    `step` is `A_POINT` or `AN_SD`.
    """
    distinct = {(effect.outcome, effect.problem or effect.predictor): effect for effect in effects}
    each = [_effect(effect, step) for effect in distinct.values()]
    found, unclear, untested = (
        [finding for finding in each if finding.verdict == verdict]
        for verdict in ("found", "not found", "untested")
    )
    if unclear:
        parts = "; ".join(f"{{parts[{number}]}}" for number in range(len(unclear)))
        wording = "No clear link, with the change that can't be ruled out: " + parts + "."
        found.append(Finding("effects", wording, verdict="not found", figures={"parts": unclear}))
    return found + untested


def effect_rows(effects: list[Effect]) -> list[dict[str, Any]]:
    """The effects for a table or for JSON, each `problem` in words."""
    rows = [asdict(effect) for effect in effects]
    for row in rows:
        row["problem"] = PROBLEMS[row["problem"]].format(found=row.pop("found"))
    return rows


def swap_finding(swaps: Swaps) -> Finding:
    """The two terms that move the prediction furthest apart."""
    terms, (low, high) = list(swaps.terms.index[[0, -1]]), swaps.widest_gap
    means = swaps.chances[terms].mean().tolist()
    verdict = "The term alone sways the model." if low > 0 else "No term clearly sways the model."
    return Finding(
        "swap test",
        verdict
        + " In the same {posts:count post}, it expects {means[0]:.0%} of annotators to flag "
        "them with {terms[0]:quoted}, and {means[1]:.0%} with {terms[1]:quoted}: the widest gap, "
        "of {low:z.1f} to {high:z.1f} points. Nothing but the term was changed.",
        verdict="found" if low > 0 else "not found",
        figures={"posts": len(swaps.chances), "terms": terms, "means": means},
        interval=(100 * low, 100 * high),
        items=list(swaps.chances.index),
    )


def caution(encoder: EncoderId) -> str:
    """The warning that goes with the stereotype scores."""
    return (
        f"These are the stereotypes of a text model, {encoder.name}, learnt from the web. "
        "They are not facts about the people that the terms name."
    )


def _standing_out(
    mentions: pd.DataFrame, table: pd.DataFrame, measure: Measure, label: str | None = None
) -> Finding:
    """The clearest term above the other posts and the clearest below, from `rates_by_term`.

    Its figures have each one's row under `named`, and the first one's at the top level too.
    """
    figures: dict[str, Any] = {"noun": measure.noun, "fewest": FEWEST_POSTS, "label": label}
    finding = partial(Finding, "term rate", verdict="untested", figures=figures)
    ranked = clearest_first(table)
    tested = ranked.dropna(subset="p")
    if ranked.empty:
        wording = "It takes {fewest:count {noun}} that name one group to tell if such posts "
        return finding(wording + measure.happens + " more often, and no group has that many.")
    if tested.empty:
        return finding("There is no {noun} without the term to compare with.")
    sides = {"more": tested[tested["higher"]], "less": tested[tested["lower"]]}
    sides = {way: rows for way, rows in sides.items() if len(rows)}
    named = [
        {**rows.iloc[0], "term": rows.index[0], "also": list(rows.index[1:])}
        for rows in sides.values() or [tested]
    ]
    if sides:
        wording = " ".join(
            _gap_wording(number, way, measure, bool(named[number]["also"]))
            for number, way in enumerate(sides)
        )
    else:
        wording = _no_gap_wording(named[0], measure)
    first = {name: value for name, value in named[0].items() if name not in ("low", "high")}
    about = mentions["term"].isin([each["term"] for each in named])
    return finding(
        wording,
        verdict="found" if sides else "not found",
        figures={**figures, **first, "named": named, "tried": len(tested)},
        interval=(named[0]["low"], named[0]["high"]),
        items=list(mentions["item"][about].unique()),
    )


def _gap_wording(number: int, way: str, measure: Measure, others_too: bool) -> str:
    """The sentence on the term at this place in `named`, which goes `way`: more or less."""
    wording = (
        "Posts that mention {@[term]:quoted} " + f"{measure.happens} {way} often than other posts"
        " ({@[rate]:.0%} against {@[others]:.0%}, on {@[posts]:count {noun}})"
    )
    wording += ", as with {@[also]:quoted 2}." if others_too else "."
    return wording.replace("@", f"named[{number}]")


def _no_gap_wording(closest: dict[str, Any], measure: Measure) -> str:
    wording = "There is no clear sign that posts naming any one group " + measure.happens
    wording += " more or less often than others"
    if math.isclose(closest["rate"], closest["others"], abs_tol=0.005):
        return wording + " ({tried:count term} tested)."
    is_lower = 0 < closest["rate"] < closest["others"]
    bound = "as low as {low:.0%}" if is_lower else "as high as {high:.0%}"
    if abs(closest["rate"] - closest["others"]) * closest["posts"] < 1:  # under one post's worth
        return (
            wording + " ({tried:count term} tested). A gap could be missed, though: with only "
            "{posts:count {noun}}, the rate for {term:quoted} could be " + bound + ", against "
            "{others:.0%} for other posts."
        )
    return (
        wording + ". Of {tried:count term} with enough posts, the one that stands out most is "
        "{term:quoted} ({rate:.0%} against {others:.0%}): "
        "with {posts:count {noun}}, that may be chance, but it could be " + bound + "."
    )


def _effect(effect: Effect, step: str) -> Finding:
    figures = {"outcome": OUTCOMES[effect.outcome], "predictor": effect.predictor, "p": effect.p}
    if effect.problem:
        wording = "No estimate for {outcome}: " + PROBLEMS[effect.problem] + "."
        figures["found"] = effect.found
        return Finding("effect", wording, verdict="untested", figures=figures)
    size, low, high = (math.expm1(value) for value in (effect.estimate, effect.low, effect.high))
    figures["size"], interval = abs(size), "{low:+z.0%} to {high:+z.0%}"
    finding = partial(Finding, "effect", figures=figures, interval=(low, high))
    if effect.p <= LEVEL:
        wording = step + " goes with a " + ("rise" if size > 0 else "fall")
        wording += " of {size:.0%} in {outcome} (" + interval + "; {p:p})."
        return finding(wording, verdict="found")
    return finding("{predictor} and {outcome} (" + interval + ")", verdict="not found")
