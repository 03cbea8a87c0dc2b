"""The exports of annotation tools, known by their own column names."""

from typing import Any

from dissensus.data import DissensusError
from dissensus.importing.guesses.layouts import argilla, base, labelbox, potato, prodigy
from dissensus.importing.guesses.layouts.exports import objects, questions_as_tasks
from dissensus.importing.log import ImportLog
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import as_cell, structured

ANNOTATION_LISTS = ("annotations", "completions")
ANSWER_TYPES = ("choices", "rating", "number", "taxonomy")
WHO, CANCELLED, TIME = "completed_by", "was_cancelled", "lead_time"


def fit_label_studio(table: Table, recipe: Recipe) -> base.Fit:
    frame = table.frame
    column = base.first_column(frame, *ANNOTATION_LISTS)
    own = (
        column and base.with_prefix(frame, "data") and frame[column].str.contains('"result"').any()
    )
    return base.Fit.SIGNATURE if own else base.Fit.NO


def reshape_label_studio(table: Table, recipe: Recipe, log: ImportLog) -> base.LongTable:
    """Label Studio's JSON export."""
    frame = table.frame
    column = base.first_column(frame, *ANNOTATION_LISTS)
    if column is None:
        raise DissensusError(f"{table.name} has no annotations, as Label Studio's tasks do.")
    answers = [
        [_label_studio_answer(each) for each in objects(structured(cell))] for cell in frame[column]
    ]
    tasks = frame[
        [*filter(None, [base.first_column(frame, "id")]), *base.with_prefix(frame, "data")]
    ]
    rows = base.unpack(table.name, tasks, answers, log)
    rows = log.drop(rows, rows[CANCELLED] == "true", "cancelled").drop(columns=CANCELLED)
    known = (*tasks, WHO, TIME)
    questions = [name for name in rows if name not in known and not name.endswith("(row)")]
    return base.LongTable(rows, {"annotator": WHO}, questions, checks=[TIME])


def _label_studio_answer(annotation: dict[str, Any]) -> dict[str, Any]:
    who = annotation.get(WHO)
    if isinstance(who, dict):
        who = who.get("id") or who.get("email")
    answer = {WHO: who, CANCELLED: annotation.get(CANCELLED)}
    if TIME in annotation:
        answer[TIME] = annotation[TIME]
    for result in objects(annotation.get("result")):
        value = result.get("value")
        for kind in ANSWER_TYPES:
            # A choice with a start or a box is about part of the item, not the item.
            if isinstance(value, dict) and kind in value and not {"start", "x"} & set(value):
                answer[as_cell(result.get("from_name")) or kind] = value[kind]
    return answer


LAYOUTS = {
    "label-studio": base.Layout("Label Studio JSON", fit_label_studio, reshape_label_studio),
    "prodigy": base.Layout(
        "Prodigy", prodigy.fit_prodigy, prodigy.reshape_prodigy, prodigy.finish_prodigy
    ),
    "argilla": base.Layout(
        "Argilla", argilla.fit_argilla, argilla.reshape_argilla, questions_as_tasks
    ),
    "labelbox": base.Layout(
        "Labelbox", labelbox.fit_labelbox, labelbox.reshape_labelbox, questions_as_tasks
    ),
    "potato": base.Layout(
        "Potato JSON Lines", potato.fit_potato, potato.reshape_potato, questions_as_tasks
    ),
}
