"""What a queue and its ranking come to, in sentences."""

import numpy as np
import pandas as pd

from dissensus.agreement.items import item_disagreement
from dissensus.evaluation.held_out import HeldOut
from dissensus.review.harm import actual_harm
from dissensus.review.queue import assess
from dissensus.review.routing import Budget, Routing
from dissensus.wording import count

HEAD = 0.2


def ranking_finding(held_out: HeldOut) -> str:
    """Whether annotators really did disagree more at the head of the queue."""
    order = np.argsort(-held_out.uncertainty, kind="stable")
    ranked = item_disagreement(held_out.dataset).iloc[order]
    size = max(round(HEAD * len(ranked)), 1)
    head, rest = ranked.iloc[:size].mean(), ranked.iloc[size:].mean()
    if np.isnan([head, rest]).any():
        return "Too few held-out posts have two labels to check this ranking against."
    opening = f"On the {count(size, 'post')} that the model is least sure of, two annotators"
    others = f"on the other {len(ranked) - size:,}"
    if held_out.dataset.scale.kind == "ordinal":
        return f"{opening} average {head:.1f} points apart, against {rest:.1f} {others}."
    return f"{opening} disagree {head:.0%} of the time, against {rest:.0%} {others}."


def progress_finding(posts: pd.DataFrame, states: pd.Series) -> str:
    """How far the work on a queue has come, given the state of each post that isn't waiting."""
    decided, escalated = ((states == state).sum() for state in ("decided", "escalated"))
    waiting = posts.drop(states.index)
    sentence = (
        f"Of {count(len(posts), 'post')}: {decided:,} decided, {escalated:,} escalated and "
        f"{len(waiting):,} waiting."
    )
    if doubtful := waiting["fine_but_uncertain"].sum():
        return f"{sentence} The model would pass {doubtful:,} of those, but isn't sure."
    return sentence


def misses_finding(held_out: HeldOut, flagged: tuple[str, ...]) -> str:
    """Whether "fine, but uncertain" posts are missed violations more often than other fine ones."""
    dataset = held_out.dataset
    posts = assess(held_out.prediction.pool, dataset.scale, flagged)
    posts["actual"] = actual_harm(dataset, flagged)
    fine = posts[~posts["prediction"].isin(flagged)]
    doubtful, sure = (fine["actual"][fine["fine_but_uncertain"] == kind] for kind in (True, False))
    if doubtful.empty or sure.empty:
        return ""
    return (
        f'Most annotators flagged {(doubtful > 0.5).sum():,} of the {len(doubtful):,} "fine, but '
        f'uncertain" posts ({(doubtful > 0.5).mean():.0%}), against {(sure > 0.5).mean():.0%} of '
        f"the {count(len(sure), 'other')} that the model would pass."
    )


def routing_finding(routing: Routing, at: Budget) -> str:
    """The errors that a review budget catches, beside both baselines."""
    (own, softmax, random), (low, high) = at.caught, at.interval
    noise = "" if at.lead[0] * at.lead[1] > 0 else ", which is level within noise"
    alone = (
        ""
        if np.isnan(at.baseline_alone)
        else f" It catches {at.baseline_alone:.0%} of that baseline's own errors."
    )
    return (
        f"Reviewing the {at.reviewed:,} most uncertain of {count(len(routing.wrong), 'post')} "
        f"catches {own:.0%} of the model's {count(routing.wrong.sum(), 'error')} ({low:.0%} to "
        f"{high:.0%}), and random picks {random:.0%}. The majority baseline's softmax confidence "
        f"catches {softmax:.0%} of them{noise}.{alone}"
    )
