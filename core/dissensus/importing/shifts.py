"""Whether a condition, such as the round or the guidelines, shifts the labels."""

from itertools import combinations

import numpy as np
import pandas as pd

from dissensus.data.wording import p_value
from dissensus.importing.repeats import PAIR
from dissensus.importing.shapes import MOST_GUESSED_LABELS

LEVEL = 0.01
FEWEST_UNITS = 3


def clearest_shift(keys: pd.DataFrame, condition: pd.Series, *, paired: bool) -> str | None:
    """The clearest difference in a label's rate between two conditions, if it is beyond chance.

    Labels are taken relative to their item's mean, and the unit is the annotator. With too few
    annotators who saw both conditions, it is the repeated pair.
    """
    unit = ["annotator"] if not paired or keys["annotator"].nunique() >= 10 else PAIR
    units = [*(keys[name] for name in unit), condition.rename("")]
    tests = []
    labels = keys["label"].value_counts().sort_index().nlargest(MOST_GUESSED_LABELS).index
    for label in labels[1:] if len(labels) == 2 else labels:
        chose = (keys["label"] == label).astype(float)
        residual = chose - chose.groupby(keys["item"]).transform("mean")
        means = residual.groupby(units).mean().unstack()
        for first, second in combinations(means.columns, 2):
            if test := _t_test(means[first], means[second]):
                tests.append((*test, label, first, second))
    if not tests or (p := min(tests)[0] * len(tests)) > LEVEL:
        return None
    _, gap, label, first, second = min(tests)
    more, less = (first, second) if gap > 0 else (second, first)
    return f'"{label}" is chosen more often under "{more}" than under "{less}" ({p_value(p)})'


def _t_test(first: pd.Series, second: pd.Series) -> tuple[float, float] | None:
    """The p-value and the gap: paired if most units are on both sides; None if they are too few.

    The error has a floor, since a shift that every unit shows alike has no variance.
    """
    from scipy import stats  # slow to import

    both, fewer = (first - second).dropna(), min(first.count(), second.count())
    if len(both) >= max(FEWEST_UNITS, fewer / 2):
        gap, error, units = both.mean(), both.sem(), len(both)
    elif fewer >= FEWEST_UNITS:
        gap, error, units = first.mean() - second.mean(), np.hypot(first.sem(), second.sem()), fewer
    else:
        return None
    return 2 * stats.t.sf(abs(gap) / max(error, 1e-6), units - 1), gap
