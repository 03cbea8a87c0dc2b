"""A wide table's label columns, turned into rows."""

from collections.abc import Mapping, Sequence

import pandas as pd

from dissensus.data.wording import count, quoted
from dissensus.importing.layouts.base import beside
from dissensus.importing.layouts.block import labels_in
from dissensus.importing.ledger import Ledger
from dissensus.importing.limits import check_rows
from dissensus.importing.recipe import Question
from dissensus.importing.table import Table

# For each annotator (or, in a survey, each item), the column that holds each task.
Plan = Mapping[str, Mapping[str, str]]


def one_task(columns: Sequence[str]) -> Plan:
    """Each column on its own, under the task `label`."""
    return {name: {"label": name} for name in columns}


def melt(table: Table, plan: Plan, heading: str, ledger: Ledger) -> pd.DataFrame:
    """A row for each row and key of the plan with an answer; the key goes under `heading`."""
    frame = table.frame.reset_index(drop=True)
    if not plan:
        raise Question(f"Which columns of {table.name} hold labels?", "columns", list(frame))
    columns = [name for tasks in plan.values() for name in tasks.values()]
    filled = frame[columns].apply(lambda cells: cells.str.strip() != "")
    check_rows(filled.to_numpy().sum(), table.name)
    ledger.record("dropped", "no labels in the row", (~filled.any(axis=1)).sum())
    ledger.unpack(filled.any(axis=1).sum())
    parts = {}
    for key, tasks in plan.items():
        own = list(tasks.values())
        parts[key] = frame.loc[filled[own].any(axis=1), own].set_axis(list(tasks), axis=1)
    answers = pd.concat(parts, names=[heading]).fillna("").reset_index(heading)
    return beside(frame.drop(columns=columns).loc[answers.index], answers)


def warn_of_left_out(frame: pd.DataFrame, columns: Sequence[str], ledger: Ledger) -> None:
    """Name the other columns that use the same labels, in case they belong."""
    scale = set().union(*(labels_in(frame[name]) for name in columns))
    rest = frame.columns.difference(columns, sort=False)
    alike = [
        name
        for name in rest
        if not frame[name].is_unique and len(own := labels_in(frame[name])) > 1 and own <= scale
    ]
    if alike:
        ledger.warn(
            f"Not read as labels, though the values are the same: {quoted(alike)}. "
            "Name the columns that hold labels if that is wrong."
        )


def survey_reading(rows: int, columns: Sequence[str]) -> str:
    """Which way round a survey was read."""
    return (
        f"Each of the {count(rows, 'row')} was read as an annotator, and each of "
        f"{quoted(columns, most=4)} as an item."
    )
