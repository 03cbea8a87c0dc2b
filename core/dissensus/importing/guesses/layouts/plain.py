"""Plain tables, with one label in a cell: aggregated, long, wide and survey."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from dissensus.data.wording import count, quoted
from dissensus.importing.guesses.contents import prose_columns
from dissensus.importing.guesses.layouts import headings
from dissensus.importing.guesses.layouts.base import Fit, LongTable, melt, one_task, with_item
from dissensus.importing.log import ImportLog
from dissensus.importing.names import ROW, find_columns, is_vague, named_as
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import NO_COLUMN, Candidate, Question, Recipe
from dissensus.importing.values import spelling_key

ITEM = re.compile(r"(?i)(?:q|question|item|post|text|tweet|i)[ _.-]?[0-9]+.*|.*\w \w+ \w+ \w.*")


def fit_aggregated(table: Table, recipe: Recipe) -> Fit:
    """Never guessed, since it looks just like a file that lacks its annotator column."""
    return Fit.NAMED if recipe.annotator == NO_COLUMN else Fit.OFFERED


def reshape_aggregated(table: Table, recipe: Recipe, log: ImportLog) -> LongTable:
    """A row for each item, with one agreed label and no annotators: for testing models on."""
    return LongTable(table.frame, {"annotator": NO_COLUMN})


def fit_long(table: Table, recipe: Recipe) -> Fit:
    frame = table.frame
    annotator = [c for c in frame if c == recipe.annotator] or named_as("annotator", frame)
    label = [c for c in frame if c in (recipe.label or ())] or named_as("label", frame)
    if annotator and (label or _recurs(frame, annotator[0])):
        return Fit.NAMED
    return Fit.POSSIBLE if label else Fit.FALLBACK


def reshape_long(table: Table, recipe: Recipe, log: ImportLog) -> LongTable:
    """A row for each annotation."""
    return LongTable(table.frame)


def _recurs(frame: pd.DataFrame, annotator: str) -> bool:
    """Whether people label several rows. A `user` beside posts that never repeat wrote them."""
    items = [*named_as("text", frame), *named_as("item", frame)]
    if is_vague(annotator) and items and all(frame[name].is_unique for name in items):
        return False
    return frame[annotator].nunique() < 0.9 * len(frame)


def fit_wide(table: Table, recipe: Recipe) -> Fit:
    frame = table.frame
    if _annotator_headings(frame, recipe):
        return Fit.LIKELY
    if named_as("label", frame) or not (block := headings.label_block(frame, recipe)):
        return Fit.NO
    names_items = recipe.item or named_as("item", frame) or named_as("text", frame)
    if not (names_items or prose_columns(frame, frame.columns.difference(block))):
        return Fit.POSSIBLE
    return Fit.POSSIBLE if named_as("annotator", frame) else Fit.LIKELY


def reshape_wide(table: Table, recipe: Recipe, log: ImportLog) -> LongTable:
    """A row for each item and a column for each annotator."""
    frame = table.frame
    columns = list(find_columns(frame.columns, recipe.columns or (), table.name))
    if not columns:
        columns = _guess_annotators(table, recipe)
        headings.warn_of_left_out(frame, columns, log)
    frame, item = with_item(frame, columns)
    column_map = headings.map_columns(frame, columns)
    answers = melt(replace(table, frame=frame), column_map, "annotator", log)
    people_by_task = Counter(task for own in column_map.values() for task in own)
    tasks = [task for task, people in people_by_task.items() if people > 1 or len(column_map) == 1]
    if tasks and (lone := [task for task in people_by_task if task not in tasks]):
        log.warn(f"Only one annotator answered {quoted(lone)}, so that is not read as a task.")
    people = "the label columns" if recipe.pseudonym_key else quoted(column_map, most=4)
    orientation = (
        f"Each of the {count(len(frame), 'row')} was read as an item, and each of "
        f"{people} as an annotator."
    )
    return LongTable(
        answers, {"annotator": "annotator"} | item, tasks or None, orientation, columns
    )


def _guess_annotators(table: Table, recipe: Recipe) -> list[str]:
    frame = table.frame
    block = headings.label_block(frame, recipe)
    if people := _annotator_headings(frame, recipe):
        scale = set().union(*(headings.labels_in(frame[name]) for name in people))
        alike = [c for c in block if c not in people and headings.labels_in(frame[c]) <= scale]
        if alike := [name for name in alike if len(headings.labels_in(frame[name])) > 1]:
            raise _which_annotators(table, people, alike, "with the same labels")
        return people
    if parts := headings.annotator_task_headings(
        frame, frame.columns.difference(headings.other_columns(frame, recipe), sort=False)
    ):
        return list(parts)
    if block and recipe.layout is None and _look_like_questions(frame[block]):
        raise Question(
            f"Are the columns {quoted(block)} of {table.name} annotators (wide), or "
            "different questions with one agreed answer each (aggregated)?",
            "layout",
            ["wide", "aggregated"],
            [Candidate({"layout": "wide"}, ""), Candidate({"layout": "aggregated"}, "")],
        )
    if odd := headings.unlike_the_rest(frame[block]):
        people = [name for name in block if name not in odd]
        raise _which_annotators(table, people, odd, "whose values have little to do with theirs")
    if settled := headings.settled_labels(frame[block]):
        people = [name for name in block if name not in settled]
        raise _which_annotators(table, people, settled, "which always follows their majority")
    return block


def _which_annotators(table: Table, sure: list[str], unsure: list[str], doubt: str) -> Question:
    return Question(
        f"Which columns of {table.name} are annotators: only {quoted(sure)}, or also "
        f"{quoted(unsure)}, {doubt}?",
        "columns",
        [*sure, *unsure],
        [
            Candidate({"columns": sure}, f"Without {quoted(unsure)}"),
            Candidate({"columns": [*sure, *unsure]}, f"With {quoted(unsure)}"),
        ],
    )


def _annotator_headings(frame: pd.DataFrame, recipe: Recipe) -> list[str]:
    """The columns named like `rater 1` or `ann2_irony`, unless they hold remarks."""
    others = headings.other_columns(frame, recipe)
    named = [c for c in frame if headings.PERSON.search(c) and c not in others]
    remarks = {
        *prose_columns(frame, named),
        *(c for c in named if re.search("(?i)comment|note|time", c)),
    }
    people = [column for column in named if column not in remarks]
    return people if len(people) > 1 else []


def _look_like_questions(block: pd.DataFrame) -> bool:
    """Whether columns are named like questions, or differ in rates more than annotators do."""
    if any(map(headings.names_a_question, block)):
        return True
    cells = block.head(20_000).map(spelling_key)
    usual = cells[cells != ""].stack().mode().iloc[0] if cells.size else ""
    unusual = ((cells != usual) & (cells != "")).sum()
    rates = unusual / (cells != "").sum().clip(lower=1)
    return len(block.columns) < 10 and unusual.max() > 50 and rates.max() > 8 * rates.min()


def fit_survey(table: Table, recipe: Recipe) -> Fit:
    frame = table.frame
    if not (block := headings.label_block(frame, recipe)):
        return Fit.NO
    annotator = recipe.annotator in frame or named_as("annotator", frame)
    if all(map(ITEM.fullmatch, block)) and not named_as("text", frame):
        return Fit.LIKELY
    if named_as("item", frame) or named_as("text", frame):
        return Fit.NO
    return Fit.LIKELY if annotator else Fit.POSSIBLE


def reshape_survey(table: Table, recipe: Recipe, log: ImportLog) -> LongTable:
    """A row for each annotator and a column for each item, as surveys give."""
    frame = table.frame
    columns = item_columns(table, recipe, log)
    rest = frame.columns.difference(columns, sort=False)
    unique = [name for name in rest[:1] if frame[name].is_unique and name.casefold() != "timestamp"]
    annotator = next(iter([*named_as("annotator", rest), *unique]), ROW)
    if annotator not in frame:
        frame = frame.assign(**{ROW: [f"{table.name} {row + 1}" for row in range(len(frame))]})
    answers = melt(replace(table, frame=frame), one_task(columns), "item", log)
    roles = {"item": "item", "annotator": annotator}
    if all(" " in name for name in columns):  # the headings are the posts
        roles["text"] = "item"
    return LongTable(answers, roles, ["label"], survey_orientation(len(frame), columns), columns)


def item_columns(table: Table, recipe: Recipe, log: ImportLog) -> list[str]:
    """The columns that are items, rather than questions about the respondent."""
    if recipe.columns:
        return list(find_columns(table.frame.columns, recipe.columns, table.name))
    columns = headings.without_lone_questions(headings.label_block(table.frame, recipe))
    headings.warn_of_left_out(table.frame, columns, log)
    return columns


def survey_orientation(rows: int, columns: Sequence[str]) -> str:
    """Which way round a survey was read."""
    return (
        f"Each of the {count(rows, 'row')} was read as an annotator, and each of "
        f"{quoted(columns, most=4)} as an item."
    )
