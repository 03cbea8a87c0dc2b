"""A row for each annotator and a column for each item, as surveys give."""

import re
from dataclasses import replace

from dissensus.importing.layouts.base import Fit, Long
from dissensus.importing.layouts.block import label_block, without_lone_questions
from dissensus.importing.layouts.melting import (
    melt,
    one_task,
    survey_reading,
    warn_of_left_out,
)
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import ROW, find_columns, named_as
from dissensus.importing.recipe import Recipe
from dissensus.importing.table import Table

TITLE = "Survey: a row for each annotator, a column for each item"
ITEM = re.compile(r"(?i)(?:q|question|item|post|text|tweet|i)[ _.-]?[0-9]+.*|.*\w \w+ \w+ \w.*")


def fit(table: Table, recipe: Recipe) -> Fit:
    frame = table.frame
    if not (block := label_block(frame, recipe)):
        return Fit.NO
    annotator = recipe.annotator in frame or named_as("annotator", frame)
    if all(map(ITEM.fullmatch, block)) and not named_as("text", frame):
        return Fit.LIKELY
    if named_as("item", frame) or named_as("text", frame):
        return Fit.NO
    return Fit.LIKELY if annotator else Fit.POSSIBLE


def reshape(table: Table, recipe: Recipe, ledger: Ledger) -> Long:
    frame = table.frame
    columns = item_columns(table, recipe, ledger)
    rest = frame.columns.difference(columns, sort=False)
    unique = [name for name in rest[:1] if frame[name].is_unique and name.casefold() != "timestamp"]
    annotator = next(iter([*named_as("annotator", rest), *unique]), ROW)
    if annotator not in frame:
        frame = frame.assign(**{ROW: [f"{table.name} {row + 1}" for row in range(len(frame))]})
    answers = melt(replace(table, frame=frame), one_task(columns), "item", ledger)
    roles = {"item": "item", "annotator": annotator}
    if all(" " in name for name in columns):  # the headings are the posts
        roles["text"] = "item"
    return Long(answers, roles, ["label"], survey_reading(len(frame), columns), columns)


def item_columns(table: Table, recipe: Recipe, ledger: Ledger) -> list[str]:
    """The columns that are items, rather than questions about the respondent."""
    if recipe.columns:
        return list(find_columns(table.frame.columns, recipe.columns, table.name))
    columns = without_lone_questions(label_block(table.frame, recipe))
    warn_of_left_out(table.frame, columns, ledger)
    return columns
