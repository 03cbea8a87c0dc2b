"""What a layout is, and the reshaping steps that several share."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import chain
from typing import Any

import pandas as pd

from dissensus.data import DissensusError
from dissensus.importing.guesses.contents import prose_columns, sample
from dissensus.importing.limits import check_rows
from dissensus.importing.log import ImportLog
from dissensus.importing.names import ROW, named_as
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Question, Recipe
from dissensus.importing.values import as_cell, structured

# For each annotator (or, in a survey, each item), the column that holds each task.
ColumnMap = Mapping[str, Mapping[str, str]]
SEPARATORS = ",;|"
LIST_ENTRY = re.compile(r"""'[^']*'|"[^"]*"|[^\s,;]+""")


class Fit(IntEnum):
    """How sure a layout is that a table is its own."""

    NO = 0
    OFFERED = 1  # when asking, but never taken unasked
    FALLBACK = 2
    POSSIBLE = 3
    LIKELY = 4
    SHAPED = 5  # the values follow a pattern that only this layout explains
    NAMED = 6  # the columns are called what this layout's are
    PACKED = 7  # the cells hold many answers each
    SIGNATURE = 8  # a tool's or a benchmark's own column names


@dataclass(frozen=True)
class LongTable:
    """A table with a row for each annotation.

    Attributes:
        roles: fields of a recipe that the layout knows.
        answers: the columns among which the labels are, if the layout knows that much.
        orientation: a sentence that says which way round a wide table was read.
        columns: the columns of a wide table that were taken to hold labels.
        anonymous: whether the rows are votes that name no annotator.
        by_file: the columns that each file brought, once files are stacked.
        checks: the time spent and the gold answers, which are stored but given no role.
    """

    frame: pd.DataFrame
    roles: dict[str, Any] = field(default_factory=dict)
    answers: Sequence[str] | None = None
    orientation: str = ""
    columns: Sequence[str] = ()
    anonymous: bool = False
    by_file: dict[str, list[str]] = field(default_factory=dict)
    checks: Sequence[str] = ()


@dataclass(frozen=True)
class Layout:
    """One way of arranging annotations in a table.

    Attributes:
        fit: how well a table matches, from its shape and column names.
        reshape: the table as a row for each annotation. It logs whatever is left out.
        finish: a last step on all the files' rows together, with NaN in the empty cells.
    """

    title: str
    fit: Callable[[Table, Recipe], Fit]
    reshape: Callable[[Table, Recipe, ImportLog], LongTable]
    finish: Callable[[LongTable, Recipe, ImportLog], LongTable] = lambda long, recipe, log: long


def with_prefix(frame: pd.DataFrame, prefix: str) -> list[str]:
    """The columns whose names start this way, whatever their case."""
    return [name for name in frame if name.casefold().startswith(prefix.casefold())]


def sections(frame: pd.DataFrame) -> set[str]:
    """What the columns' names have before any dot: `data` for `data.text`."""
    return {name.partition(".")[0] for name in frame}


def first_column(frame: pd.DataFrame, *names: str) -> str | None:
    """The first of these columns that the table has, whatever its case."""
    by_case = {name.casefold(): name for name in frame}
    return next((by_case[name.casefold()] for name in names if name.casefold() in by_case), None)


def has_value(frame: pd.DataFrame, name: str, *values: str) -> pd.Series:
    """The rows in which a column, if there is one, holds one of these lower-case values."""
    found = first_column(frame, name)
    if found is None:
        return pd.Series(False, index=frame.index)
    return frame[found].str.strip().str.lower().isin(values)


def unpack(
    name: str,
    rows: pd.DataFrame,
    answers: Iterable[list[dict[str, Any]]],
    log: ImportLog,
    held_in: Iterable[str] = (),
) -> pd.DataFrame:
    """Each row repeated for each of its answers, with that answer's fields as columns.

    `held_in` names the file's columns that the answers come from.
    """
    lists = list(answers)
    sizes = pd.Series([len(each) for each in lists], index=rows.index, dtype=int)
    check_rows(sizes.sum(), name)
    if not sizes.any():
        raise DissensusError(f"{name} holds no labels.")
    log.record("dropped", "nobody labelled it", (sizes == 0).sum())
    log.unpack((sizes > 0).sum(), held_in)
    cells = [
        {as_cell(key): as_cell(value) for key, value in answer.items()}
        for answer in chain.from_iterable(lists)
    ]
    return beside(rows.loc[rows.index.repeat(sizes)], pd.DataFrame(cells, dtype="str").fillna(""))


def beside(rows: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Two tables of one length side by side; where names clash, the answers keep theirs."""
    rows = rows.rename(columns={name: f"{name} (row)" for name in answers})
    return pd.concat([rows.reset_index(drop=True), answers.reset_index(drop=True)], axis=1)


def split_cells(cells: pd.Series, separator: str | None = None) -> pd.Series:
    """Each cell as a list, whether it is in brackets or only has separators."""
    separator = separator or usual_separator(cells)

    def parts(cell: str) -> list[str]:
        if isinstance(value := structured(cell), list):
            return [as_cell(part) for part in value]
        if bracketed := re.fullmatch(r"\s*\[(.*)\]\s*", cell, re.DOTALL):  # NumPy's, or with nan
            return [part.strip("'\"") for part in LIST_ENTRY.findall(bracketed[1])]
        return [part.strip() for part in cell.split(separator)] if cell.strip() else []

    lists = {cell: parts(cell) for cell in cells.unique()}
    return pd.Series([lists[cell] for cell in cells], index=cells.index, dtype=object)


def usual_separator(cells: pd.Series) -> str:
    """The separator that most of a column's cells have."""
    cells = sample(cells)
    return max(SEPARATORS, key=lambda mark: cells.str.contains(mark, regex=False).sum())


def with_item(
    frame: pd.DataFrame, answers: Sequence[str] = ()
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A table whose rows are items, and the item's role if no id or text will show it."""
    rest = frame.columns.difference(answers, sort=False)
    if named_as("item", rest) or named_as("text", rest) or prose_columns(frame, rest):
        return frame, {}
    if len(rest) and frame[rest[0]].is_unique:
        return frame, {"item": rest[0]}
    return frame.assign(**{ROW: row_numbers(frame)}), {"item": ROW}


def row_numbers(frame: pd.DataFrame) -> list[str]:
    """Ids for rows that have none."""
    return [str(row + 1) for row in range(len(frame))]


def one_task(columns: Sequence[str]) -> ColumnMap:
    """Each column on its own, under the task `label`."""
    return {name: {"label": name} for name in columns}


def melt(table: Table, column_map: ColumnMap, heading: str, log: ImportLog) -> pd.DataFrame:
    """A row for each answer in the mapped columns, with the map's key under `heading`."""
    frame = table.frame.reset_index(drop=True)
    if not column_map:
        raise Question(f"Which columns of {table.name} hold labels?", "columns", list(frame))
    columns = [name for tasks in column_map.values() for name in tasks.values()]
    filled = frame[columns].apply(lambda cells: cells.str.strip() != "")
    check_rows(filled.to_numpy().sum(), table.name)
    log.record("dropped", "no labels in the row", (~filled.any(axis=1)).sum())
    log.unpack(filled.any(axis=1).sum(), columns)
    parts = {}
    for key, tasks in column_map.items():
        own = list(tasks.values())
        parts[key] = frame.loc[filled[own].any(axis=1), own].set_axis(list(tasks), axis=1)
    answers = pd.concat(parts, names=[heading]).fillna("").reset_index(heading)
    return beside(frame.drop(columns=columns).loc[answers.index], answers)
