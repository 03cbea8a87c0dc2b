"""Cells that hold a list or an object, as JSON or as Python prints them."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from dissensus.importing.guesses.answers import NOTHING_CHOSEN
from dissensus.importing.guesses.contents import MOST_GUESSED_LABELS
from dissensus.importing.values import as_cell, structured

MOST_FIELDS = 40
FEWEST_WORDS = 4


def open_cells(
    frame: pd.DataFrame, answers: Sequence[str], whole: Sequence[str]
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The table with plain cells, and the columns that each column of objects gave.

    An object with one field is that field, and one with several gives a column for each. A list
    of words is a text, and any other list has a line for each choice.

    Args:
        answers: columns known to hold labels.
        whole: columns whose objects aren't taken apart.
    """
    opened: dict[str, pd.Series] = {}
    fields: dict[str, list[str]] = {}
    for name, cells in frame.items():
        if not cells.str.startswith(("[", "{")).any():
            continue
        values = {cell: _parsed(cell) for cell in cells.dropna().unique()}
        objects = [value for value in values.values() if isinstance(value, dict)]
        keys = list(dict.fromkeys(key for each in objects for key in each))
        parts = {name: values}
        if len(keys) == 1 and name not in whole:
            parts[name] = {cell: _field(value, keys[0]) for cell, value in values.items()}
        elif 1 < len(keys) <= MOST_FIELDS and name not in whole and len(objects) == len(values):
            parts = {f"{name}.{key}": {c: v.get(key) for c, v in values.items()} for key in keys}
            fields[name] = list(parts)
        elif not all(cell.startswith("[") and value != cell for cell, value in values.items()):
            continue
        is_answer = name in answers
        opened |= {new: cells.map(_as_text(own, is_answer)) for new, own in parts.items()}
    return frame.assign(**{name: cells.astype("str") for name, cells in opened.items()}), fields


def _parsed(cell: str) -> Any:
    """A cell's list or object, or else the cell. Tools wrap a lone object in a list."""
    value = None if cell.startswith("(") else structured(cell)
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        return value[0]
    return cell if value is None else value


def _field(value: Any, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else value


def _as_text(values: dict[str, Any], is_answer: bool) -> dict[str, str | None]:
    lists = [list(map(as_cell, value)) for value in values.values() if isinstance(value, list)]
    entries = [entry for each in lists for entry in each]
    are_words = (
        not is_answer
        and len(entries) >= FEWEST_WORDS * len(lists)
        and len(set(entries)) > 2 * MOST_GUESSED_LABELS
        and not any(" " in entry for entry in entries)
    )
    empty = NOTHING_CHOSEN if not are_words and any(len(each) > 1 for each in lists) else None

    def text(value: Any) -> str | None:
        if isinstance(value, list):
            return (" " if are_words else "\n").join(map(as_cell, value)) or empty
        return as_cell(value).strip() or None

    return {cell: text(value) for cell, value in values.items()}
