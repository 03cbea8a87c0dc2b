"""SageMaker Ground Truth's files that keep each worker's answer.

They are a custom job's output manifest, a consolidation request, and the worker responses, which
come as a file for each item. A built-in job's manifest has only the consolidated label.
"""

from dataclasses import replace
from typing import Any

import pandas as pd

from dissensus.importing.guesses.layouts import base, exports
from dissensus.importing.log import ImportLog
from dissensus.importing.names import SOURCE
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import as_cell, structured

WORKER, CONTENT = "workerId", "answerContent"
WORKERS_ANSWERS = r"""(?s)^\s*[\[{].*["'](?:annotationData|answerContent)["']:"""
ALL_OFF = "[]"
IDS = ("datasetObjectId", "source-ref")


def fit_sagemaker(table: Table, recipe: Recipe) -> base.Fit:
    own = _is_worker_response(table.frame) or _jobs(table.frame)
    return base.Fit.SIGNATURE if own else base.Fit.NO


def reshape_sagemaker(table: Table, recipe: Recipe, log: ImportLog) -> base.LongTable:
    """Each worker's form, with a question for each of its fields."""
    frame = table.frame
    if _is_worker_response(frame):
        return _one_item(table, log)
    jobs = _jobs(frame)
    responses: list[list[exports.Response]] = [[] for _ in range(len(frame))]
    for job in jobs:  # chained jobs may use one form for different questions
        prefix = f"{job.partition('.')[0]}: " if len(jobs) > 1 else ""
        for own, cell in zip(responses, frame[job], strict=True):
            own += [_response(entry, prefix) for entry in _entries(structured(cell))]
    sections = {job.partition(".")[0] + end for job in jobs for end in ("", "-metadata")}
    items = frame[[name for name in frame if name.partition(".")[0] not in sections]]
    items = exports.with_text(exports.with_text(items, "source"), "dataObject.content")
    return exports.unpack_responses(
        table.name, items, responses, log, exports.first_id(items, *IDS)
    )


def _is_worker_response(frame: pd.DataFrame) -> bool:
    return WORKER in frame and bool(base.with_prefix(frame, CONTENT))


def _one_item(table: Table, log: ImportLog) -> base.LongTable:
    """A worker response file, which the reader gives as a row for each worker."""
    responses = []
    for row in table.frame.to_dict("records"):
        form: dict[str, Any] = {}
        for name in base.with_prefix(table.frame, CONTENT):
            value = structured(row[name])
            fields = exports.flattened(row[name] if value is None else value, name)
            form |= {field.partition(".")[2]: answer for field, answer in fields if answer != ""}
        responses.append([exports.Response(row[WORKER], _answers(form))])
    long = exports.unpack_responses(table.name, table.frame[[]], responses, log)
    return replace(long, roles=long.roles | {"item": SOURCE})


def _jobs(frame: pd.DataFrame) -> list[str]:
    """The columns that hold a list of workers' answers."""
    nested = [name for name in frame if frame[name].str.contains(WORKER, regex=False).any()]
    return [name for name in nested if frame[name].str.contains(WORKERS_ANSWERS).any()]


def _entries(value: Any) -> list[dict[str, Any]]:
    lists = (each for _, each in exports.flattened(value, ""))
    return [entry for each in lists for entry in exports.objects(each) if WORKER in entry]


def _response(entry: dict[str, Any], prefix: str) -> exports.Response:
    content = entry.get(CONTENT) or exports.inside(entry, "annotationData", "content")
    form = structured(content) if isinstance(content, str) else content
    if isinstance(form, list) and len(exports.objects(form)) == 1:  # as a crowd form submits it
        form = exports.objects(form)[0]
    answers = _answers(dict(exports.flattened(content if form is None else form, "")))
    return exports.Response(entry[WORKER], {prefix + name: own for name, own in answers.items()})


def _answers(form: dict[str, Any]) -> dict[str, Any]:
    """A form's dotted fields as questions.

    A classifier gives `NAME.label` or `NAME.labels`, and a button or a box `NAME.OPTION`: true.
    """
    answers: dict[str, Any] = {}
    ticked: dict[str, list[str]] = {}
    for field, value in form.items():
        question, _, last = field.partition(".")
        if "inputImageProperties" in field:
            continue
        if last and last != "on" and as_cell(value) in ("true", "false"):
            options = ticked.setdefault(question, [])
            if as_cell(value) == "true":
                options.append(last)
        else:
            answers[question if last in ("label", "labels", "on") else field] = value
    return answers | {question: own or ALL_OFF for question, own in ticked.items()}


def finish_sagemaker(long: base.LongTable, recipe: Recipe, log: ImportLog) -> base.LongTable:
    """Ticking nothing is an answer if anyone ticked two options, and otherwise is missing."""
    frame = long.frame
    for name in filter(frame.__contains__, long.answers or ()):
        several = any(len(structured(cell) or ()) > 1 for cell in frame[name].dropna().unique())
        cells = frame[name].mask(frame[name] == ALL_OFF, exports.NOTHING if several else None)
        frame = frame.assign(**{name: cells})
    return exports.questions_as_tasks(replace(long, frame=frame), recipe, log)
