"""Label columns that need decoding: one-hot families, and several choices in a cell."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from dissensus.data import DissensusError
from dissensus.data.wording import count, quoted
from dissensus.importing.limits import MOST_TASKS
from dissensus.importing.log import ImportLog
from dissensus.importing.names import bare
from dissensus.importing.recipe import Question, Recipe
from dissensus.importing.values import (
    each_distinct,
    is_number,
    spelling_key,
    unify_spellings,
)

ON, OFF = {"1", "1.0", "1,0", "true", "yes"}, {"0", "0.0", "0,0", "false", "no"}
SEVERAL = " + "
MOSTLY = 0.8
PREFIX_END = re.compile(r"(?<=\w)(?::::|[._: =-])(?=.)")
SEPARATORS = ("\n", "|", ";", SEVERAL, ",")
NOTHING_CHOSEN = "(nothing chosen)"
MOST_OPTIONS = 60
OPTION = ":::"  # between a question and its option, as Potato writes them


def label_columns(frame: pd.DataFrame, recipe: Recipe, log: ImportLog) -> dict[str, pd.Series]:
    """Each task's labels as the file has them, with spellings merged.

    Flags of which each row ticks exactly one are one task. A multi-select is a task an option.
    """
    columns = frame[list(recipe.label or ())]
    if len(columns.columns) > 1 and all(_is_flag(cells) for _, cells in columns.items()):
        ticked = _ticks(columns)
        if (ticked.sum(axis=1) == 1).all():
            log.warn(f"Each row ticks exactly one of {quoted(columns)}, so they are one task.")
            columns = _ticked_names(ticked, list(columns)).to_frame("label")
    tasks: dict[str, pd.Series] = {}
    for column, cells in columns.items():
        name = bare(column) if bare(column) not in {*tasks, *columns} else column
        separator = find_separator(cells) if recipe.multi_select is None else recipe.multi_select
        if separator and (
            cells.str.contains(separator, regex=False).any() or cells.eq(NOTHING_CHOSEN).any()
        ):
            options = _split_choices(cells, separator, recipe)
            log.warn(
                f'"{column}" holds several choices in a cell, so each of its '
                f"{count(len(options), 'option')} is a yes-or-no task."
            )
            prefix = f"{name}: " if len(columns.columns) > 1 else ""
            tasks |= {prefix + option: answers for option, answers in options.items()}
            continue
        tasks[name], merged = unify_spellings(cells)
        for label, spellings in merged.items():
            log.warn(f'Merged {quoted(spellings)} into the label "{label}".')
    if len(tasks) > MOST_TASKS:
        raise Question(
            f"That makes {len(tasks):,} tasks, and the limit is {MOST_TASKS}. Which of "
            f"{quoted(columns)} should be imported?",
            "label",
            list(columns),
        )
    return {name: labels.astype("str").rename(name) for name, labels in tasks.items()}


def _is_flag(column: pd.Series) -> bool:
    """Whether a column holds only ones and zeros, however they are spelled."""
    values = column.dropna().unique()
    return 0 < len(values) <= 6 and {value.casefold() for value in values} <= ON | OFF


def _is_mark(column: pd.Series) -> bool:
    """Whether a column is one option of a question: one value where chosen, else empty."""
    return OPTION in str(column.name) and column.nunique() <= 1 and bool(column.isna().any())


def _ticks(frame: pd.DataFrame) -> pd.DataFrame:
    """Which cells of some flag columns are on."""
    return frame.apply(
        lambda cells: cells.notna() if _is_mark(cells) else cells.str.lower().isin(ON)
    )


def _ticked_names(ticked: pd.DataFrame, names: Sequence[str]) -> pd.Series:
    """The name of each row's ticked column; several are joined, and none is missing."""
    patterns, rows = np.unique(ticked.to_numpy(), axis=0, return_inverse=True)
    chosen = [SEVERAL.join(np.array(names)[pattern]) or None for pattern in patterns]
    return pd.Series(np.array(chosen, dtype=object)[rows], index=ticked.index, dtype="str")


def fold_families(frame: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The frame with a column for each one-hot family, and each family's members.

    A family is the flag columns that share a prefix, such as `race_`, and of which most rows
    tick exactly one. The shortest prefix that works is taken.
    """
    flags = [
        name
        for name, cells in frame.items()
        if PREFIX_END.search(name) and (_is_flag(cells) or _is_mark(cells))
    ]
    prefixes = {column[: found.end()] for column in flags for found in PREFIX_END.finditer(column)}
    families: dict[str, list[str]] = {}
    for prefix in sorted(prefixes, key=lambda prefix: (len(prefix), prefix)):
        members = [column for column in flags if column.startswith(prefix)]
        if len(members) < 2:
            continue
        ticked = _ticks(frame[members])
        one_each = (ticked.sum(axis=1)[frame[members].notna().any(axis=1)] == 1).mean() >= MOSTLY
        if one_each or prefix.endswith(OPTION):
            prefix = max((p for p in prefixes if all(c.startswith(p) for c in members)), key=len)
            name = prefix.removesuffix(OPTION) if prefix.endswith(OPTION) else prefix[:-1]
            name = name if name not in frame else f"{name} (one-hot)"
            options = [column.removeprefix(prefix).strip() for column in members]
            frame = frame.assign(**{name: _ticked_names(ticked, options)})
            families[name] = members
            flags = [column for column in flags if column not in members]
    return frame, families


def find_separator(column: pd.Series) -> str:
    """What separates choices in these cells, or "" if each cell is one label.

    A comma or semicolon counts only if the parts also occur alone or in other combinations, since
    "Yes, clearly" is one label.
    """
    values = column.dropna().unique()
    if NOTHING_CHOSEN in values:  # only a multi-select allows it, even if nobody chose two
        return "\n"
    for separator in SEPARATORS:
        several = [parts for value in values if len(parts := _parts(value, separator)) > 1]
        if not several or all(map(is_number, values)):
            continue
        times = Counter(spelling_key(part) for value in values for part in _parts(value, separator))
        recombined = [all(times[spelling_key(part)] > 1 for part in parts) for parts in several]
        if len(times) <= MOST_OPTIONS and (separator == "\n" or sum(recombined) > len(several) / 2):
            return separator
    return ""


def _split_choices(column: pd.Series, separator: str, recipe: Recipe) -> dict[str, pd.Series]:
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
