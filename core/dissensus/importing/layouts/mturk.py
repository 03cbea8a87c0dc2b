"""Amazon Mechanical Turk's batch results."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from dissensus.importing.layouts.base import Fit, Long, column, has_value, starting
from dissensus.importing.layouts.melting import Plan, melt
from dissensus.importing.ledger import Ledger
from dissensus.importing.recipe import Recipe
from dissensus.importing.table import Table, as_cell, structured

TITLE = "Mechanical Turk batch results"
NUMBERED = re.compile(r"(?i)((?:input|answer)\.\D+?)[ _-]?([0-9]+)(\D*)")
PLACE = "place in the HIT"


def fit(table: Table, recipe: Recipe) -> Fit:
    own = column(table.frame, "WorkerId") and starting(table.frame, "Answer.")
    return Fit.SIGNATURE if own else Fit.NO


def reshape(table: Table, recipe: Recipe, ledger: Ledger) -> Long:
    rows = table.frame
    marked = rows[reject].str.strip() != "" if (reject := column(rows, "Reject")) else False
    rows = ledger.drop(rows, has_value(rows, "AssignmentStatus", "rejected") | marked, "rejected")
    if packed := column(rows, "Answer.taskAnswers"):  # a crowd form's answers, as JSON
        fields = [dict(_fields(structured(cell), "Answer")) for cell in rows[packed]]
        answers = pd.DataFrame(fields, rows.index, dtype="str").fillna("")
        rows = rows.drop(columns=packed).assign(**answers)
    roles = {"annotator": column(rows, "WorkerId"), "item": column(rows, "HITId")}
    own = [*starting(rows, "Input."), *starting(rows, "Answer.")]
    rows = rows[[*filter(None, roles.values()), *own]]
    if not (slots := _slots(rows)):
        return Long(rows, roles, starting(rows, "Answer."))
    ledger.warn(
        f"The inputs and answers are numbered alike, so each HIT is read as {len(slots)} items. "
        "Choose the long layout if it is one."
    )
    rows = melt(replace(table, frame=rows), slots, PLACE, ledger)
    item = [*filter(None, [roles["item"]]), PLACE]
    return Long(rows, {**roles, "item": item}, starting(rows, "Answer."))


def _slots(rows: pd.DataFrame) -> Plan:
    """For each number, its columns, if `Input.text1` goes with `Answer.label1` and so on."""
    slots: dict[str, dict[str, str]] = {}
    for name in rows:
        if parts := NUMBERED.fullmatch(name):
            slots.setdefault(parts[2], {})[parts[1] + parts[3]] = name
    fields = {frozenset(slot) for slot in slots.values()}
    sections = {name.partition(".")[0].casefold() for names in fields for name in names}
    return slots if len(slots) > 1 and len(fields) == 1 and len(sections) == 2 else {}


def _fields(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = value[0]
    if isinstance(value, dict):
        for key, nested in value.items():
            yield from _fields(nested, f"{name}.{as_cell(key)}")
    elif value is not None:
        yield name, as_cell(value)
