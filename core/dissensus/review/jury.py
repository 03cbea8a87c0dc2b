"""What a panel of one's own choosing would say (after Gordon et al. 2022)."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dissensus.agreement.majority import differ
from dissensus.data import DissensusError, unknown
from dissensus.models.item_effect import draw_probabilities
from dissensus.models.prediction import (
    Majority,
    batch_size,
    decide,
    predicted_majority,
    single_post,
)
from dissensus.models.predictor import HasItemEffect, Predictor
from dissensus.models.voters import UNSEEN, Voters

PANELS = 2000
PANEL, POOL = "This panel", "Whole pool"


@dataclass(frozen=True)
class Verdict:
    """One post before a panel: its predicted majority, beside that of the whole pool.

    Attributes:
        shares: the split that decides it, of `PANEL` and of `POOL`.
        ranges: for each label, from `low` to `high`: its share of the votes in 90% of the panels.
        seats: how many each group has; the index is named after the trait.
        medians: where the median vote decides, its range in 90% of the panels.
    """

    label: str
    pool_label: str
    shares: pd.DataFrame
    ranges: pd.DataFrame
    seats: pd.Series
    medians: tuple[str, str] | None


def eligible(voters: Voters, groups: pd.Series) -> pd.Series:
    """The groups of those annotators whom a model can speak for."""
    if len(voters) < 2:
        raise DissensusError(
            "This run has a single voter, so every panel would say the same. Choose another."
        )
    voter = voters.index(groups.index)
    return groups[(voter != UNSEEN) & (voters.sizes[voter] > 0)].dropna()


class Jury:
    """A panel with some `seats` for each group, filled at random from a model's annotators."""

    def __init__(self, model: Predictor, groups: pd.Series, seats: Mapping[str, int]) -> None:
        self._model = model
        groups = eligible(model.voters, groups)
        voters = pd.Series(model.voters.index(groups.index)).groupby(groups.to_numpy())
        self._members = {name: own.to_numpy() for name, own in voters}
        for name in seats:
            if name not in self._members:
                raise unknown("group", name, self._members)
        self.seats = pd.Series({name: size for name, size in seats.items() if size > 0}, dtype=int)
        self.seats.index.name = groups.name
        if self.seats.empty:
            raise DissensusError("Give the panel at least one seat.")

    def verdict(self, text: str, context: str | None = None) -> Verdict:
        """The panel's predicted majority on a post, and its range over randomly drawn panels.

        With an item effect, the range also allows for what the text doesn't show of the post.
        """
        model, rng = self._model, np.random.default_rng(0)
        post = single_post(text, context)
        probabilities = model.probabilities(post)
        panels = np.hstack([_seated(self._members[name], n, rng) for name, n in self.seats.items()])
        own, pool = self._majorities(probabilities)
        labels = list(model.scale.labels)
        each = _ballots(model, probabilities[0])[panels]  # panels × seats × labels
        if isinstance(model, HasItemEffect):
            [correlation] = model.correlation(post)
            each = draw_probabilities(each, own.split[0], correlation, model.scale, rng)
        votes = rng.multinomial(1, each / each.sum(axis=-1, keepdims=True)).mean(axis=1)
        low, high = np.quantile(votes, [0.05, 0.95], axis=0, method="nearest")
        lowest, highest = np.quantile(decide(votes, model.scale), [0.05, 0.95], method="nearest")
        by_median = model.scale.kind == "ordinal" and (
            model.scale.is_long or not model.voters.by_vote
        )
        return Verdict(
            labels[own.label[0]],
            labels[pool.label[0]],
            pd.DataFrame(np.vstack([own.split, pool.split]), [PANEL, POOL], labels),
            pd.DataFrame({"low": low, "high": high}, labels),
            self.seats,
            (labels[lowest], labels[highest]) if by_median else None,
        )

    def flips(self, posts: pd.DataFrame) -> pd.DataFrame:
        """The posts on which its verdict isn't the pool's, those with the widest `gap` first."""
        scale = self._model.scale
        labels, tables = np.array(scale.labels), []
        size = batch_size(len(self._model.voters), scale)
        for start in range(0, len(posts), size):
            batch = posts.iloc[start : start + size].filter(["text", "context"])
            own, pool = self._majorities(self._model.probabilities(batch))
            gap = np.abs(own.split - pool.split).sum(axis=1) / 2
            table = batch.assign(panel=labels[own.label], pool=labels[pool.label], gap=gap)
            tables.append(table[differ(own.label, pool.label, scale)])
        return pd.concat(tables).sort_values("gap", ascending=False)

    def _majorities(self, probabilities: np.ndarray) -> tuple[Majority, Majority]:
        """The panel's predicted majority, and the pool's."""
        voters, scale = self._model.voters, self._model.scale
        weights = np.zeros(len(voters))
        for name, size in self.seats.items():
            np.add.at(weights, self._members[name], size / len(self._members[name]))
        own = predicted_majority(probabilities, voters, scale, voter_weights=weights)
        return own, predicted_majority(probabilities, voters, scale)


def held_out_flips(
    folds: Iterable[tuple[Predictor, pd.DataFrame]], groups: pd.Series, seats: Mapping[str, int]
) -> pd.DataFrame:
    """A panel's `flips` on held-out posts, each by the model that didn't learn from it."""
    each = [Jury(model, groups, seats).flips(posts) for model, posts in folds]
    return pd.concat(each).sort_values("gap", ascending=False)


def _seated(members: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Panels × seats. Nobody sits twice unless the group is smaller than its seats."""
    shuffled = rng.permuted(np.tile(members, (PANELS, 1)), axis=1)
    return shuffled[:, np.arange(size) % len(members)]


def group_shares(model: Predictor, post: pd.DataFrame, groups: pd.Series | None) -> pd.DataFrame:
    """Groups × labels: how each group's votes are predicted to split on one post.

    Without groups, the rows are the probabilities of the model's own voters.
    """
    voters, labels = model.voters, list(model.scale.labels)
    [probabilities] = model.probabilities(post)
    if groups is None:
        return pd.DataFrame(probabilities, voters.names, labels)[voters.sizes > 0]
    groups = eligible(voters, groups)
    ballots = _ballots(model, probabilities)[voters.index(groups.index)]
    return pd.DataFrame(ballots, groups.index, labels).groupby(groups, observed=True).mean()


def _ballots(model: Predictor, probabilities: np.ndarray) -> np.ndarray:
    """Voters × labels: what each adds to the predicted majority's split."""
    if model.voters.by_vote:
        return np.eye(len(model.scale))[decide(probabilities, model.scale)]
    return probabilities.astype(float)
