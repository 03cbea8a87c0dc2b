"""Rounds and conditions: columns that explain repeated labels, or that shift the labels."""

from itertools import combinations

import numpy as np
import pandas as pd

from dissensus.data import PAIR
from dissensus.data.wording import count, p_value, quoted
from dissensus.importing.guesses.contents import MOST_GUESSED_LABELS
from dissensus.importing.log import ImportLog
from dissensus.importing.names import find_column, named_as
from dissensus.importing.recipe import ALL_BUT, EVERY_VALUE, Candidate, Question, Recipe
from dissensus.importing.values import known_spelling, spelled_as

LEVEL = 0.01
FEWEST_UNITS = 3


def apply_conditions(
    keys: pd.DataFrame, others: pd.DataFrame, recipe: Recipe, log: ImportLog
) -> tuple[pd.Series, str | None]:
    """Which rows to use, and the column of rounds if annotators repeat items among those rows.

    If there is such a column, it asks first which of its values to use.

    Args:
        keys: each row's `item`, `annotator` and (first) `label`.
        others: the same rows' columns that have no role.
    """
    if "annotator" not in keys:
        keys = keys.assign(annotator="")
    keep = {find_column(others, name, "the file"): value for name, value in recipe.keep.items()}
    used = _kept(others, keep, log)
    labelled = keys.notna().all(axis=1)
    few = [name for name in others if 1 < others[name][labelled].nunique() <= MOST_GUESSED_LABELS]
    if EVERY_VALUE not in keep.values():
        _ask_which(keys[labelled & used], others.loc[labelled & used, few], recipe)
    keys, columns = keys[labelled], others.loc[labelled, few]
    explaining = explaining_column(keys, columns) if keep else None
    if explaining:
        log.warn(
            f'Annotators labelled items again under another "{explaining}". {_self_agreement(keys)}'
        )
    for name in dict.fromkeys([*filter(None, [explaining]), *named_as("condition", few)]):
        if shift := _clearest_shift(keys, columns[name], paired=name == explaining):
            log.warn(f'"{name}" shifts the labels: on the same items, {shift}.')
    return used, explaining_column(keys[used[labelled]], columns[used[labelled]])


def _kept(columns: pd.DataFrame, keep: dict[str, str], log: ImportLog) -> pd.Series:
    used = pd.Series(True, index=columns.index)
    for name, value in keep.items():
        values = columns[name].dropna().unique()
        if value.startswith(ALL_BUT) and value not in values:
            left_out = value.removeprefix(ALL_BUT)
            unwanted = columns[name].isin(spelled_as([left_out], values))
            log.record("dropped", f"{name} is {left_out}", (used & unwanted).sum())
            used &= ~unwanted
        elif value != EVERY_VALUE:
            other = columns[name] != known_spelling(value, values, name)
            log.record("dropped", f"another {name}", (used & other).sum())
            used &= ~other
    return used


def _ask_which(keys: pd.DataFrame, columns: pd.DataFrame, recipe: Recipe) -> None:
    if explaining := explaining_column(keys, columns):
        values = sorted(columns[explaining].dropna().unique())
        both = {"item": [*(recipe.item or ()), explaining]}
        as_item = Candidate(both, f'If each "{explaining}" is a different thing to label, use all.')
        raise Question(
            f'Annotators labelled items more than once, under different values of "{explaining}". '
            f"{_self_agreement(keys)} Which should be used: {quoted(values, last='or')}? "
            "If you use all, the latest label counts, and the rounds can be compared.",
            "keep",
            [f"{explaining}={value}" for value in [*values, EVERY_VALUE]],
            [] if named_as("condition", [explaining]) else [as_item],
        )


def explaining_column(keys: pd.DataFrame, columns: pd.DataFrame) -> str | None:
    """The column whose values tell apart an annotator's repeated labels of an item, if any."""
    repeated = keys.duplicated(PAIR, keep=False)
    if not repeated.any():
        return None
    named = named_as("condition", columns)
    # A few stray repeats could be told apart by any column, so then its name must fit too.
    for name in [*named, *columns] if repeated.mean() > 0.2 else named:
        pairs = keys[repeated][PAIR].assign(condition=columns[name])
        if pairs.duplicated(keep=False).mean() < 0.1:
            return name
    return None


def _clearest_shift(keys: pd.DataFrame, condition: pd.Series, *, paired: bool) -> str | None:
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


def _self_agreement(annotations: pd.DataFrame) -> str:
    """How often those who labelled an item again gave the same label, in a sentence."""
    again = annotations[annotations.duplicated(PAIR, keep=False)]
    same = again.groupby(PAIR)["label"].nunique() == 1
    return f"They agreed with themselves in {same.mean():.0%} of {count(len(same), 'case')}."
