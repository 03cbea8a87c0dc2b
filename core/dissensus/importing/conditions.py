"""Rounds and conditions: columns that explain repeated labels, or that shift the labels."""

from collections.abc import Sequence

import pandas as pd

from dissensus.data.wording import quoted
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import find_column, named_as
from dissensus.importing.recipe import EVERY_VALUE, Question, Recipe
from dissensus.importing.repeats import PAIR, self_agreement
from dissensus.importing.shapes import MOST_GUESSED_LABELS
from dissensus.importing.shifts import clearest_shift
from dissensus.importing.values import known_spelling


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
    keep = {find_column(others, name, "the file"): value for name, value in recipe.keep.items()}
    used = _kept(others, keep, ledger)
    labelled = keys.notna().all(axis=1)
    few = [name for name in others if 1 < others[name][labelled].nunique() <= MOST_GUESSED_LABELS]
    if EVERY_VALUE not in keep.values():
        _ask_which(keys[labelled & used], others.loc[labelled & used, few])
    keys, columns = keys[labelled], others.loc[labelled, few]
    explaining = _explaining(keys, columns) if keep else None
    if explaining:
        ledger.warn(
            f'Annotators labelled items again under another "{explaining}". {self_agreement(keys)}'
        )
    for name in dict.fromkeys([*filter(None, [explaining]), *named_as("condition", few)]):
        if shift := clearest_shift(keys, columns[name], paired=name == explaining):
            ledger.warn(f'"{name}" shifts the labels: on the same items, {shift}.')
    return used


def _kept(columns: pd.DataFrame, keep: dict[str, str], ledger: Ledger) -> pd.Series:
    used = pd.Series(True, index=columns.index)
    for name, value in keep.items():
        if value != EVERY_VALUE:
            other = columns[name] != known_spelling(value, columns[name].dropna().unique(), name)
            ledger.record("dropped", f"another {name}", (used & other).sum())
            used &= ~other
    return used


def _ask_which(keys: pd.DataFrame, columns: pd.DataFrame) -> None:
    if explaining := _explaining(keys, columns):
        values = sorted(columns[explaining].dropna().unique())
        raise Question(
            f'Annotators labelled items more than once, under different values of "{explaining}". '
            f"{self_agreement(keys)} Which should be used: {quoted(values, last='or')}?",
            "keep",
            [f"{explaining}={value}" for value in [*values, EVERY_VALUE]],
        )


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
