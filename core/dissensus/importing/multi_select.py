"""Multi-select answers: several choices in one cell."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

import pandas as pd

from dissensus.data.errors import DissensusError
from dissensus.importing.limits import MOST_TASKS
from dissensus.importing.one_hot import SEVERAL
from dissensus.importing.recipe import Recipe
from dissensus.importing.table import as_cell, structured
from dissensus.importing.values import each_distinct, is_number, spelling_key, unify_spellings

SEPARATORS = ("\n", "|", ";", SEVERAL, ",")
NOTHING_CHOSEN = "(nothing chosen)"
MOST_OPTIONS = 60


def lists_as_choices(column: pd.Series) -> pd.Series:
    """A column of lists such as `["a", "b"]` with a line for each choice; any other as it is."""
    if not column.dropna().str.startswith("[").all():
        return column
    lists = {cell: structured(cell) for cell in column.dropna().unique()}
    if not all(isinstance(value, list) for value in lists.values()):
        return column
    empty = NOTHING_CHOSEN if any(len(value) > 1 for value in lists.values()) else None
    joined = {cell: "\n".join(map(as_cell, value)) or empty for cell, value in lists.items()}
    return column.map(joined).astype("str")


def find_separator(column: pd.Series) -> str:
    """What separates choices in these cells, or "" if each cell is one label.

    A comma or semicolon counts only if the parts also occur alone or in other company, since
    "Yes, clearly" is one label.
    """
    values = column.dropna().unique()
    for separator in SEPARATORS:
        several = [parts for value in values if len(parts := _parts(value, separator)) > 1]
        if not several or all(map(is_number, values)):
            continue
        times = Counter(spelling_key(part) for value in values for part in _parts(value, separator))
        recombined = [all(times[spelling_key(part)] > 1 for part in parts) for parts in several]
        if len(times) <= MOST_OPTIONS and (separator == "\n" or sum(recombined) > len(several) / 2):
            return separator
    return ""


def split_choices(column: pd.Series, separator: str, recipe: Recipe) -> dict[str, pd.Series]:
    """A yes/no column for each option, the most often chosen first.

    A cell that holds only an abstention keeps it, in every column.
    """
    chosen = _options(column, separator, recipe.rename)
    abstain = set(map(spelling_key, recipe.abstain))
    times: Counter[str] = Counter()
    for value, rows in column.value_counts().sort_index().items():
        times.update(dict.fromkeys(chosen[value], rows))
    if len(times) > MOST_TASKS:
        raise DissensusError(
            f'"{column.name}" has {len(times):,} options; the limit is {MOST_TASKS}.'
        )

    def answer(option: str, value: str) -> str:
        if chosen[value] and abstain.issuperset(map(spelling_key, chosen[value])):
            return chosen[value][0]
        return "yes" if option in chosen[value] else "no"

    return {
        option: each_distinct(column, partial(answer, option))
        for option, _ in times.most_common()
        if option != NOTHING_CHOSEN and spelling_key(option) not in abstain
    }


def _options(column: pd.Series, separator: str, rename: Mapping[str, str]) -> dict[str, list[str]]:
    """Each distinct cell's choices, in one spelling and under their new names."""
    parts = {value: _parts(value, separator) for value in column.dropna().unique()}
    written = pd.Series([part for own in parts.values() for part in own], dtype="str")
    usual = dict(zip(written, unify_spellings(written)[0], strict=True))
    names = {spelling_key(old): new for old, new in rename.items()}
    return {
        value: [names.get(spelling_key(part)) or usual[part] for part in own]
        for value, own in parts.items()
    }


def _parts(value: str, separator: str) -> list[str]:
    return [part.strip() for part in value.split(separator) if part.strip()]
