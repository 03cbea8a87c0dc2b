"""What a post's annotators share that its text doesn't show (ours).

A predicted share of one half can mean that people split evenly, or that they all agree and the
model can't tell which way. The *correlation* of a post's votes tells the two apart. It runs from 0,
where each annotator follows their own probabilities, to 1, where all follow the post.

A post is in one of several unknown *cases*, and votes are independent only within a case. On an
ordered scale a case is a value of a normal random effect, in a probit model whose cut-offs keep
each annotator's probabilities as they are. On a nominal scale it is the label that the post calls
for, which an annotator gives with a chance equal to the correlation.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy

from dissensus.data import Scale

EFFECTS = np.linspace(-4, 4, 33, dtype=np.float32)
MOST_VOTERS = 24
CELLS_AT_ONCE = 2_000  # for each effect; the fewer, the more effects are taken together
LOG_ODDS, BLUR = np.arange(-4, 4.1, 0.5), 0.35  # of the correlations whose likelihood is tabled
PENALTIES, FOLDS = (1e6, 100.0, 30.0, 10.0, 3.0, 1.0, 0.3), 3


class Outlook(NamedTuple):
    """What to expect of the whole pool's votes on some posts, allowing for the item effect.

    Attributes:
        uncertainty: their expected variance.
        majority: posts × labels, the chance that each is their majority, or else median.
    """

    uncertainty: np.ndarray
    majority: np.ndarray


def pool_outlook(
    probabilities: np.ndarray, weights: np.ndarray, correlation: np.ndarray, scale: Scale
) -> Outlook:
    """For a pool whose voters (posts × voters × labels) count by these weights."""
    weights = (weights / weights.sum()).astype(np.float32)
    if scale.kind == "nominal":
        shares = weights @ probabilities
        uncertainty = (1 - correlation**2) * scale.variance(shares)
        return Outlook(uncertainty, _nominal_majority(shares, correlation))
    at_most, weights = _fewer_voters(probabilities.cumsum(axis=2)[..., :-1], weights)
    cuts, correlation = _cuts(at_most), correlation[:, None, None].astype(np.float32)
    pieces = np.array_split(EFFECTS, min(1 + cuts.size // CELLS_AT_ONCE, len(EFFECTS)))
    given = [(weights * _below(cuts, z[:, None, None, None], correlation)).sum(2) for z in pieces]
    at_most = np.concatenate(given).swapaxes(0, 1)  # posts × effects × cut-offs
    variances = scale.variance(np.diff(at_most, prepend=0, append=1, axis=2))
    return Outlook(variances @ _effect_chances(), _median(at_most))


def draw_probabilities(
    probabilities: np.ndarray,
    shares: np.ndarray,
    correlation: float,
    scale: Scale,
    rng: np.random.Generator,
) -> np.ndarray:
    """Panels × seats × labels for one post, once each panel's case has been drawn.

    Args:
        shares: the expected shares of the panels' votes.
    """
    if scale.kind == "nominal":
        called_for = rng.multinomial(1, shares / shares.sum(dtype=float), len(probabilities))
        return (1 - correlation) * probabilities + correlation * called_for[:, None]
    effects = rng.standard_normal((len(probabilities), 1, 1))
    at_most = _below(_cuts(probabilities.cumsum(axis=2)[..., :-1]), effects, correlation)
    return np.diff(at_most, prepend=0, append=1, axis=2).clip(min=0)


@dataclass(frozen=True)
class ItemEffect:
    """A logistic regression from a post's features to the correlation of its votes."""

    weights: np.ndarray
    intercept: np.ndarray

    def correlation(self, features: np.ndarray) -> np.ndarray:
        """That of each post's votes, from 0 to 1."""
        log_odds = features @ self.weights + self.intercept
        return scipy.special.expit(log_odds.clip(LOG_ODDS[0], LOG_ODDS[-1]))

    @classmethod
    def fit(cls, features: np.ndarray, likelihoods: np.ndarray) -> "ItemEffect":
        """By marginal likelihood, with the penalty that cross-validates best.

        Args:
            likelihoods: each post's `log_likelihoods`.
        """
        spread = np.sqrt(features.var(axis=0).sum()) or 1.0
        design = np.c_[features / spread, np.ones(len(features))].astype(float)
        fold = np.arange(len(design)) % FOLDS

        def held_out_loss(penalty: float) -> float:
            losses = []
            for number in range(FOLDS):
                test = fold == number
                weights = _solve(design[~test], likelihoods[~test], penalty)
                losses.append(_loss(design[test] @ weights, likelihoods[test])[0])
            return sum(losses)

        solved = _solve(design, likelihoods, min(PENALTIES, key=held_out_loss))
        return cls((solved[:-1] / spread).astype(np.float32), solved[-1:].astype(np.float32))


def log_likelihoods(
    probabilities: np.ndarray, item: np.ndarray, label: np.ndarray, scale: Scale
) -> np.ndarray:
    """Posts × `LOG_ODDS`: how likely each post's labels are under each correlation.

    Args:
        probabilities: labels × the scale, from a model that didn't learn from these posts.
        item: each label's post, sorted and without gaps.
    """
    starts, rows = np.flatnonzero(np.diff(item, prepend=-1)), np.arange(len(label))
    if scale.kind == "nominal":
        chances = np.add.reduceat(probabilities, starts) / np.bincount(item)[:, None]
        own, called_for = probabilities[rows, label, None], np.eye(len(scale))[label]
    else:
        chances, at_most = _effect_chances(), probabilities.cumsum(axis=1)
        top = _cuts(at_most[rows, label, None])
        bottom = _cuts(at_most[rows, label, None] - probabilities[rows, label, None])
        top[label == len(scale) - 1], bottom[label == 0] = np.inf, -np.inf
    table = []
    for correlation in scipy.special.expit(LOG_ODDS):
        if scale.kind == "nominal":
            given = (1 - correlation) * own + correlation * called_for
        else:
            given = _below(top, EFFECTS, correlation) - _below(bottom, EFFECTS, correlation)
        of_post = np.add.reduceat(np.log(given.clip(min=1e-12)), starts)
        table.append(scipy.special.logsumexp(of_post, b=chances, axis=1))
    return np.stack(table, axis=1)


def _solve(design: np.ndarray, likelihoods: np.ndarray, penalty: float) -> np.ndarray:
    # The weights are solved for in units of their prior, so that one step size suits all.
    units = np.append(np.full(design.shape[1] - 1, penalty**-0.5), 2.0)

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        loss, slopes = _loss(design @ (units * weights), likelihoods)
        return loss + weights @ weights / 2, units * (slopes @ design) + weights

    options = {"maxiter": 30, "ftol": 1e-6}
    start = np.zeros(design.shape[1])
    solved = scipy.optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    return units * solved.x


def _loss(log_odds: np.ndarray, likelihoods: np.ndarray) -> tuple[float, np.ndarray]:
    """The negative log-likelihood, read from the table, and its slope at each post's log-odds."""
    near = scipy.special.softmax(-(((log_odds[:, None] - LOG_ODDS) / BLUR) ** 2) / 2, axis=1)
    joint = near * np.exp(likelihoods - likelihoods.max(axis=1, keepdims=True)) + 1e-300
    total = joint.sum(axis=1)
    return -np.log(total).sum(), (near - joint / total[:, None]) @ LOG_ODDS / BLUR**2


@cache
def _effect_chances() -> np.ndarray:
    return scipy.special.softmax(-(EFFECTS**2) / 2)


def _cuts(at_most: np.ndarray) -> np.ndarray:
    return scipy.special.ndtri(at_most.clip(1e-6, 1 - 1e-6))


def _below(
    cuts: np.ndarray, effect: np.ndarray | float, correlation: np.ndarray | float
) -> np.ndarray:
    """The chance that a vote is below each cut-off, given the post's effect."""
    return scipy.special.ndtr((cuts - correlation**0.5 * effect) / (1 - correlation) ** 0.5)


def _median(at_most: np.ndarray) -> np.ndarray:
    """The median is at most a label if the effect is below the one where half the votes are."""
    after = (at_most >= 0.5).sum(axis=1, keepdims=True).clip(1, len(EFFECTS) - 1)
    high, low = (np.take_along_axis(at_most, at, axis=1)[:, 0] for at in (after - 1, after))
    between = ((high - 0.5) / np.maximum(high - low, 1e-9)).clip(0, 1)
    crossing = EFFECTS[after[:, 0] - 1] + between * (EFFECTS[1] - EFFECTS[0])
    return np.diff(scipy.special.ndtr(crossing), prepend=0, append=1, axis=1)


def _nominal_majority(shares: np.ndarray, correlation: np.ndarray) -> np.ndarray:
    """The label that a post calls for wins if the correlation's odds exceed its gap to the lead.

    Those odds differ from post to post, so their logarithm is given an SD of 1.
    """
    gaps = (shares.max(axis=1, keepdims=True) - shares).clip(min=1e-12)
    chances = shares * scipy.special.ndtr(scipy.special.logit(correlation)[:, None] - np.log(gaps))
    chances[np.arange(len(shares)), shares.argmax(axis=1)] += 1 - chances.sum(axis=1)
    return chances


def _fewer_voters(at_most: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Merge voters who are next to each other at a cut-off. Both results are posts × few × cuts."""
    order = at_most.argsort(axis=1)
    values, weights = np.take_along_axis(at_most, order, axis=1), weights[order]
    starts = np.unique(np.linspace(0, order.shape[1], MOST_VOTERS, endpoint=False).astype(int))
    merged = np.add.reduceat(weights, starts, axis=1)
    return np.add.reduceat(values * weights, starts, axis=1) / merged.clip(min=1e-12), merged
