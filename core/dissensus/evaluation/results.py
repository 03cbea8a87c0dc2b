"""A run's predictions and its baselines', fit by fit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from dissensus.evaluation.baselines import HABIT, MAJORITY, majority_settings
from dissensus.evaluation.comparison import Comparison, Contender, compare
from dissensus.evaluation.held_out import HeldOut, merged
from dissensus.evaluation.metrics import Scores
from dissensus.models.settings import Settings


@dataclass(frozen=True)
class Results:
    """What the model, the majority baseline and the annotators' habits predict.

    Attributes:
        folds: how many fits make one repeat. They share no item.
    """

    model: list[HeldOut]
    majority: list[HeldOut]
    habit: list[HeldOut]
    folds: int
    settings: Settings

    @cached_property
    def held_out(self) -> HeldOut:
        """The model's predictions in the first repeat."""
        return merged(self.model[: self.folds])

    @cached_property
    def baseline(self) -> HeldOut:
        """The majority baseline's, for the same items."""
        return merged(self.majority[: self.folds])

    @property
    def scores(self) -> Scores:
        """The model's, as the mean over the fits."""
        return self.contenders[0].scores

    @cached_property
    def contenders(self) -> tuple[Contender, Contender, Contender]:
        """The model, the majority baseline and the habits."""
        return Contender(self.model), Contender(self.majority), Contender(self.habit)


def compare_results(runs: Mapping[str, Results]) -> Comparison:
    """Runs that were tested on the same items, beside each majority baseline that differs."""
    models, baselines = {}, {}
    seen: list[Settings] = []
    for name, results in runs.items():
        models[name], majority, habit = results.contenders
        if (own := replace(majority_settings(results.settings), seed=0, device=None)) not in seen:
            baselines[f"{MAJORITY} of {name}" if seen else MAJORITY] = majority
            seen.append(own)
    baselines[HABIT] = habit
    majority_runs = [name for name in runs if runs[name].settings.model == "majority"]
    scale = results.model[0].dataset.scale
    return compare(models | baselines, [*majority_runs, *baselines], scale)
