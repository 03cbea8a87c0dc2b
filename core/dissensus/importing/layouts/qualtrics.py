"""Qualtrics: a row for each respondent, under two or three rows of headings."""

from dataclasses import replace

import pandas as pd

from dissensus.importing.layouts.base import Fit, Long, has_value
from dissensus.importing.layouts.melting import melt, one_task, survey_reading
from dissensus.importing.layouts.survey import item_columns
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import named
from dissensus.importing.recipe import Recipe
from dissensus.importing.table import Table, distinct_names

TITLE = "Qualtrics"
RESPONDENT = ("prolific pid", "prolific id", "participant id", "worker id", "response id")
BOOKKEEPING = (
    "start date", "end date", "status", "ip address", "progress", "duration in seconds", "finished",
    "recorded date", "recipient last name", "recipient first name", "recipient email",
    "external reference", "location latitude", "location longitude", "distribution channel",
    "user language",
)  # fmt: skip


def fit(table: Table, recipe: Recipe) -> Fit:
    return Fit.SIGNATURE if _heading_rows(table) else Fit.NO


def reshape(table: Table, recipe: Recipe, ledger: Ledger) -> Long:
    headings = _heading_rows(table)
    top = table.frame.iloc[0]
    wording = top if headings and "importid" not in "".join(top).lower() else None
    ledger.record("dropped", "heading row", headings)
    rows = table.frame.iloc[headings:]
    void = has_value(rows, "Status", "survey preview", "survey test", "spam", "1", "2", "8", "9")
    rows = ledger.drop(rows, void, "a preview, a test or spam")
    ids = named(rows, RESPONDENT)
    annotator = next((name for name in ids if (rows[name] != "").all()), None)
    other_ids = [name for name in ids if name != annotator]
    rows = rows.drop(columns=[*named(rows, BOOKKEEPING), *other_ids])
    table = replace(table, frame=rows)
    columns = item_columns(table, replace(recipe, annotator=annotator), ledger)
    answers = melt(table, one_task(columns), "item", ledger)
    roles = {"item": "item", "annotator": annotator}
    if wording is not None:
        asked = [c for c in rows if c in answers and c not in (annotator, *(recipe.traits or ()))]
        texts = _without_shared_stem(wording[columns].to_dict())
        answers = _in_words(answers, wording[asked]).assign(text=answers["item"].map(texts))
        roles["text"] = "text"
    return Long(answers, roles, ["label"], survey_reading(len(rows), columns), columns)


def _in_words(answers: pd.DataFrame, wording: pd.Series) -> pd.DataFrame:
    """Questions about the respondent read better in words than as "Q7"."""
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
    return int(bool(named(top, ["response id"]) and named(top.iloc[0], ["response id"])))


def _without_shared_stem(wording: dict[str, str]) -> dict[str, str]:
    """A matrix question repeats its stem before each row: "How rude is this? - the post"."""
    stems = {text.partition(" - ")[0] for text in wording.values()}
    rests = {name: text.partition(" - ")[2] for name, text in wording.items()}
    return rests if len(stems) == 1 and all(rests.values()) else wording
