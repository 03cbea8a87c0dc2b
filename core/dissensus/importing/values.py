"""What a cell means: a number, or the same as a cell spelled another way."""

import ast
import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from dissensus.data import DissensusError, unknown

NUMBER = re.compile(r"[+-]?(?:(?:0|[1-9][0-9]*)(?:[.,][0-9]+)?|[.,][0-9]+)(?:[eE][+-]?[0-9]{1,2})?")
THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
INVISIBLE = "\u200b\ufeff\xa0"


def each_distinct(column: pd.Series, change: Callable[[str], object]) -> pd.Series:
    """Apply a function to a column, once for each distinct value."""
    return column.map({value: change(value) for value in column.dropna().unique()})


def tidy(column: pd.Series) -> pd.Series:
    """Cells in Unicode NFC form, stripped of spaces; NaN where nothing is left."""
    codes, values = pd.factorize(column)
    values = values.str.normalize("NFC").str.strip().str.strip(INVISIBLE)
    cells = values.where(values != "").array.take(codes, allow_fill=True)
    return pd.Series(cells, index=column.index, name=column.name, dtype="str")


def tidy_cell(cell: str) -> str:
    """As `tidy`, for one cell; "" if nothing is left."""
    return unicodedata.normalize("NFC", cell).strip().strip(INVISIBLE)


def is_number(value: str) -> bool:
    """Whether a cell is a number, with a decimal point or comma.

    `007` is not, and nor is `25,000`, which could be twenty-five or a thousand times that.
    """
    return bool(NUMBER.fullmatch(value)) and not THOUSANDS.fullmatch(value)


def all_numbers(values: Collection[str]) -> bool:
    """Whether there are values, and all are numbers."""
    return len(values) > 0 and all(map(is_number, values))


def to_number(value: str) -> float:
    """The number in a cell that `is_number`."""
    return float(value.replace(",", "."))


def read_cuts(typed: str) -> tuple[float, ...]:
    """Where bins start, from `30, 45.5`. A range or a thousands separator is never guessed at."""
    parts = [part for part in re.split(r"[,;\s]+", typed) if part]
    if parts and (not all_numbers(parts) or (re.search(r"\d,\d", typed) and " " in typed.strip())):
        raise DissensusError(
            f'"{typed}" should be plain numbers with commas between them, such as 30, 45.5, 60000.'
        )
    return tuple(sorted(set(map(to_number, parts))))


def plain(value: str) -> str:
    """A value without a spreadsheet's decoration: `1` for `1.0`, `1,0` and `1E+00`."""
    if not is_number(value):
        return " ".join(value.split())
    if re.search("[eE][+-]", value):  # without a sign it may be a code, such as 2E4
        return np.format_float_positional(to_number(value), trim="-")
    if parts := re.fullmatch(r"\+?([^.,]*)[.,]([0-9]+)", value):
        return f"{parts[1] or 0}.{parts[2]}".rstrip("0").removesuffix(".")
    return value.removeprefix("+")


def spelling_key(value: str) -> str:
    """A key under which spellings of one value are equal, as `Yes`, `yes ` and `yes.` are."""
    value = unicodedata.normalize("NFKC", value).strip()
    return plain(value.removesuffix(".") or value).casefold()


def unify_spellings(column: pd.Series) -> tuple[pd.Series, dict[str, list[str]]]:
    """The column with each value in its most common spelling, and the spellings that merged."""
    counts = column.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    spellings: dict[str, list[str]] = {}
    for value in counts.index:
        spellings.setdefault(spelling_key(value), []).append(value)
    chosen = {value: plain(same[0]) for same in spellings.values() for value in same}
    merged = {chosen[same[0]]: same for same in spellings.values() if len(same) > 1}
    return column.map(chosen).astype("str"), merged


def known_spelling(wanted: str, found: Iterable[str], kind: str) -> str:
    """A value that a user typed, as the file spells it."""
    spellings = {spelling_key(value): value for value in found}
    if spelling_key(wanted) not in spellings:
        raise unknown(kind, wanted, spellings.values())
    return spellings[spelling_key(wanted)]


def as_cell(value: Any) -> str:
    """A value from JSON as a table's text. Lists and objects stay JSON."""
    if value is None:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # Half an emoji, as left by a cut-off tweet, can't be stored.
    return text.replace("\r\n", "\n").encode(errors="replace").decode()


def structured(cell: str) -> Any:
    """The list or object written in a cell as JSON or Python, else None."""
    cell = cell.strip()
    if not cell.startswith(("[", "{", "(")):
        return None
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            value = parse(cell)
            if isinstance(value, list | tuple | dict):
                return json.loads(json.dumps(value))
    return None


def spelled_as(wanted: Iterable[str], found: Iterable[str]) -> tuple[str, ...]:
    """Labels that a user typed, in the spelling of the file where it has them."""
    spelling = {spelling_key(label): label for label in found}
    return tuple(spelling.get(spelling_key(label), plain(label.strip())) for label in wanted)


def known_labels(wanted: Iterable[str], found: Collection[str]) -> tuple[str, ...]:
    """As `spelled_as`, but each must be among those found."""
    return tuple(known_spelling(label, found, "label") for label in wanted)
