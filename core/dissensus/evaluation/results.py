"""A run's predictions and its baselines', fit by fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from dissensus.evaluation.baselines import HABIT, MAJORITY
from dissensus.evaluation.comparison import Comparison, Contender, compare
from dissensus.evaluation.held_out import HeldOut, merged
from dissensus.evaluation.metrics import Scores, mean_scores, score


@dataclass(frozen=True)
class Results:
    """What the model, the majority baseline and the annotators' habits predict.

    Attributes:
        folds: how many fits make one repeat. They share no item.
        is_baseline: whether the model is itself a majority model.
    """

    model: list[HeldOut]
    majority: list[HeldOut]
    habit: list[HeldOut]
    folds: int
    is_baseline: bool

    @cached_property
    def held_out(self) -> HeldOut:
        """The model's predictions in the first repeat."""
        return merged(self.model[: self.folds])

    @cached_property
    def baseline(self) -> HeldOut:
        """The majority baseline's, for the same items."""
        return merged(self.majority[: self.folds])

    @cached_property
    def scores(self) -> Scores:
        """The model's, as the mean over the fits."""
        items = set().union(*(fit.dataset.items.index for fit in self.model))
        return mean_scores([score(fit) for fit in self.model], len(items))

    def groups(self, trait: str) -> pd.Series:
        """The held-out annotators' groups."""
        return self.held_out.dataset.groups(trait)

    @cached_property
    def contenders(self) -> tuple[Contender, Contender, Contender]:
        """The model and both baselines, resampled for comparing."""
        return Contender.of(self.model), Contender.of(self.majority), Contender.of(self.habit)


def compare_results(runs: Mapping[str, Results]) -> Comparison:
    """Runs that were tested on the same items, with the strongest of their majority baselines."""

    def strength(baseline: Contender) -> tuple[float, ...]:
        means = mean_scores(baseline.fits, baseline.items)
        return tuple(np.nan_to_num([means.individual_f1, means.majority_f1]))

    models, majorities, habits = zip(*(each.contenders for each in runs.values()), strict=True)
    baselines = {MAJORITY: max(majorities, key=strength), HABIT: habits[0]}
    majority_runs = [name for name, results in runs.items() if results.is_baseline]
    return compare(dict(zip(runs, models, strict=True)) | baselines, [*majority_runs, *baselines])
