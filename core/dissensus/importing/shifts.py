"""Whether a condition, such as the round or the guidelines, shifts the labels."""

from itertools import combinations

import numpy as np
import pandas as pd

from dissensus.importing.repeats import PAIR
from dissensus.importing.shapes import MOST_GUESSED_LABELS
from dissensus.wording import p_value

LEVEL = 0.01
FEWEST_UNITS = 3


def clearest_shift(keys: pd.DataFrame, condition: pd.Series, *, paired: bool) -> str | None:
    """The clearest difference in a label's rate between two conditions, if it is beyond chance.

    Labels are taken relative to their item's mean, and the unit is the annotator. With too few
    annotators who saw both conditions, it is the repeated pair.
    """
    from scipy import stats  # slow to import

    unit = ["annotator"] if not paired or keys["annotator"].nunique() >= 10 else PAIR
    tests = []
    labels = keys["label"].value_counts().sort_index().nlargest(MOST_GUESSED_LABELS).index
    for label in labels[1:] if len(labels) == 2 else labels:
        chose = (keys["label"] == label).astype(float)
        residual = chose - chose.groupby(keys["item"]).transform("mean")
        means = (
            residual.groupby([*(keys[name] for name in unit), condition.rename("")])
            .mean()
            .unstack()
        )
        for first, second in combinations(means.columns, 2):
            both = (means[first] - means[second]).dropna()
            sides = [means[first].dropna(), means[second].dropna()]
            if len(both) >= max(FEWEST_UNITS, min(map(len, sides)) / 2):
                gap, error, freedom = both.mean(), both.sem(), len(both) - 1
            elif min(map(len, sides)) >= FEWEST_UNITS:
                gap, error = sides[0].mean() - sides[1].mean(), np.hypot(*(s.sem() for s in sides))
                freedom = min(map(len, sides)) - 1
            else:
                continue
            tests.append(
                (2 * stats.t.sf(abs(gap) / max(error, 1e-6), freedom), gap, label, first, second)
            )
    if not tests or (p := min(tests)[0] * len(tests)) >= LEVEL:
        return None
    _, gap, label, first, second = min(tests)
    more, less = (first, second) if gap > 0 else (second, first)
    return f'"{label}" is chosen more often under "{more}" than under "{less}" ({p_value(p)})'
