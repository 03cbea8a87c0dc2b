"""Guessing which column of a long table is which, from names and from shape."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from dissensus.errors import unknown
from dissensus.importing.names import named_as
from dissensus.importing.recipe import NO_COLUMN, Recipe

ROLES = ("annotator", "item", "label", "text", "context", "split")
NEARLY_ALL = 0.9
MOST_GUESSED_LABELS = 12
SHORTEST_TEXT = 20


def guess_columns(frame: pd.DataFrame, recipe: Recipe, where: str) -> Recipe:
    """The recipe with its columns checked and the rest guessed; None where no guess is safe."""
    chosen: dict[str, Any] = {
        role: column and find_column(frame.columns, column, where)
        for role in ROLES
        if (column := getattr(recipe, role)) is not None
    }

    def free() -> list[str]:
        return [column for column in frame if column not in chosen.values()]

    def settle(role: str, candidates: Iterable[str]) -> None:
        if role not in chosen and (column := next(iter(candidates), None)):
            chosen[role] = column

    for role in ("annotator", "label"):
        settle(role, named_as(role, free()))
    settle("item", (column for column in named_as("item", free()) if _repeats(frame[column])))
    settle("text", _describing(frame, chosen.get("item"), named_as("text", free())))
    settle("text", _describing(frame, chosen.get("item"), _wordy(frame[free()])))
    settle("item", filter(None, [chosen.get("text")]))
    settle("item", named_as("item", free()))
    for role in ("context", "split"):
        settle(role, _describing(frame, chosen.get("item"), named_as(role, free())))
    if "item" in chosen and "annotator" in chosen:
        answers = answer_columns(frame, chosen["item"], chosen["annotator"], free())
        settle("label", answers if len(answers) == 1 else [])
    for role in ("text", "context", "split"):
        chosen.setdefault(role, NO_COLUMN)
    return replace(recipe, **chosen)


def find_column(columns: Iterable[str], name: str, where: str) -> str:
    """The column that a user means by a name, whatever its case."""
    columns = list(columns)
    same = [column for column in columns if column.casefold() == name.strip().casefold()]
    if name not in columns and len(same) != 1:
        raise unknown("column", name, columns, where=where)
    return name if name in columns else same[0]


def constancy(values: pd.Series, key: pd.Series) -> float:
    """The share of keys that have a single value, among those with several; NaN if none has."""
    by_key = values.groupby(key)
    return float((by_key.nunique()[by_key.count() > 1] == 1).mean())


def answer_columns(
    frame: pd.DataFrame, item: str, annotator: str, columns: Iterable[str]
) -> list[str]:
    """The columns that could be labels: few values, fixed by neither item nor annotator."""
    return [
        column
        for column in columns
        if 2 <= frame[column].nunique() <= MOST_GUESSED_LABELS
        and constancy(frame[column], frame[item]) != 1
        and not constancy(frame[column], frame[annotator]) >= NEARLY_ALL
    ]


def _repeats(column: pd.Series) -> bool:
    return bool(column.dropna().duplicated().any())


def _describing(frame: pd.DataFrame, item: str | None, columns: Iterable[str]) -> Iterable[str]:
    """The columns that say something about the item rather than about one annotation."""
    for column in columns:
        if item is None or not constancy(frame[column], frame[item]) < 0.5:
            yield column


def _wordy(frame: pd.DataFrame) -> list[str]:
    """The columns that read like posts, the longest first."""
    sample = frame.iloc[:: len(frame) // 2000 + 1]
    lengths = {
        column: cells.str.len().mean()
        for column, cells in sample.items()
        if cells.nunique() > min(MOST_GUESSED_LABELS, len(cells) // 10)
        and cells.str.contains(r"\w\s+\w+\s+\w|[^\x00-\u2e7f]").mean() > 0.5
    }
    return sorted((c for c in lengths if lengths[c] >= SHORTEST_TEXT), key=lambda c: -lengths[c])
