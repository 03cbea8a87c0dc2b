"""Labelbox's exports: a row for each data row, or in the older one a row for each label."""

from collections.abc import Iterator
from typing import Any

from dissensus.data import DissensusError
from dissensus.importing.guesses.layouts import base, exports
from dissensus.importing.guesses.layouts.exports import Response, inside, objects
from dissensus.importing.log import ImportLog
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import as_cell, structured

IDS = ("data_row.global_key", "data_row.id", "Global Key", "DataRow ID")
DESCRIBING = ("data_row.external_id", "data_row.row_data", "External ID", "Labeled Data")
OLD_COLUMNS = {"DataRow ID", "Created By", "Label"}
PARTS = ("objects", "frames", "relationships")
ANSWER_KEYS = ("radio_answer", "checklist_answers", "answer", "answers")


def fit_labelbox(table: Table, recipe: Recipe) -> base.Fit:
    sections = base.sections(table.frame)
    own = {"data_row", "projects"} <= sections or sections >= OLD_COLUMNS
    return base.Fit.SIGNATURE if own else base.Fit.NO


def reshape_labelbox(table: Table, recipe: Recipe, log: ImportLog) -> base.LongTable:
    """Radio buttons and checklists about a whole data row, with the questions nested in them."""
    frame = exports.spread(table.frame, "data_row", "projects")
    if set(frame) >= OLD_COLUMNS:
        projects = [[[_old_label(row)] for row in frame.to_dict("records")]]
    else:
        columns = [c for c in base.with_prefix(frame, "projects.") if c.endswith(".labels")]
        projects = [[objects(structured(cell)) for cell in frame[name]] for name in columns]
    by_project = [_responses(labels, log) for labels in projects]
    responses = [[r for project in by_project for r in project[row]] for row in range(len(frame))]
    if any(responses) and not any(r.annotator for each in responses for r in each):
        raise DissensusError(
            f"{table.name} doesn't say who gave each label. Export it from Labelbox again, with "
            '"label details" included.'
        )
    items = frame.filter([*IDS, *DESCRIBING])
    items = exports.with_text(exports.with_text(items, "data_row.row_data"), "Labeled Data")
    return exports.unpack_responses(
        table.name, items, responses, log, exports.first_id(items, *IDS)
    )


def _old_label(row: dict[str, str]) -> dict[str, Any]:
    """A row of the older export, in the shape of a label in the newer."""
    annotations = structured(row["Label"])
    if isinstance(annotations, dict) and not {"classifications", *PARTS} & set(annotations):
        plain = [{"title": name, "answer": answer} for name, answer in annotations.items()]
        annotations = {"classifications": plain}  # the first editor wrote {question: answer}
    skipped = row["Label"] == "Skip" or row.get("Skipped", "").lower() == "true"
    return {
        "label_details": {"created_by": row["Created By"]},
        "performance_details": {"skipped": skipped},
        "annotations": annotations,
    }


def _responses(labels: list[list[dict[str, Any]]], log: ImportLog) -> list[list[Response]]:
    """One project's labels of each data row."""
    responses = [list(map(_response, each)) for each in labels]
    every = [response for each in responses for response in each]
    checklists = {
        _name(question): None
        for each in labels
        for label in each
        for question in objects(inside(label, "annotations", "classifications"))
        if {"checklist_answers", "answers"} & set(question) and not question.get("message_id")
    }
    exports.fill_unticked(every, checklists, log)
    return responses


def _response(label: dict[str, Any]) -> Response:
    annotations: Any = label.get("annotations")
    answers = dict(_answers(inside(annotations, "classifications")))
    answers |= {part: annotations[part] for part in PARTS if inside(annotations, part)}
    skipped = inside(label, "performance_details", "skipped") is True
    return Response(
        inside(label, "label_details", "created_by"), answers, "skipped" if skipped else ""
    )


def _answers(questions: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for question in objects(questions):
        name = prefix + _name(question)
        answer = next(
            (question[key] for key in ANSWER_KEYS if question.get(key) is not None),
            inside(question, "text_answer", "content"),
        )
        if question.get("message_id"):  # about one message of a conversation
            yield name, question
        elif isinstance(answer, list):
            yield name, list(map(_name, answer))
            for option in objects(answer):
                yield from _answers(option.get("classifications"), f"{name}: {_name(option)}: ")
        else:
            yield name, _name(answer)
            yield from _answers(inside(answer, "classifications"), f"{name}: ")


def _name(value: Any) -> str:
    """A question or an option as the annotator saw it."""
    if isinstance(value, dict):
        value = value.get("name") or value.get("title") or value.get("value")
    return as_cell(value)
