"""Checking a queue: the policy against a random sample, and the reviewers against each other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.data import Dataset, Scale
from dissensus.review.checks import Period
from dissensus.review.policy import ACTIONS, Policy

RECENT_DAYS = 30
DRAWS = 4000


class Estimate(NamedTuple):
    """A share with its 95% interval. The `value` is NaN until there is something to go on."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class LiveRates:
    """What reviewers' decisions show of all the posts that passed through a policy.

    Attributes:
        posts: how many the policy gave each action.
        checked, violations: of each action's random sample, how many were decided, and flagged.
        overturned: how many of that sample were finally decided against the action.
        missed: the share of the violations that were allowed.
        wrongful: the share of the removals that were fine.
        prevalence: the share of all the posts that were violations.
    """

    posts: pd.Series
    checked: pd.Series
    violations: pd.Series
    overturned: pd.Series
    missed: Estimate
    wrongful: Estimate
    prevalence: Estimate


class LiveCheck(NamedTuple):
    """A policy, its `rates`, and the labelled posts of its `sample`, each with its `truth`."""

    policy: Policy
    rates: LiveRates
    sample: pd.DataFrame


def live_rates(posts: pd.Series, held: pd.DataFrame) -> LiveRates:
    """Estimate each action's violations from its sample, and so the rates.

    Args:
        posts: how many had each action.
        held: those that went to people: the `action`, the `weight` of one that was sampled (else
            0), `violation`, which is 1, 0, or NaN until someone has labelled it, and whether that
            is `final`.
    """
    posts, rng = posts.reindex(ACTIONS, fill_value=0), np.random.default_rng(0)
    allowed, reviewed, removed = (
        _violations(posts[action], held[held["action"] == action], rng) for action in ACTIONS
    )
    total = allowed + reviewed + removed
    sampled = held[held["weight"] > 0]
    sample = sampled.groupby("action")["violation"]
    against = sampled["violation"] == sampled["action"].map({"allow": 1, "remove": 0})
    overturned = sampled["action"][against & sampled["final"]].value_counts()
    with np.errstate(invalid="ignore", divide="ignore"):  # no violations, or no removals
        return LiveRates(
            posts,
            checked=sample.count().reindex(ACTIONS, fill_value=0),
            violations=sample.sum().reindex(ACTIONS, fill_value=0).astype(int),
            overturned=overturned.reindex(ACTIONS, fill_value=0),
            missed=_estimate(allowed / total),
            wrongful=_estimate(1 - removed / posts["remove"]),
            prevalence=_estimate(total / posts.sum()),
        )


def _violations(size: int, held: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    """The likeliest number among some posts, and then draws of it (Jeffreys prior).

    Posts that were decided outside the sample aren't typical, so they only set limits on it.
    """
    decided = held.dropna(subset="violation")
    sample, known = decided[decided["weight"] > 0], decided["violation"].sum()
    if len(decided) == size:
        return np.full(DRAWS + 1, known)
    rate, effective, weights = decided["violation"].mean(), 0.0, sample["weight"]
    if len(sample):
        rate = np.average(sample["violation"], weights=weights)
        effective = weights.sum() ** 2 / (weights**2).sum()  # Kish's sample size
    flagged, others = effective * np.nan_to_num(rate), size - len(sample)
    drawn = rng.binomial(others, rng.beta(flagged + 0.5, effective - flagged + 0.5, DRAWS))
    totals = sample["violation"].sum() + np.append(rate * others, drawn)
    return totals.clip(known, known + size - len(decided))


def _estimate(shares: np.ndarray) -> Estimate:
    """A share with its interval, from the share itself followed by its draws."""
    if not np.isfinite(value := float(shares[0])):
        return Estimate(math.nan, math.nan, math.nan)
    low, high = np.nanquantile(shares, [0.025, 0.975])
    return Estimate(value, min(float(low), value), max(float(high), value))


@dataclass(frozen=True)
class Oversight:
    """All that a queue has received and decided, for checking it.

    Attributes:
        periods: its settings through time. A post's `period` is a position among these.
        volumes: how many `posts` arrived, by `day`, `period` and `action`.
        posts: those that went to people, with `text`, `day`, `period`, `action` and `sampled`.
        standing: the `state`, `label` and `reason` of those that aren't waiting.
        opinions: every label that counts, in order, with its `post`.
        pairs: the posts that two reviewers decided blind, as `Decisions.blind_pairs` gives them.
    """

    queue: str
    run: str
    scale: Scale
    flagged: tuple[str, ...]
    periods: Sequence[Period]
    volumes: pd.DataFrame
    posts: pd.DataFrame
    standing: pd.DataFrame
    opinions: pd.DataFrame
    pairs: pd.DataFrame

    @property
    def policy(self) -> Policy | None:
        """The policy in force."""
        return self.periods[-1].policy

    @property
    def policies(self) -> list[tuple[str, Policy]]:
        """Every policy that the queue has had, with its name."""
        named = ((str(each.settings.policy), each.policy) for each in self.periods if each.policy)
        return list(dict.fromkeys(named))

    @cached_property
    def judged(self) -> pd.DataFrame:
        """The `posts` with their `weight` and `violation`. A first opinion counts meanwhile."""
        first = self.opinions.groupby("post")["label"].first()
        final = self.standing["label"][self.standing["state"] == "decided"]
        labels = final.combine_first(first).reindex(self.posts.index)
        chances = np.array([period.settings.sample or 1 for period in self.periods])
        return self.posts.assign(
            weight=self.posts["sampled"] / chances[self.posts["period"]],
            violation=labels.isin(self.flagged).astype(float).where(labels.notna()),
            final=self.posts.index.isin(final.index),
        )

    def rates(self, policy: Policy, since: str = "") -> LiveRates:
        """The rates of the posts that arrived under a policy, from some day on."""
        volumes, held = (self._under(policy, since, each) for each in (self.volumes, self.judged))
        return live_rates(volumes.groupby("action")["posts"].sum(), held)

    @cached_property
    def recent(self) -> LiveCheck | None:
        """A check of the policy in force on the last `RECENT_DAYS`, so that a change shows."""
        if self.policy is None or self.volumes.empty:
            return None
        start = pd.Timestamp(self.volumes["day"].max()) - pd.Timedelta(days=RECENT_DAYS - 1)
        since = start.date().isoformat()
        sample = self._under(self.policy, since, self.judged).query("sampled and violation.notna()")
        sample = sample.assign(truth=sample["violation"].map({1: "violations", 0: "fine"}))
        sample = sample.set_axis(sample.index.astype("str").rename("item"))
        return LiveCheck(self.policy, self.rates(self.policy, since), sample)

    @cached_property
    def reviewers(self) -> Dataset | None:
        """The labels of posts that two reviewers decided blind, for any analysis of agreement."""
        if self.pairs.empty:
            return None
        rows = pd.concat(
            self.pairs[[f"{turn}_reviewer", f"{turn}_decision"]].set_axis(
                ["annotator", "label"], axis=1
            )
            for turn in ("first", "second")
        )
        items = self.posts[["text", "context"]]
        return Dataset(rows.rename_axis("item").reset_index(), self.scale, items=items)

    def _under(self, policy: Policy, since: str, table: pd.DataFrame) -> pd.DataFrame:
        periods = [n for n, period in enumerate(self.periods) if period.policy == policy]
        return table[table["period"].isin(periods) & (table["day"] >= since)]
