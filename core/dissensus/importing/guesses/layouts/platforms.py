"""The exports of crowd and survey platforms, known by their own column names."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from dissensus.importing.guesses.layouts import base, exports, qualtrics, sagemaker
from dissensus.importing.log import ImportLog
from dissensus.importing.names import bare
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import as_cell, structured

NUMBER_IN_NAME = re.compile(r"[ _-]?([0-9]{1,9})")
PLACE_IN_HIT, SECONDS = "place in the HIT", "seconds spent"
TOLOKA_WORKER = ("ASSIGNMENT:worker_id", "ASSIGNMENT:user_id")


def fit_mturk(table: Table, recipe: Recipe) -> base.Fit:
    own = base.first_column(table.frame, "WorkerId") and base.with_prefix(table.frame, "Answer.")
    return base.Fit.SIGNATURE if own else base.Fit.NO


def reshape_mturk(table: Table, recipe: Recipe, log: ImportLog) -> base.LongTable:
    """Amazon Mechanical Turk's batch results."""
    rows = table.frame
    rejected = base.has_value(rows, "AssignmentStatus", "rejected")
    if reason := base.first_column(rows, "Reject"):
        rejected |= rows[reason].str.strip() != ""
    rows = log.drop(rows, rejected, "rejected")
    if packed := base.first_column(rows, "Answer.taskAnswers"):  # a crowd form's answers, as JSON
        fields = [dict(_flattened(structured(cell), "Answer")) for cell in rows[packed]]
        answers = pd.DataFrame(fields, rows.index, dtype="str").fillna("")
        rows = rows.drop(columns=packed).assign(**answers)
    roles = {
        "annotator": base.first_column(rows, "WorkerId"),
        "item": base.first_column(rows, "HITId"),
    }
    own = [*base.with_prefix(rows, "Input."), *base.with_prefix(rows, "Answer.")]
    time = list(filter(None, [base.first_column(rows, "WorkTimeInSeconds")]))
    rows = rows[[*filter(None, roles.values()), *own, *time]]
    slots = _numbered_items(rows)
    if not slots or _names_one_slot(recipe, slots):
        return base.LongTable(rows, roles, base.with_prefix(rows, "Answer."), checks=time)
    log.warn(
        f"The inputs and answers are numbered alike, so each HIT is read as {len(slots)} items. "
        "If it is one, name the label columns with their numbers."
    )
    rows = base.melt(replace(table, frame=rows), slots, PLACE_IN_HIT, log)
    item = [*filter(None, [roles["item"]]), PLACE_IN_HIT]
    answers = base.with_prefix(rows, "Answer.")
    return base.LongTable(rows, {**roles, "item": item}, answers, checks=time)


def _numbered_items(rows: pd.DataFrame) -> base.ColumnMap:
    """For each number, its columns, if `Input.text1` goes with `Answer.label1` and so on.

    A name may hold other numbers too: a question's, or an option's, as in `Answer.label1.5`.
    """
    # The columns, grouped by what their names have before a number, and after it up to a dot.
    fields: dict[tuple[str, str], dict[str, re.Match[str]]] = {}
    for name in rows:
        for found in NUMBER_IN_NAME.finditer(name):
            around = name[: found.start()], name[found.end() :].partition(".")[0]
            fields.setdefault(around, {})[name] = found
    numbers = {key: {int(found[1]) for found in own.values()} for key, own in fields.items()}
    inputs = [numbers[key] for key in fields if key[0].casefold().startswith("input.")]
    wanted = max(inputs, key=len, default=set())
    places: dict[str, re.Match[str]] = {}
    for key in sorted(fields, key=lambda key: len(key[0])):  # a name's first number, if both fit
        if numbers[key] == wanted and not _is_one_choice(rows[list(fields[key])]):
            places = fields[key] | places
    slots: dict[str, dict[str, str]] = {}
    spellings: dict[int, str] = {}
    for name in filter(places.__contains__, rows):
        number = spellings.setdefault(int(places[name][1]), places[name][1])
        slots.setdefault(number, {})[_without_number(places[name])] = name
    sections = {name.partition(".")[0].casefold() for name in places}
    return slots if len(slots) > 1 and len(sections) == 2 else {}


def _is_one_choice(cells: pd.DataFrame) -> bool:
    """Whether numbered columns are the buttons of one question, as in "Which text is ruder?"."""
    cells = cells.apply(lambda column: column.str.lower())
    return bool(
        cells.isin(["true", "false"]).all(axis=None) and ((cells == "true").sum(axis=1) == 1).all()
    )


def _without_number(number: re.Match[str]) -> str:
    """`Answer.rude.5` for `Answer.rude1.5` or `Answer.1_rude.5`."""
    before, after = number.string[: number.start()], number.string[number.end() :]
    if bare(before):
        return before + after
    name, dot, option = after.partition(".")
    return before + (name.lstrip(" _-") or "value") + dot + option


def _names_one_slot(recipe: Recipe, slots: base.ColumnMap) -> bool:
    """Whether the recipe names `Answer.rude1` rather than `Answer.rude`: then a HIT is one item."""

    def stems(names: Iterable[str]) -> set[str]:
        return {bare(name).partition(".")[0].casefold() for name in names}

    numbered = stems(name for slot in slots.values() for name in slot.values())
    plain = stems(name for slot in slots.values() for name in slot)
    return bool(stems(recipe.columns_for(["label", "text"])) & (numbered - plain))


def _flattened(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = value[0]
    if isinstance(value, dict):
        for key, nested in value.items():
            yield from _flattened(nested, f"{name}.{as_cell(key)}")
    elif value is not None:
        yield name, as_cell(value)


def fit_crowdflower(table: Table, recipe: Recipe) -> base.Fit:
    frame = table.frame
    own = base.first_column(frame, "_unit_id") and base.first_column(frame, "_worker_id")
    return base.Fit.SIGNATURE if own else base.Fit.NO


def reshape_crowdflower(table: Table, recipe: Recipe, log: ImportLog) -> base.LongTable:
    """The full report of CrowdFlower, later Figure Eight and Appen."""
    rows = table.frame
    rows = log.drop(rows, base.has_value(rows, "_tainted", "true", "1"), "rejected as untrusted")
    roles = {
        "annotator": base.first_column(rows, "_worker_id"),
        "item": base.first_column(rows, "_unit_id"),
    }
    own = [name for name in rows if not name.startswith("_") and "_gold" not in name.casefold()]
    gold = [name for name in rows if name.removesuffix("_gold") in own and name not in own]
    checks = rows[gold].assign(**_seconds_between(rows, "_started_at", "_created_at"))
    kept = rows[[*filter(None, [*roles.values(), base.first_column(rows, "_country")]), *own]]
    return base.LongTable(kept.join(checks), roles, checks=list(checks))


def _seconds_between(rows: pd.DataFrame, start: str, end: str) -> dict[str, pd.Series]:
    """A column for the time that each row took, if the export says when it began and ended."""
    if start not in rows or end not in rows or SECONDS in rows:
        return {}
    began, ended = (
        pd.to_datetime(rows[name], errors="coerce", format="mixed", utc=True)
        for name in (start, end)
    )
    return {SECONDS: (ended - began).dt.total_seconds().astype("str").fillna("")}


def fit_toloka(table: Table, recipe: Recipe) -> base.Fit:
    frame = table.frame
    own = base.first_column(frame, *TOLOKA_WORKER) and base.with_prefix(frame, "OUTPUT:")
    return base.Fit.SIGNATURE if own else base.Fit.NO


def reshape_toloka(table: Table, recipe: Recipe, log: ImportLog) -> base.LongTable:
    """Toloka's results."""
    rows = table.frame
    void = base.has_value(rows, "ASSIGNMENT:status", "rejected", "skipped", "expired")
    rows = log.drop(rows, void, "rejected, skipped or expired")
    inputs, answers = base.with_prefix(rows, "INPUT:"), base.with_prefix(rows, "OUTPUT:")
    worker = base.first_column(rows, *TOLOKA_WORKER)
    kept = rows[[*inputs, *answers, *filter(None, [worker])]]
    time = _seconds_between(rows, "ASSIGNMENT:started", "ASSIGNMENT:submitted")
    checks = rows[base.with_prefix(rows, "GOLDEN:")].assign(**time)
    roles = {"annotator": worker, "item": inputs}
    return base.LongTable(kept.join(checks), roles, answers, checks=list(checks))


LAYOUTS = {
    "mturk": base.Layout("Mechanical Turk batch results", fit_mturk, reshape_mturk),
    "crowdflower": base.Layout("CrowdFlower full report", fit_crowdflower, reshape_crowdflower),
    "toloka": base.Layout("Toloka", fit_toloka, reshape_toloka),
    "qualtrics": base.Layout(
        "Qualtrics",
        qualtrics.fit_qualtrics,
        qualtrics.reshape_qualtrics,
        exports.questions_as_tasks,
    ),
    "sagemaker": base.Layout(
        "SageMaker Ground Truth",
        sagemaker.fit_sagemaker,
        sagemaker.reshape_sagemaker,
        sagemaker.finish_sagemaker,
    ),
}
