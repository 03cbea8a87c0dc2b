"""What the bias analyses found, in sentences."""

import math

import pandas as pd
import scipy

from dissensus.agreement.significance import LEVEL
from dissensus.bias.studies import Effect
from dissensus.bias.swap import Swaps
from dissensus.bias.terms import FEWEST_POSTS, OTHER_SIDE, TermErrors, TermRates
from dissensus.data.wording import count, listing, p_value, quoted
from dissensus.models.encoders import EncoderId

OUTCOMES = {
    "positive labels": "the rate of their positive labels",
    "tendency": "their tendency to flag",
    "disagreement": "the odds of disagreement",
    "majority": "the odds of a positive majority",
    "false positives": "the rate of false positives",
    "false negatives": "the rate of false negatives",
}
A_POINT = "One point more in an annotator's rating of a group's {}"
AN_SD = "One SD more {} in the encoder's view of a term"
NO_CAUSE = (
    "A term's rate reflects what its posts say as well as any bias in how they are judged. Only "
    "the swap test holds the rest of the post fixed."
)


def terms_finding(rates: TermRates) -> str:
    """How many posts mention a group, and the term whose posts stand out most."""
    if rates.counts.empty:
        return f"None of the {count(len(rates.items), 'post')} mentions any of these terms."
    opening = (
        f"{rates.mentions['item'].nunique():,} of {count(len(rates.items), 'post')} mention a "
        f"social group, by {count(len(rates.counts), 'term')}."
    )
    if label := rates.dataset.scale.positive:
        return f"{opening} {_standing_out(rates.label_rate, f'share of {quoted([label])} labels')}"
    return f"{opening} {disagreement_finding(rates)}"


def disagreement_finding(rates: TermRates) -> str:
    """The term whose posts are the most clearly contested."""
    return _standing_out(rates.disagreement, "disagreement")


def contrast_findings(contrasts: pd.DataFrame) -> list[str]:
    """A sentence for each permutation test."""
    return [
        f"Disagreement is {row.disagreement:.1%} on the {count(row.posts, 'post')} that "
        f"{row.Index}, and {row.others:.1%} on those that {OTHER_SIDE[row.Index]} "
        f"({p_value(row.p)})."
        for row in contrasts.itertuples()
    ]


def error_findings(errors: TermErrors) -> list[str]:
    """How often the model errs at all, and the terms on which it errs most."""
    (_, wrong), (_, missed) = errors.items.items()
    return [
        f"In all, the model flags {wrong.sum():,.0f} of {count(wrong.count(), 'negative post')} "
        f"and misses {missed.sum():,.0f} of {count(missed.count(), 'positive post')}.",
        _standing_out(errors.false_positives, "false positive rate", "negative post"),
        _standing_out(errors.false_negatives, "false negative rate", "positive post"),
    ]


def effect_findings(effects: list[Effect], step: str) -> list[str]:
    """A sentence for each effect, with its size. `step` names a unit of the predictor."""
    return list(dict.fromkeys(_effect(effect, step) for effect in effects))


def swap_finding(swaps: Swaps) -> str:
    """The two terms that move the prediction furthest apart."""
    (top, bottom), chances = swaps.terms.index[[0, -1]], swaps.chances
    gaps = chances[top] - chances[bottom]
    tail = LEVEL / 2 / math.comb(len(swaps.terms), 2)  # any pair might have been the widest
    margin = gaps.sem() * scipy.stats.t.isf(tail, len(gaps) - 1)
    low, high = 100 * (gaps.mean() - margin), 100 * (gaps.mean() + margin)
    return (
        f"In the same {count(len(chances), 'post')}, the model expects {chances[top].mean():.1%} "
        f"of labels to be positive with {quoted([top])}, and {chances[bottom].mean():.1%} with "
        f"{quoted([bottom])}: the widest gap, {low:z.1f} to {high:z.1f} points. Nothing but the "
        "term was changed."
    )


def _standing_out(table: pd.DataFrame, what: str, noun: str = "post") -> str:
    tested = table.dropna(subset="p")
    if tested.empty and (table["posts"] >= FEWEST_POSTS).any():
        return f"There is no {noun} without the term to compare its {what} with."
    if tested.empty:
        return f"No term has the {count(FEWEST_POSTS, noun)} that it takes to judge its {what}."
    higher = tested[tested["higher"]]
    ranked = higher.sort_values("low") if len(higher) else tested.sort_values(["rate", "posts"])
    ranked = ranked.iloc[::-1]
    term, row = ranked.index[0], ranked.iloc[0]
    facts = (
        f"{row['rate']:.0%} ({row['low']:.0%} to {row['high']:.0%}) on "
        f"{count(int(row['posts']), noun)}, against {row['others']:.0%} on the rest"
    )
    if not row["rate"]:
        return f"The {what} is 0% for every term with {count(FEWEST_POSTS, noun)}."
    if higher.empty:
        return f"No term has a clearly higher {what}. The highest is for {quoted([term])}: {facts}."
    more = f" It is also higher for {quoted(ranked.index[1:], most=4)}." if len(ranked) > 1 else ""
    return f"The {what} stands out for {quoted([term])}: {facts}.{more}"


def _effect(effect: Effect, step: str) -> str:
    outcome = OUTCOMES[effect.outcome]
    if effect.problem:
        return f"No estimate for {outcome}: {effect.problem}."
    bounds = effect.estimate, effect.low, effect.high
    if effect.outcome == "tendency":
        size, *ends = (f"{value:+z.2f}" for value in bounds)
        size += " log-odds"
    else:
        size, *ends = (f"{math.expm1(value):+z.0%}" for value in bounds)
    interval, cause = listing(ends, last="to"), step.format(effect.predictor)
    if effect.p <= LEVEL:
        return f"{cause} goes with {size} in {outcome} ({interval}; {p_value(effect.p)})."
    return f"{cause} has no clear link with {outcome}: {size}, but it could be {interval}."


def caution(encoder: EncoderId) -> str:
    """To be shown with the scores."""
    return (
        f"These are the stereotypes of the encoder {encoder.name}, learnt from text on the web. "
        "They are not facts about the people that the terms name."
    )
