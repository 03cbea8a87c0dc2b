"""Amazon Mechanical Turk's batch results."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from dissensus.importing.layouts.base import Fit, Long, column, has_value, starting
from dissensus.importing.ledger import Ledger
from dissensus.importing.recipe import Recipe
from dissensus.importing.table import Table, as_cell, structured

TITLE = "Mechanical Turk batch results"


def fit(table: Table, recipe: Recipe) -> Fit:
    own = column(table.frame, "WorkerId") and starting(table.frame, "Answer.")
    return Fit.SIGNATURE if own else Fit.NO


def reshape(table: Table, recipe: Recipe, ledger: Ledger) -> Long:
    rows = table.frame
    marked = rows[reject].str.strip() != "" if (reject := column(rows, "Reject")) else False
    rows = ledger.drop(rows, has_value(rows, "AssignmentStatus", "rejected") | marked, "rejected")
    if packed := column(rows, "Answer.taskAnswers"):  # a crowd form's answers, as JSON
        fields = [dict(_fields(structured(cell), "Answer")) for cell in rows[packed]]
        rows = rows.drop(columns=packed).assign(
            **pd.DataFrame(fields, rows.index, dtype="str").fillna("")
        )
    roles = {"annotator": column(rows, "WorkerId"), "item": column(rows, "HITId")}
    answers = starting(rows, "Answer.")
    return Long(
        rows[[*filter(None, roles.values()), *starting(rows, "Input."), *answers]], roles, answers
    )


def _fields(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = value[0]
    if isinstance(value, dict):
        for key, nested in value.items():
            yield from _fields(nested, f"{name}.{as_cell(key)}")
    elif value is not None:
        yield name, as_cell(value)
