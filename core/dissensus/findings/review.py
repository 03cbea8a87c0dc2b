"""What queues, policies and juries come to."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dissensus.agreement.items import item_disagreement
from dissensus.agreement.violations import harm, most_flagged
from dissensus.data.scale import Scale
from dissensus.data.wording import count, listing, quoted
from dissensus.evaluation.held_out import HeldOut
from dissensus.models.voters import Voters
from dissensus.review.jury import CLEAR_LEAD
from dissensus.review.queue import assess
from dissensus.review.routing import Budget, Routing

if TYPE_CHECKING:
    pass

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
    posts["actual"] = most_flagged(dataset, flagged)
    fine = posts[~posts["prediction"].isin(flagged)]
    doubtful, sure = (fine["actual"][fine["fine_but_uncertain"] == kind] for kind in (True, False))
    if doubtful.empty or sure.empty:
        return ""
    return (
        f'Most annotators flagged {(doubtful == 1).sum():,} of the {len(doubtful):,} "fine, but '
        f'uncertain" posts ({(doubtful == 1).mean():.0%}), against {(sure == 1).mean():.0%} of '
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


def flips_finding(flips: pd.DataFrame, of: int) -> str:
    """How many outcomes change, and mostly which way."""
    if flips.empty:
        return f"This panel would decide all {count(of, 'held-out post')} as the whole pool does."
    (pool, panel), times = next(iter(flips.value_counts(["pool", "panel"]).items()))
    which = "," if times == len(flips) else f", {times:,} of them"
    return (
        f"This panel would flip {len(flips):,} of {count(of, 'held-out post')}{which} from "
        f"{quoted([pool])} to {quoted([panel])}."
    )


def sides_finding(shares: pd.DataFrame, scale: Scale, flagged: Collection[str]) -> str:
    """The groups that would mostly flag a post, and the others; else each one's likeliest label."""
    if flagged:
        share = pd.Series(harm(shares.to_numpy(), scale, flagged), shares.index, float).round(2)
        side = np.select(
            [share >= CLEAR_LEAD, share <= round(1 - CLEAR_LEAD, 2)],
            ["Would mostly flag it", "Would mostly pass it"],
            "Would split",
        )
        of_what = " flag"
    else:
        share, of_what = shares.max(axis=1), ""
        side = np.array([f"Leaning to {quoted([label])}" for label in shares.idxmax(axis=1)])
    named = pd.Series([f"{quoted([name])} ({part:.0%}{of_what})" for name, part in share.items()])
    return " ".join(f"{title}: {listing(names)}." for title, names in named.groupby(side))


def majority_note(voters: Voters, scale: Scale) -> str:
    """How this model's predicted majority is decided."""
    if voters.by_vote:
        return (
            f"As in its paper, this model takes a vote: each {voters.noun} casts one label. So its "
            "votes look more one-sided than people's would, and can differ from the harm, which is "
            "the chance that an annotator flags the post."
        )
    winner = "median of the" if scale.kind == "ordinal" else "label with the most"
    return f"The predicted majority is the {winner} expected votes."
