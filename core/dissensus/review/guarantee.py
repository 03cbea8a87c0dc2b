"""Choosing a policy's thresholds so that its mistakes stay under a ceiling.

This is Learn then Test (Angelopoulos et al. 2021): walk from the safest threshold toward the
boldest, and stop before the exact binomial bound on the mistakes passes the ceiling.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.violations import flagged_labels
from dissensus.data import DissensusError
from dissensus.evaluation.fitness import LEAST_FOUND, MOST_WRONG_FLAGS
from dissensus.evaluation.held_out import HeldOut
from dissensus.review.checks import QueueSettings
from dissensus.review.policy import NEVER, Policy

THRESHOLDS = np.arange(1001) / 1000
RISK = 0.025  # that a ceiling doesn't hold, so that both do with 95% confidence
USUAL_MISSED, USUAL_WRONGFUL = round(1 - LEAST_FOUND, 2), MOST_WRONG_FLAGS
DECISIONS_A_POST = 2  # which leaves time for second opinions, and for settling them


@dataclass(frozen=True)
class Team:
    """What a moderation team knows of its day: the posts, its reviewers, and each one's pace."""

    posts_a_day: int
    reviewers: int
    decisions_a_day: int

    def __post_init__(self) -> None:
        if min(self.posts_a_day, self.reviewers, self.decisions_a_day) < 1:
            raise DissensusError("Posts a day, reviewers and their pace must each be 1 or more.")

    @property
    def budget(self) -> float:
        """The share of the posts that it can review, with time left for the checks."""
        decisions = self.reviewers * self.decisions_a_day / self.posts_a_day
        return float(np.clip((decisions - QueueSettings.sample) / DECISIONS_A_POST, 0, 1))

    def reviewers_for(self, share: float) -> int:
        """How many reviewers it takes to review this share of the posts, with the checks."""
        decisions = (DECISIONS_A_POST * share + QueueSettings.sample) * self.posts_a_day
        return math.ceil(round(decisions / self.decisions_a_day, 9))


@dataclass(frozen=True)
class PolicyChoice:
    """A policy that keeps its ceilings, and what that takes.

    Attributes:
        policy: it keeps the ceilings even where that takes more than the budget.
        feasible: whether it keeps to the budget too; without one, whether it allows any post.
        budget: the share of the posts that people can review, if that was given.
        reviewed: the share of the held-out posts that it sends them.
        least_reviewed: the smallest such share that keeps the ceilings.
        least_wrongful: the lowest ceiling on wrongful removals under which it could remove posts.
        violations: how many of the held-out posts are violations.
        violations_needed: how many it takes to show the ceiling on misses, even with none missed.
        curve: for each `allow_below`, the share `reviewed`, the share of the violations `missed`,
            and `most_missed`, the upper bound on that.
    """

    policy: Policy
    feasible: bool
    budget: float | None
    reviewed: float
    least_reviewed: float
    least_wrongful: float
    violations: int
    violations_needed: float
    curve: pd.DataFrame

    @property
    def most_missed_in_budget(self) -> float:
        """The lowest ceiling on misses that the budget can keep; NaN if it can keep none."""
        return self.curve["most_missed"][self.curve["reviewed"] <= (self.budget or 0)].min()


class Removals(NamedTuple):
    """For each threshold, the safest first: the posts `removed`, and how many may be wrongful.

    Attributes:
        bound: on that share, from the posts' labels.
        expected_bound: what it would be if the model's own chances were right.
    """

    thresholds: np.ndarray
    removed: np.ndarray
    bound: np.ndarray
    expected_bound: np.ndarray


def choose_policy(
    held_out: HeldOut,
    flagged: Collection[str] | None = None,
    max_missed: float | None = None,
    max_wrongful: float | None = None,
    budget: float | None = None,
) -> PolicyChoice:
    """The thresholds for some ceilings and a budget. `Run.choose_policy` describes those."""
    if budget is not None and not 0 <= budget <= 1:
        raise DissensusError("A budget is a share of the posts, from 0 to 1.")
    if max_missed is None and budget is None:
        max_missed = USUAL_MISSED
    max_wrongful = USUAL_WRONGFUL if max_wrongful is None else max_wrongful
    labels = flagged_labels(held_out.dataset.scale, flagged)
    wanted = Policy(labels, max_missed=max_missed, max_wrongful=max_wrongful)
    posts = wanted.tried_on(held_out).posts

    removals = _removals(posts)
    remove_from = NEVER if budget == 1 else _boldest_removal(removals, max_wrongful)
    curve = workload_curve(posts, replace(wanted, allow_below=0, remove_from=remove_from))
    safe = curve if max_missed is None else curve[curve["most_missed"] <= max_missed]
    safe = curve.head(1) if safe.empty else safe  # allowing nothing misses nothing
    least_reviewed = safe["reviewed"].iloc[-1]
    if budget is None or least_reviewed > budget:
        allow_below = safe["reviewed"].idxmin()
    else:  # reviewers with time to spare catch more violations
        allow_below = safe.index[safe["reviewed"] <= budget][0]
    policy = replace(wanted, allow_below=float(allow_below), remove_from=remove_from)
    return PolicyChoice(
        policy,
        feasible=bool(allow_below > 0 if budget is None else least_reviewed <= budget),
        budget=budget,
        reviewed=float(curve.at[allow_below, "reviewed"]),
        least_reviewed=float(least_reviewed),
        least_wrongful=_least_wrongful(removals),
        violations=int((posts["truth"] == "violations").sum()),
        violations_needed=0 if max_missed is None else _fewest_to_show(max_missed),
        curve=curve,
    )


def workload_curve(posts: pd.DataFrame, policy: Policy) -> pd.DataFrame:
    """`PolicyChoice.curve`: a policy with every other `allow_below`, on `Consequences.posts`."""
    remove_from = policy.remove_from
    thresholds = THRESHOLDS[remove_from >= THRESHOLDS]
    familiar = posts[~posts["unfamiliar"]]
    removed = (familiar["harm"] >= remove_from).sum() if remove_from < NEVER else 0
    allowed = _under(thresholds, familiar["harm"])
    missed = _under(thresholds, familiar["harm"][familiar["truth"] == "violations"])
    violations = (posts["truth"] == "violations").sum()
    columns = {
        "reviewed": (len(posts) - allowed - removed) / len(posts),
        "missed": missed / (violations or np.nan),
        "most_missed": upper_bound(missed, np.full_like(missed, violations), RISK),
    }
    return pd.DataFrame(columns, pd.Index(thresholds, name="allow_below"))


def upper_bound(mistakes: np.ndarray, of: np.ndarray, risk: float) -> np.ndarray:
    """The highest rate that so few mistakes leave possible (Clopper–Pearson, one-sided)."""
    bound = scipy.stats.beta.ppf(1 - risk, mistakes + 1, np.maximum(of - mistakes, 1e-9))
    return np.where(mistakes < of, bound, 1.0)


def _removals(posts: pd.DataFrame) -> Removals:
    judged = posts[~posts["unfamiliar"] & (posts["truth"] != "tied")]
    harm, thresholds = np.sort(judged["harm"].to_numpy(float))[::-1], THRESHOLDS[-2:0:-1]
    fine = judged["harm"][judged["truth"] == "fine"]
    removed = len(harm) - _under(thresholds, judged["harm"])
    wrongful = len(fine) - _under(thresholds, fine)
    expected = np.append(0, (1 - harm).cumsum())[removed]
    bounds = (upper_bound(mistakes, removed, RISK) for mistakes in (wrongful, expected))
    return Removals(thresholds, removed, *bounds)


def _boldest_removal(removals: Removals, ceiling: float) -> float:
    """The lowest threshold at which few enough of the removals are wrongful, or `NEVER`.

    The very highest thresholds remove too few posts to show anything. So the walk starts where the
    model itself expects the tightest bound, which takes no look at the labels. An overconfident
    model would start too boldly, so a bound of half the ceiling is tight enough.
    """
    thresholds, removed, bound, expected_bound = removals
    enough = removed >= _fewest_to_show(ceiling)
    start = np.where(enough, expected_bound.clip(min=ceiling / 2), np.inf).argmin()
    holds = np.logical_and.accumulate(bound[start:] <= ceiling)
    if not holds[0]:
        return NEVER
    most = removed[start:][holds][-1]
    return float(thresholds[removed == most][0])  # the safest that removes those very posts


def _least_wrongful(removals: Removals) -> float:
    """The lowest ceiling, in whole percent, under which any post can be removed; else NaN."""
    ceilings = (percent / 100 for percent in range(1, 50))
    return next((each for each in ceilings if _boldest_removal(removals, each) < NEVER), math.nan)


def _under(thresholds: np.ndarray, harm: pd.Series) -> np.ndarray:
    return np.searchsorted(np.sort(harm.to_numpy(float)), thresholds)


def _fewest_to_show(ceiling: float) -> float:
    """How many posts it takes for the bound to be under a ceiling, if there is no mistake."""
    return math.ceil(math.log(RISK) / math.log1p(-ceiling)) if ceiling else math.inf
