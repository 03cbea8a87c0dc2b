"""A row for each item and a column for each annotator."""

import re
from collections import Counter

import pandas as pd

from dissensus.importing.layouts.base import Fit, Long
from dissensus.importing.layouts.block import label_block, melt, other_columns
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import find_columns, named_as, words
from dissensus.importing.recipe import Question, Recipe
from dissensus.importing.shapes import wordy
from dissensus.importing.table import Table
from dissensus.importing.values import spelling_key
from dissensus.wording import count, quoted

TITLE = "Wide: a row for each item, a column for each annotator"
PERSON = re.compile(
    r"(?<![a-z])(?:annotator|ann|rater|coder|worker|judge|labell?er|reviewer|expert|^[arw])"
    r"(?:[ _.-]?[0-9]+|[ _.-][a-z](?![a-z]))",
    re.IGNORECASE,
)
# Columns with such names are questions, each with one agreed answer, rather than people.
QUESTIONS = {
    "hate", "hateful", "toxic", "toxicity", "offensive", "abusive", "obscene", "insult", "threat",
    "irony", "ironic", "sarcasm", "spam", "anger", "fear", "sadness", "surprise", "disgust",
    "positive", "negative", "neutral", "racism", "sexism",
}  # fmt: skip
ROW = "row"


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
    if recipe.columns:
        columns = list(find_columns(frame.columns, recipe.columns, table.name))
    elif not (columns := _people(frame, recipe)):
        columns = label_block(frame, recipe)
        if recipe.layout is None and _look_like_questions(frame[columns]):
            raise Question(
                f"Are the columns {quoted(columns)} of {table.name} annotators (wide), or "
                "different questions with one agreed answer each (aggregated)?",
                "layout",
                ["wide", "aggregated"],
            )
    roles = {"annotator": "annotator"}
    rest = frame.columns.difference(columns, sort=False)
    if not (named_as("item", rest) or named_as("text", rest) or wordy(frame, rest)):
        if len(rest) and frame[rest[0]].is_unique:
            roles["item"] = rest[0]
        else:
            frame = frame.assign(**{ROW: [str(row + 1) for row in range(len(frame))]})
            roles["item"] = ROW
    answers = melt(Table(table.name, frame, table.how), columns, "annotator", ledger)
    answers, tasks = _spread_tasks(answers, columns)
    people = answers["annotator"].unique()
    reading = (
        f"Each of the {count(len(frame), 'row')} was read as an item, and each of "
        f"{quoted(people, most=4)} as an annotator."
    )
    return Long(answers, roles, tasks, reading, columns)


def _people(frame: pd.DataFrame, recipe: Recipe) -> list[str]:
    """The columns named like `rater 1` or `ann2_irony`, unless they hold remarks."""
    named = [c for c in frame if PERSON.search(c) and c not in other_columns(frame, recipe)]
    remarks = {*wordy(frame, named), *(c for c in named if re.search("(?i)comment|note|time", c))}
    people = [column for column in named if column not in remarks]
    return people if len(people) > 1 else []


def _look_like_questions(block: pd.DataFrame) -> bool:
    """People who answer one question use a label at broadly similar rates."""
    if any(QUESTIONS & set(words(column).split()) for column in block):
        return True
    cells = block.head(20_000).map(spelling_key)
    usual = cells[cells != ""].stack().mode().iloc[0] if cells.size else ""
    unusual = ((cells != usual) & (cells != "")).sum()
    rates = unusual / (cells != "").sum().clip(lower=1)
    return len(block.columns) < 10 and unusual.max() > 50 and rates.max() > 8 * rates.min()


def _spread_tasks(answers: pd.DataFrame, columns: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """Columns such as `rater1_irony` and `rater1_hate` are one annotator on two tasks."""
    person = {name: found[0] for name in columns if (found := PERSON.search(name))}
    task = {name: name.replace(person[name], "").strip(" _.-:") for name in person}
    times = Counter(task.values())
    if len(person) < len(columns) or len(times) < 2 or min(times.values()) < 2:
        return answers, ["label"]
    asked = answers["annotator"].map(task)
    labels = {name or "label": answers["label"].where(asked == name, "") for name in times}
    spread = answers.drop(columns="label").assign(annotator=answers["annotator"].map(person))
    return spread.assign(**labels), list(labels)
