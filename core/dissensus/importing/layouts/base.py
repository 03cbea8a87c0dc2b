"""What every layout provides, and the steps that several share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import chain
from typing import Any, Protocol

import pandas as pd

from dissensus.data.errors import DissensusError
from dissensus.importing.ledger import Ledger
from dissensus.importing.limits import check_rows
from dissensus.importing.recipe import Recipe
from dissensus.importing.table import Table, as_cell


class Fit(IntEnum):
    """How sure a layout is that a table is its own."""

    NO = 0
    FALLBACK = 1
    POSSIBLE = 2
    LIKELY = 3
    NAMED = 4  # the columns are called what this layout's are
    PACKED = 5  # the cells hold many answers each
    SIGNATURE = 6  # a tool's or a benchmark's own column names


@dataclass(frozen=True)
class Long:
    """A table with a row for each annotation.

    Attributes:
        roles: fields of a recipe that the layout knows.
        answers: the columns among which the labels are, if the layout knows that much.
        reading: which way round a wide table was read.
        columns: the columns of a wide table that were taken to hold labels.
    """

    frame: pd.DataFrame
    roles: dict[str, Any] = field(default_factory=dict)
    answers: Sequence[str] | None = None
    reading: str = ""
    columns: Sequence[str] = ()


class Layout(Protocol):
    """What a file in this package defines."""

    TITLE: str

    def fit(self, table: Table, recipe: Recipe) -> Fit:
        """Whether the table is arranged this way, from its shape and column names."""

    def reshape(self, table: Table, recipe: Recipe, ledger: Ledger) -> Long:
        """The table as a row for each annotation, counting whatever is left out."""


def starting(frame: pd.DataFrame, prefix: str) -> list[str]:
    """The columns whose names start this way, whatever their case."""
    return [column for column in frame if column.casefold().startswith(prefix.casefold())]


def column(frame: pd.DataFrame, *names: str) -> str | None:
    """The first of these columns that the table has, whatever its case."""
    by_case = {name.casefold(): name for name in frame}
    return next((by_case[name.casefold()] for name in names if name.casefold() in by_case), None)


def has_value(frame: pd.DataFrame, name: str, *values: str) -> pd.Series:
    """The rows in which a column, if there is one, holds one of these lower-case values."""
    found = column(frame, name)
    if found is None:
        return pd.Series(False, index=frame.index)
    return frame[found].str.strip().str.lower().isin(values)


def unpack(
    name: str, rows: pd.DataFrame, answers: Iterable[list[dict[str, Any]]], ledger: Ledger
) -> pd.DataFrame:
    """Each row repeated for each of its answers, with that answer's fields as columns."""
    lists = list(answers)
    sizes = pd.Series([len(each) for each in lists], index=rows.index, dtype=int)
    check_rows(sizes.sum(), name)
    if not sizes.any():
        raise DissensusError(f"{name} holds no labels.")
    ledger.record("dropped", "nobody labelled it", (sizes == 0).sum())
    ledger.unpack((sizes > 0).sum())
    cells = [
        {as_cell(key): as_cell(value) for key, value in answer.items()}
        for answer in chain.from_iterable(lists)
    ]
    return beside(rows.loc[rows.index.repeat(sizes)], pd.DataFrame(cells, dtype="str").fillna(""))


def beside(rows: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Two tables of one length side by side; where names clash, the answers keep theirs."""
    rows = rows.rename(columns={name: f"{name} (row)" for name in answers})
    return pd.concat([rows.reset_index(drop=True), answers.reset_index(drop=True)], axis=1)
