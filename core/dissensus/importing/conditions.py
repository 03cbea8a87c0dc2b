"""Rounds and conditions: columns that explain repeated labels, or that shift the labels."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from dissensus.importing.ledger import Ledger
from dissensus.importing.names import find_column, named_as
from dissensus.importing.recipe import EVERY_VALUE, Question, Recipe
from dissensus.importing.repeats import PAIR, self_agreement
from dissensus.importing.shapes import MOST_GUESSED_LABELS
from dissensus.importing.values import known_spelling
from dissensus.wording import p_value, quoted

LEVEL = 0.01
FEWEST_UNITS = 3


def apply_conditions(
    keys: pd.DataFrame, others: pd.DataFrame, recipe: Recipe, ledger: Ledger
) -> pd.Series:
    """Which rows to use, asking first if a column explains why pairs repeat.

    Args:
        keys: each row's `item`, `annotator` and (first) `label`.
        others: the same rows' columns that have no role.
    """
    if "annotator" not in keys:
        keys = keys.assign(annotator="")
    keep = {
        find_column(others.columns, name, "the file"): value for name, value in recipe.keep.items()
    }
    labelled = keys.notna().all(axis=1)
    keys, columns = keys[labelled], others[labelled]
    few = [name for name in columns if 1 < columns[name].nunique() <= MOST_GUESSED_LABELS]
    explaining = _explaining(keys, columns[few])
    if explaining and not keep:
        values = sorted(columns[explaining].dropna().unique())
        raise Question(
            f'Annotators labelled items more than once, under different values of "{explaining}". '
            f"{self_agreement(keys)} Which should be used: {quoted(values, last='or')}?",
            "keep",
            [f"{explaining}={value}" for value in [*values, EVERY_VALUE]],
        )
    if explaining:
        ledger.warn(
            f'Annotators labelled items again under another "{explaining}". {self_agreement(keys)}'
        )
    for name in dict.fromkeys([*filter(None, [explaining]), *named_as("condition", few)]):
        if shift := _shift(keys, columns[name], paired=name == explaining):
            ledger.warn(f'"{name}" shifts the labels: on the same items, {shift}.')
    used = pd.Series(True, index=others.index)
    for name, value in keep.items():
        if value != EVERY_VALUE:
            other = others[name] != known_spelling(value, others[name].dropna().unique(), name)
            ledger.record("dropped", f"another {name}", (used & other).sum())
            used &= ~other
    return used


def _explaining(keys: pd.DataFrame, columns: pd.DataFrame) -> str | None:
    """The column that tells repeats apart. Among a few stray repeats, any could by chance."""
    repeated = keys.duplicated(PAIR, keep=False)
    named = named_as("condition", columns)
    candidates: Sequence[str] = [*named, *columns] if repeated.mean() > 0.2 else named
    for name in candidates if repeated.any() else []:
        pairs = keys[repeated][PAIR].assign(condition=columns[name])
        if pairs.duplicated(keep=False).mean() < 0.1:
            return name
    return None


def _shift(keys: pd.DataFrame, condition: pd.Series, *, paired: bool) -> str | None:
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
