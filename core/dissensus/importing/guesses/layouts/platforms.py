"""The exports of crowd and survey platforms, known by their own column names."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from dissensus.importing.guesses.layouts import base
from dissensus.importing.guesses.layouts.plain import item_columns, survey_orientation
from dissensus.importing.log import ImportLog
from dissensus.importing.names import named
from dissensus.importing.readers.table import Table, distinct_names
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import as_cell, structured

MTURK_NUMBERED = re.compile(r"(?i)((?:input|answer)\.\D+?)[ _-]?([0-9]+)(\D*)")
PLACE_IN_HIT = "place in the HIT"
TOLOKA_WORKER = ("ASSIGNMENT:worker_id", "ASSIGNMENT:user_id")
RESPONDENT = ("prolific pid", "prolific id", "participant id", "worker id", "response id")
QUALTRICS_COLUMNS = (
    "start date", "end date", "status", "ip address", "progress", "duration in seconds", "finished",
    "recorded date", "recipient last name", "recipient first name", "recipient email",
    "external reference", "location latitude", "location longitude", "distribution channel",
    "user language",
)  # fmt: skip


def fit_mturk(table: Table, recipe: Recipe) -> base.Fit:
    own = base.first_column(table.frame, "WorkerId") and base.with_prefix(table.frame, "Answer.")
    return base.Fit.SIGNATURE if own else base.Fit.NO


def reshape_mturk(table: Table, recipe: Recipe, log: ImportLog) -> base.LongTable:
    """Amazon Mechanical Turk's batch results."""
    rows = table.frame
    marked = (
        rows[reject].str.strip() != "" if (reject := base.first_column(rows, "Reject")) else False
    )
    rows = log.drop(rows, base.has_value(rows, "AssignmentStatus", "rejected") | marked, "rejected")
    if packed := base.first_column(rows, "Answer.taskAnswers"):  # a crowd form's answers, as JSON
        fields = [dict(_flattened(structured(cell), "Answer")) for cell in rows[packed]]
        answers = pd.DataFrame(fields, rows.index, dtype="str").fillna("")
        rows = rows.drop(columns=packed).assign(**answers)
    roles = {
        "annotator": base.first_column(rows, "WorkerId"),
        "item": base.first_column(rows, "HITId"),
    }
    own = [*base.with_prefix(rows, "Input."), *base.with_prefix(rows, "Answer.")]
    rows = rows[[*filter(None, roles.values()), *own]]
    if not (slots := _numbered_items(rows)):
        return base.LongTable(rows, roles, base.with_prefix(rows, "Answer."))
    log.warn(
        f"The inputs and answers are numbered alike, so each HIT is read as {len(slots)} items. "
        "Choose the long layout if it is one."
    )
    rows = base.melt(replace(table, frame=rows), slots, PLACE_IN_HIT, log)
    item = [*filter(None, [roles["item"]]), PLACE_IN_HIT]
    return base.LongTable(rows, {**roles, "item": item}, base.with_prefix(rows, "Answer."))


def _numbered_items(rows: pd.DataFrame) -> base.ColumnMap:
    """For each number, its columns, if `Input.text1` goes with `Answer.label1` and so on."""
    slots: dict[str, dict[str, str]] = {}
    for name in rows:
        if parts := MTURK_NUMBERED.fullmatch(name):
            slots.setdefault(parts[2], {})[parts[1] + parts[3]] = name
    fields = {frozenset(slot) for slot in slots.values()}
    sections = {name.partition(".")[0].casefold() for names in fields for name in names}
    return slots if len(slots) > 1 and len(fields) == 1 and len(sections) == 2 else {}


def _flattened(value: Any, name: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = value[0]
    if isinstance(value, dict):
        for key, nested in value.items():
            yield from _flattened(nested, f"{name}.{as_cell(key)}")
    elif value is not None:
        yield name, as_cell(value)


def fit_crowdflower(table: Table, recipe: Recipe) -> base.Fit:
    own = base.first_column(table.frame, "_unit_id") and base.first_column(
        table.frame, "_worker_id"
    )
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
    return base.LongTable(
        rows[[*filter(None, [*roles.values(), base.first_column(rows, "_country")]), *own]], roles
    )


def fit_toloka(table: Table, recipe: Recipe) -> base.Fit:
    own = base.first_column(table.frame, *TOLOKA_WORKER) and base.with_prefix(
        table.frame, "OUTPUT:"
    )
    return base.Fit.SIGNATURE if own else base.Fit.NO


def reshape_toloka(table: Table, recipe: Recipe, log: ImportLog) -> base.LongTable:
    """Toloka's results."""
    rows = table.frame
    void = base.has_value(rows, "ASSIGNMENT:status", "rejected", "skipped", "expired")
    rows = log.drop(rows, void, "rejected, skipped or expired")
    inputs, answers = base.with_prefix(rows, "INPUT:"), base.with_prefix(rows, "OUTPUT:")
    worker = base.first_column(rows, *TOLOKA_WORKER)
    kept = rows[[*inputs, *answers, *filter(None, [worker])]]
    return base.LongTable(kept, {"annotator": worker, "item": inputs}, answers)


def fit_qualtrics(table: Table, recipe: Recipe) -> base.Fit:
    return base.Fit.SIGNATURE if _heading_rows(table) else base.Fit.NO


def reshape_qualtrics(table: Table, recipe: Recipe, log: ImportLog) -> base.LongTable:
    """Qualtrics: a row for each respondent, under two or three rows of headings."""
    headings = _heading_rows(table)
    top = table.frame.iloc[0]
    wording = top if headings and "importid" not in "".join(top).lower() else None
    log.record("dropped", "heading row", headings)
    rows = table.frame.iloc[headings:]
    void = base.has_value(
        rows, "Status", "survey preview", "survey test", "spam", "1", "2", "8", "9"
    )
    rows = log.drop(rows, void, "a preview, a test or spam")
    ids = named(rows, RESPONDENT)
    annotator = next((name for name in ids if (rows[name] != "").all()), None)
    other_ids = [name for name in ids if name != annotator]
    rows = rows.drop(columns=[*named(rows, QUALTRICS_COLUMNS), *other_ids])
    table = replace(table, frame=rows)
    columns = item_columns(table, replace(recipe, annotator=annotator), log)
    answers = base.melt(table, base.one_task(columns), "item", log)
    roles = {"item": "item", "annotator": annotator}
    if wording is not None:
        asked = [c for c in rows if c in answers and c not in (annotator, *(recipe.traits or ()))]
        texts = _without_shared_stem(wording[columns].to_dict())
        answers = _in_words(answers, wording[asked]).assign(text=answers["item"].map(texts))
        roles["text"] = "text"
    return base.LongTable(
        answers, roles, ["label"], survey_orientation(len(rows), columns), columns
    )


def _in_words(answers: pd.DataFrame, wording: pd.Series) -> pd.DataFrame:
    """Rename questions about the respondent from codes such as "Q7" to their wording."""
    worded = {name: text for name, text in wording.items() if text and text != name}
    taken = [*answers, "text"]
    titles = distinct_names([*taken, *worded.values()])[len(taken) :]
    return answers.rename(columns=dict(zip(worded, titles, strict=True)))


def _heading_rows(table: Table) -> int:
    """How many of the first rows are headings too: the questions' wording, and their ids."""
    top = table.frame.head(2)
    has_ids = top.apply(lambda cells: cells.str.contains("importid", case=False)).any(axis=1)
    if has_ids.any():
        return int(has_ids.to_numpy().argmax()) + 1
    return 1 if named(top, ["response id"]) and named(top.iloc[0], ["response id"]) else 0


def _without_shared_stem(wording: dict[str, str]) -> dict[str, str]:
    """A matrix question repeats its stem before each row: "How rude is this? - the post"."""
    stems = {text.partition(" - ")[0] for text in wording.values()}
    rests = {name: text.partition(" - ")[2] for name, text in wording.items()}
    return rests if len(stems) == 1 and all(rests.values()) else wording


LAYOUTS = {
    "mturk": base.Layout("Mechanical Turk batch results", fit_mturk, reshape_mturk),
    "crowdflower": base.Layout("CrowdFlower full report", fit_crowdflower, reshape_crowdflower),
    "toloka": base.Layout("Toloka", fit_toloka, reshape_toloka),
    "qualtrics": base.Layout("Qualtrics", fit_qualtrics, reshape_qualtrics),
}
