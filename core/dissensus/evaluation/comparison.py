"""Runs against each other, on the same held-out items."""

import numpy as np
import pandas as pd

from dissensus.evaluation.held_out import HeldOut
from dissensus.models.f1 import f1_scores
from dissensus.wording import count, number, quoted

RESAMPLES = 500


def f1_gain_interval(run: HeldOut, baseline: HeldOut, seed: int = 0) -> tuple[float, float]:
    """A 95% interval for a run's gain in individual F1, resampling items for both at once."""
    rng = np.random.default_rng(seed)
    dataset, items = run.dataset, len(run.dataset.items)
    item, _, label = dataset.codes
    gains = []
    for _ in range(RESAMPLES):
        weights = np.bincount(rng.integers(items, size=items), minlength=items)[item]
        ours, theirs = (
            f1_scores(label, side.prediction.individual.label_for_f1, dataset.scale, weights).f1
            for side in (run, baseline)
        )
        gains.append(ours - theirs)
    low, high = np.percentile(np.nan_to_num(gains), [2.5, 97.5])
    return float(low), float(high)


def contenders(runs: pd.DataFrame) -> tuple[str | None, str | None]:
    """By individual F1, the best run that keeps perspectives and the best majority baseline."""
    f1, is_baseline = runs["individual_f1"], runs["model"] == "majority"
    best, baseline = (f1[side].dropna() for side in (~is_baseline, is_baseline))
    return best.idxmax() if len(best) else None, baseline.idxmax() if len(baseline) else None


def comparison_finding(runs: pd.DataFrame, gain: tuple[float, float] | None) -> str:
    """The best run beside the baseline. `runs` has a row a run, with its `model` and scores."""
    best, baseline = contenders(runs)
    if not (first := best or baseline):
        return "F1 is undefined: no held-out label is positive, and none is predicted to be."
    sentence = (
        f"{quoted([first])} predicts what individual annotators say with an F1 of "
        f"{number(runs.at[first, 'individual_f1'])} on "
        f"{count(runs.at[first, 'items'], 'held-out item')}"
    )
    if not (best and baseline and gain):
        other = "the majority baseline" if best else "another model"
        return f"{sentence}. Train {other} to compare."
    noise = ", so it may be noise" if gain[0] <= 0 <= gain[1] else ""
    return (
        f"{sentence}, against {number(runs.at[baseline, 'individual_f1'])} for the majority "
        f"baseline. The difference is {number(gain[0])} to {number(gain[1])} (95% interval){noise}."
    )
