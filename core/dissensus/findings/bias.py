"""What the bias analyses found: terms that stand out, stereotypes' effects, and the swap test."""

import math
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import pandas as pd

from dissensus.agreement.significance import LEVEL
from dissensus.bias.studies import FEWEST_EVENTS, FEWEST_TERMS, Effect
from dissensus.bias.swap import Swaps
from dissensus.bias.terms import FEWEST_POSTS, MENTION, TermErrors, TermRates
from dissensus.data import Ties
from dissensus.findings.record import Finding
from dissensus.models.encoders import EncoderId

OUTCOMES = {
    "positive labels": "the rate of their positive labels",
    "tendency": "their tendency to flag",
    "disagreement": "the odds of disagreement",
    "majority": "the odds of a positive majority",
    "false positives": "the rate of false positives",
    "false negatives": "the rate of false negatives",
}
PROBLEMS = {
    "": "",
    "constant outcome": "the outcome never varies",
    "collinear": "the scores don't vary, or vary only together",
    "no convergence": "the fit didn't converge",
    "few terms": f"it takes {FEWEST_TERMS} terms with {FEWEST_POSTS} posts each, not {{found}}",
    "few cases": f"it takes {FEWEST_EVENTS} cases, not {{found:.0f}}",
}
A_POINT = "One point more in an annotator's rating of a group's {predictor}"
AN_SD = "One SD more {predictor} in the encoder's view of a term"
NO_CAUSE = (
    "A term's rate reflects what its posts say as well as any bias in how they are judged. Only "
    "the swap test holds the rest of the post fixed."
)


def terms_finding(rates: TermRates) -> Finding:
    """How many posts mention a group, and the term whose posts stand out most."""
    counts = {"all_posts": len(rates.items), "terms": len(rates.counts)}
    counts["mentioning"] = rates.mentions["item"].nunique()
    if rates.counts.empty:
        wording = "None of the {all_posts:count post} mentions any of these terms."
        return Finding("terms", wording, verdict="untested", figures=counts)
    label = rates.dataset.scale.positive
    if label:
        top = _standing_out(rates.mentions, rates.label_rate, "share of {label:quoted} labels")
    else:
        top = disagreement_finding(rates)
    opening = (
        "{mentioning:,} of {all_posts:count post} mention a social group, by {terms:count term}. "
    )
    figures = {**top.figures, **counts, "label": label}
    return replace(top, kind="terms", wording=opening + top.wording, figures=figures)


def disagreement_finding(rates: TermRates) -> Finding:
    """The term whose posts annotators most clearly disagree on."""
    return _standing_out(rates.mentions, rates.disagreement, "disagreement")


def contrast_findings(contrasts: pd.DataFrame, ties: Ties) -> list[Finding]:
    """One for each of the `disagreement_contrasts`."""
    negative = "have a negative one, ties aside" if ties == "drop" else "have a negative one"
    return [
        Finding(
            "disagreement contrast",
            "Disagreement is {disagreement:.1%} on the {posts:count post} that {side}, and "
            "{others:.1%} on those that {rest} ({p:p}).",
            verdict="found" if row["p"] <= LEVEL else "not found",
            figures={**row, "side": side, "rest": "don't" if side == MENTION else negative},
        )
        for side, row in contrasts.iterrows()
    ]


def error_findings(errors: TermErrors) -> list[Finding]:
    """How often the model errs at all, and the terms on which it errs most."""
    opening = "Averaged over all its fits" if errors.repeated else "In all"
    rule = ", with its default predictions."
    if errors.binarised:
        rule = ". Here it flags a post when most of the votes that it predicts are positive."
    return [
        Finding(
            "errors",
            opening + ", the model flags {wrong[0]:,.0f} of {of[0]:count negative post} and misses "
            "{wrong[1]:,.0f} of {of[1]:count positive post}" + rule,
            figures={"wrong": errors.items.sum().tolist(), "of": errors.items.count().tolist()},
            items=list(errors.items.index[errors.items.any(axis=1)]),
        ),
        _standing_out(
            errors.mentions, errors.false_positives, "false positive rate", "negative post"
        ),
        _standing_out(
            errors.mentions, errors.false_negatives, "false negative rate", "positive post"
        ),
    ]


def effect_findings(effects: list[Effect], step: str) -> list[Finding]:
    """One for each effect, or for each outcome without any. `step` is `A_POINT` or `AN_SD`."""
    distinct = {(effect.outcome, effect.problem or effect.predictor): effect for effect in effects}
    return [_effect(effect, step) for effect in distinct.values()]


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
    return Finding(
        "swap test",
        "In the same {posts:count post}, the model expects {means[0]:.1%} of labels to be positive "
        "with {terms[0]:quoted}, and {means[1]:.1%} with {terms[1]:quoted}: the widest gap, "
        "{low:z.1f} to {high:z.1f} points. Nothing but the term was changed.",
        verdict="found" if low > 0 else "not found",
        figures={"posts": len(swaps.chances), "terms": terms, "means": means},
        interval=(100 * low, 100 * high),
        items=list(swaps.chances.index),
    )


def caution(encoder: EncoderId) -> str:
    """The warning that goes with the stereotype scores."""
    return (
        f"These are the stereotypes of the encoder {encoder.name}, learnt from text on the web. "
        "They are not facts about the people that the terms name."
    )


def _standing_out(
    mentions: pd.DataFrame, table: pd.DataFrame, measure: str, noun: str = "post"
) -> Finding:
    """The top term of a `rates_by_term` table. `measure` is a piece of wording that names it."""
    figures = {"noun": noun, "fewest": FEWEST_POSTS}
    finding = partial(Finding, "term rate", verdict="untested", figures=figures)
    tested = table.dropna(subset="p")
    if tested.empty and (table["posts"] >= FEWEST_POSTS).any():
        return finding("There is no {noun} without the term to compare its " + measure + " with.")
    if tested.empty:
        wording = "No term has the {fewest:count {noun}} that it takes to judge its "
        return finding(wording + measure + ".")
    higher = tested[tested["higher"]]
    ranked = higher.sort_values("low") if len(higher) else tested.sort_values(["rate", "posts"])
    (term, *also), row = ranked.index[::-1], ranked.iloc[-1]
    facts = (
        "{term:quoted}: {rate:.0%} ({low:.0%} to {high:.0%}) on {posts:count {noun}}, against "
        "{others:.0%} on the rest."
    )
    if not row["rate"]:
        wording = "The " + measure + " is 0% for every term with at least {fewest:count {noun}}."
    elif higher.empty:
        wording = "No term has a clearly higher " + measure + ". Of the terms, it is highest for "
        wording += facts
    else:
        wording = "The " + measure + " stands out for " + facts
        wording += " It is also higher for {also:quoted 4}." if also else ""
    return finding(
        wording,
        verdict="found" if len(higher) else "not found",
        figures={**figures, **row.drop(["low", "high"]), "term": term, "also": also},
        interval=(row["low"], row["high"]),
        items=list(mentions["item"][mentions["term"] == term]),
    )


def _effect(effect: Effect, step: str) -> Finding:
    figures = {"outcome": OUTCOMES[effect.outcome], "predictor": effect.predictor, "p": effect.p}
    if effect.problem:
        wording = "No estimate for {outcome}: " + PROBLEMS[effect.problem] + "."
        figures["found"] = effect.found
        return Finding("effect", wording, verdict="untested", figures=figures)
    bounds = [effect.estimate, effect.low, effect.high]
    if effect.outcome == "tendency":
        size, interval = "{size:+z.2f} log-odds", "{low:+z.2f} to {high:+z.2f}"
    else:
        size, interval = "{size:+z.0%}", "{low:+z.0%} to {high:+z.0%}"
        bounds = [math.expm1(value) for value in bounds]
    figures["size"], low, high = bounds
    finding = partial(Finding, "effect", figures=figures, interval=(low, high))
    if effect.p <= LEVEL:
        wording = step + " goes with " + size + " in {outcome} (" + interval + "; {p:p})."
        return finding(wording, verdict="found")
    wording = step + " has no clear link with {outcome}: " + size + ", but it could be " + interval
    return finding(wording + ".", verdict="not found")
