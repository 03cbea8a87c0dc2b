"""How many of a model's errors a review budget catches, on held-out items."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.data import DissensusError
from dissensus.evaluation.fitness import Share
from dissensus.evaluation.held_out import HeldOut, highest_first
from dissensus.evaluation.metrics import item_weights, percentile_interval
from dissensus.models.prediction import likeliest

WAYS = ("Predicted disagreement", "Softmax confidence", "Random picks", "The model's doubt")
FEWEST_ERRORS = 5


class Budget(NamedTuple):
    """The errors that one review budget catches.

    Attributes:
        reviewed: how many posts the budget covers.
        caught: the share of the errors among them, for each of the `WAYS` to pick them.
        interval, lead: at 95%, for the share by uncertainty and for its lead over softmax.
        baseline_alone: the share of the majority baseline's own errors that its softmax catches.
        doubt_interval, doubt_lead: as `interval` and `lead`, for the share by doubt.
    """

    reviewed: int
    caught: pd.Series
    interval: tuple[float, float]
    lead: tuple[float, float]
    baseline_alone: float
    doubt_interval: tuple[float, float]
    doubt_lead: tuple[float, float]


@dataclass(frozen=True)
class Routing:
    """Which held-out posts a model gets wrong, and three orders to review them in.

    An error is a predicted majority that isn't the actual one. A post whose tie is dropped takes up
    budget like any other, but is never an error.

    Attributes:
        wrong, baseline_wrong: whether the model, and its majority baseline, err on each post.
        by_uncertainty: the posts' positions, the one with the most predicted disagreement first.
        by_softmax: the same, the one that the baseline is least confident of first (Davani 2022).
            Without a baseline it is empty, and every figure that needs one is NaN.
        by_doubt: the same, the one whose predicted majority is likeliest to be wrong first.
    """

    wrong: np.ndarray
    baseline_wrong: np.ndarray
    by_uncertainty: np.ndarray
    by_softmax: np.ndarray
    by_doubt: np.ndarray

    @classmethod
    def of(cls, model: HeldOut, baseline: HeldOut | None) -> "Routing":
        """From the predictions of a model and of its baseline for the same items."""
        if (wrong := model.wrong).sum() < FEWEST_ERRORS:
            raise DissensusError(
                f"The model gets {wrong.sum()} of {len(wrong):,} held-out posts wrong, and it "
                f"takes {FEWEST_ERRORS} errors to compare ways of catching them. Test it by k-fold."
            )
        if baseline is None:
            none = np.zeros(0, int)
            return cls(wrong, wrong[none], model.by_uncertainty, none, model.by_doubt)
        _, confidence = likeliest(baseline.prediction.pool.shares, baseline.dataset.scale)
        by_softmax = highest_first(1 - confidence)
        return cls(wrong, baseline.wrong, model.by_uncertainty, by_softmax, model.by_doubt)

    def curves(self) -> pd.DataFrame:
        """The share of the errors that each way catches, at each budget from 0 to 1."""
        budgets = np.linspace(0, 1, 101)
        reviewed = np.array([self._reviewed(budget) for budget in budgets])

        def curve(order: np.ndarray) -> np.ndarray:
            if not len(order):
                return np.full(len(budgets), np.nan)
            return np.append(0, self.wrong[order].cumsum())[reviewed] / self.wrong.sum()

        orders = self.by_uncertainty, self.by_softmax, self.by_doubt
        uncertainty, softmax, doubt = map(curve, orders)
        caught = np.c_[uncertainty, softmax, reviewed / len(self.wrong), doubt]
        return pd.DataFrame(caught, pd.Index(budgets, name="budget"), list(WAYS))

    def at(self, budget: float) -> Budget:
        """The errors caught by reviewing this share of the posts. Intervals resample the posts."""
        if not 0 < budget <= 1:
            raise DissensusError("A budget is a share of the posts, above 0 and at most 1.")
        reviewed, weights = self._reviewed(budget), item_weights(len(self.wrong))
        uncertainty, softmax, doubt = (
            _caught(self.wrong[order], weights[:, order], reviewed)
            for order in (self.by_uncertainty, self.by_softmax, self.by_doubt)
        )
        alone = _caught(
            self.baseline_wrong[self.by_softmax], weights[:1, self.by_softmax], reviewed
        )
        return Budget(
            reviewed,
            pd.Series([uncertainty[0], softmax[0], reviewed / len(self.wrong), doubt[0]], WAYS),
            interval=self._interval(uncertainty, reviewed),
            lead=percentile_interval(uncertainty - softmax),
            baseline_alone=alone[0],
            doubt_interval=self._interval(doubt, reviewed),
            doubt_lead=percentile_interval(doubt - softmax),
        )

    def _interval(self, caught: np.ndarray, reviewed: int) -> tuple[float, float]:
        """Of a share of the errors, from the share itself followed by its resamples.

        Where all or none were caught, resamples hardly vary, so it also spans Wilson's interval.
        Reviewing every post, or none, leaves no doubt.
        """
        low, high = percentile_interval(caught)
        if 0 < caught[0] < 1 or reviewed in (0, len(self.wrong)):
            return low, high
        wilson = Share.true_in(np.full(self.wrong.sum(), caught[0] == 1))
        return min(low, wilson.low), max(high, wilson.high)

    def _reviewed(self, budget: float) -> int:
        return round(round(budget, 9) * len(self.wrong))


def _caught(wrong: np.ndarray, weights: np.ndarray, reviewed: int) -> np.ndarray:
    """For each row of weights on the ranked posts, the share of the errors in the first few."""
    room = reviewed - (weights.cumsum(axis=1) - weights)
    with np.errstate(invalid="ignore"):  # a resample without errors
        return (np.clip(room, 0, weights) @ wrong) / (weights @ wrong)
