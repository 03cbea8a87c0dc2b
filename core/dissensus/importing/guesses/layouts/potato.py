"""Potato's JSON Lines: a row for each person and item, holding {question: {option: value}}.

For a radio button or a tick box the option is the answer, and the value only marks it: with its
shortcut key, its name or "true". For a slider, a menu or a row of a grid, the value is the answer.
"""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

import pandas as pd

from dissensus.importing.guesses.layouts import base, exports
from dissensus.importing.log import ImportLog
from dissensus.importing.names import SOURCE
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import as_cell, structured

NOT_AN_ITEM = r"\.html$|^prestudy|_testing_"
SOLE_FIELDS = {"text_box", "select-one", "slider", "number"}
TYPED = "free_response"
TICKED, UNTICKED = {"on", "true", "checked", "selected"}, {"", "false"}
PATH_DOT = re.compile(r"\.(?![. ])")  # a question may be a sentence, with full stops of its own
# For each question, the value of each option that has one.
Form = dict[str, dict[str, str]]


def fit_potato(table: Table, recipe: Recipe) -> base.Fit:
    sections = base.sections(table.frame)
    version_1 = "label_annotations" in sections and {"instance_id", "id"} & sections
    version_2 = {"instance_id", "user_id", "labels", "spans"} <= sections
    return base.Fit.SIGNATURE if version_1 or version_2 else base.Fit.NO


def reshape_potato(table: Table, recipe: Recipe, log: ImportLog) -> base.LongTable:
    """Version 1's `annotated_instances.jsonl`, shared or a person's, or 2's `annotations.jsonl`."""
    rows = table.frame
    if item := base.first_column(rows, "instance_id", "id"):
        page = rows[item].str.contains(NOT_AN_ITEM)
        rows = log.drop(rows, page, "a survey page, a practice item or an attention check")
    columns = [c for c in rows if c.partition(".")[0] in ("label_annotations", "labels")]
    forms = [_form(row) for row in rows[columns].to_dict("records")]
    people = rows.get("user_id", pd.Series("", rows.index))
    responses = [exports.Response(person) for person in people]
    for question in dict.fromkeys(question for form in forms for question in form):
        _read_question(question, [form.get(question, {}) for form in forms], responses)
    lists = {
        q: None for r in responses for q, answer in r.answers.items() if isinstance(answer, list)
    }
    exports.fill_unticked(responses, lists, log)
    for name in [c for c in rows if c.partition(".")[0] in ("span_annotations", "spans")]:
        for response, spans in zip(responses, map(structured, rows[name]), strict=True):
            if spans:
                response.answers[name] = spans
    items = exports.with_text(rows.filter([item, "displayed_text"]), "displayed_text")
    long = exports.unpack_responses(table.name, items, [[each] for each in responses], log, item)
    return long if "user_id" in rows else replace(long, roles=long.roles | {"annotator": SOURCE})


def _form(row: dict[str, str]) -> Form:
    """A row's answers, however far the reader spread them over columns."""
    form: Form = defaultdict(dict)
    for column, cell in row.items():
        path = column.partition(".")[2]
        whole = structured(cell)
        questions: dict[str, Any]
        if isinstance(whole, dict):
            questions = {path: whole} if path else whole
        else:
            question, option, *_ = *PATH_DOT.split(path, maxsplit=1), ""
            questions = {question: {option: cell}}
        for question, options in questions.items():
            for option, value in (options if isinstance(options, dict) else {"": options}).items():
                if as_cell(value).lower() not in UNTICKED:
                    form[question][option] = as_cell(value)
    return form


def _read_question(
    question: str, answers: list[dict[str, str]], responses: list[exports.Response]
) -> None:
    """Add each row's answer to its response: the options ticked, or else their values."""
    ticks = _are_ticks(question, answers)
    several = any(len(answer.keys() - {TYPED}) > 1 for answer in answers)
    for answer, response in zip(answers, responses, strict=True):
        chosen = []
        for option, value in answer.items():
            if ticks and option != TYPED:
                chosen.append(re.sub(r"^scale_(?=[0-9]+$)", "", option))
            elif question == "slider":  # version 1 writes a slider's name as its option
                response.answers[question if option == "slider" else option] = value
            else:
                sole = option in SOLE_FIELDS or not option
                response.answers[question if sole else f"{question}: {option}"] = value
        if chosen:
            response.answers[question] = chosen if several else chosen[0]


def _are_ticks(question: str, answers: list[dict[str, str]]) -> bool:
    """Whether the values only mark their options: each option always has the same one."""
    values = defaultdict(set)
    for answer in answers:
        for option, value in answer.items():
            if option != TYPED and value != option and value.lower() not in TICKED:
                values[option].add(value)
    if question == "slider" or (values and set(values) <= {*SOLE_FIELDS, ""}):
        return False
    return all(len(own) == 1 for own in values.values())
