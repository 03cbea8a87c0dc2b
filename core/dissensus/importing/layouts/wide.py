"""A row for each item and a column for each annotator."""

import re
from dataclasses import replace

import pandas as pd

from dissensus.data.wording import count, quoted
from dissensus.importing.layouts.base import Fit, Long
from dissensus.importing.layouts.block import label_block, labels_in, other_columns
from dissensus.importing.layouts.headings import PERSON, crossed, names_a_question, plan_of
from dissensus.importing.layouts.melting import melt, warn_of_left_out
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import ROW, find_columns, named_as
from dissensus.importing.recipe import Question, Recipe
from dissensus.importing.shapes import wordy
from dissensus.importing.table import Table
from dissensus.importing.values import spelling_key

TITLE = "Wide: a row for each item, a column for each annotator"


def fit(table: Table, recipe: Recipe) -> Fit:
    frame = table.frame
    if _people(frame, recipe):
        return Fit.LIKELY
    if named_as("label", frame) or not (block := label_block(frame, recipe)):
        return Fit.NO
    names_items = recipe.item or named_as("item", frame) or named_as("text", frame)
    if not (names_items or wordy(frame, frame.columns.difference(block))):
        return Fit.POSSIBLE
    return Fit.POSSIBLE if named_as("annotator", frame) else Fit.LIKELY


def reshape(table: Table, recipe: Recipe, ledger: Ledger) -> Long:
    frame = table.frame
    columns = list(find_columns(frame.columns, recipe.columns or (), table.name))
    if not columns:
        columns = _guess_columns(table, recipe)
        warn_of_left_out(frame, columns, ledger)
    roles = {"annotator": "annotator"}
    rest = frame.columns.difference(columns, sort=False)
    if not (named_as("item", rest) or named_as("text", rest) or wordy(frame, rest)):
        if len(rest) and frame[rest[0]].is_unique:
            roles["item"] = rest[0]
        else:
            frame = frame.assign(**{ROW: [str(row + 1) for row in range(len(frame))]})
            roles["item"] = ROW
    plan = plan_of(frame, columns)
    answers = melt(replace(table, frame=frame), plan, "annotator", ledger)
    tasks = list(dict.fromkeys(task for own in plan.values() for task in own))
    people = "the label columns" if recipe.pseudonym_key else quoted(plan, most=4)
    reading = (
        f"Each of the {count(len(frame), 'row')} was read as an item, and each of "
        f"{people} as an annotator."
    )
    return Long(answers, roles, tasks, reading, columns)


def _guess_columns(table: Table, recipe: Recipe) -> list[str]:
    frame = table.frame
    block = label_block(frame, recipe)
    if people := _people(frame, recipe):
        scale = set().union(*(labels_in(frame[name]) for name in people))
        alike = [c for c in block if c not in people and labels_in(frame[c]) <= scale]
        if alike := [name for name in alike if len(labels_in(frame[name])) > 1]:
            raise Question(
                f"Which columns of {table.name} are annotators: only {quoted(people)}, or also "
                f"{quoted(alike)}, with the same labels?",
                "columns",
                [*people, *alike],
            )
        return people
    if parts := crossed(frame, frame.columns.difference(other_columns(frame, recipe), sort=False)):
        return list(parts)
    if block and recipe.layout is None and _look_like_questions(frame[block]):
        raise Question(
            f"Are the columns {quoted(block)} of {table.name} annotators (wide), or "
            "different questions with one agreed answer each (aggregated)?",
            "layout",
            ["wide", "aggregated"],
        )
    return block


def _people(frame: pd.DataFrame, recipe: Recipe) -> list[str]:
    """The columns named like `rater 1` or `ann2_irony`, unless they hold remarks."""
    others = other_columns(frame, recipe)
    named = [c for c in frame if PERSON.search(c) and c not in others]
    remarks = {*wordy(frame, named), *(c for c in named if re.search("(?i)comment|note|time", c))}
    people = [column for column in named if column not in remarks]
    return people if len(people) > 1 else []


def _look_like_questions(block: pd.DataFrame) -> bool:
    """People who answer one question use a label at broadly similar rates."""
    if any(map(names_a_question, block)):
        return True
    cells = block.head(20_000).map(spelling_key)
    usual = cells[cells != ""].stack().mode().iloc[0] if cells.size else ""
    unusual = ((cells != usual) & (cells != "")).sum()
    rates = unusual / (cells != "").sum().clip(lower=1)
    return len(block.columns) < 10 and unusual.max() > 50 and rates.max() > 8 * rates.min()
