"""The exports of annotation tools, known by their own column names."""

from typing import Any

from dissensus.data import DissensusError
from dissensus.importing.guesses.layouts import base
from dissensus.importing.log import ImportLog
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import as_cell, structured

ANNOTATION_LISTS = ("annotations", "completions")
ANSWER_TYPES = ("choices", "rating", "number", "taxonomy")
WHO, CANCELLED = "completed_by", "was_cancelled"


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
        [_label_studio_answer(each) for each in _objects(structured(cell))]
        for cell in frame[column]
    ]
    tasks = frame[
        [*filter(None, [base.first_column(frame, "id")]), *base.with_prefix(frame, "data")]
    ]
    rows = base.unpack(table.name, tasks, answers, log)
    rows = log.drop(rows, rows[CANCELLED] == "true", "cancelled").drop(columns=CANCELLED)
    questions = [name for name in rows if name not in (*tasks, WHO) and not name.endswith("(row)")]
    return base.LongTable(rows, {"annotator": WHO}, questions)


def _label_studio_answer(annotation: dict[str, Any]) -> dict[str, Any]:
    who = annotation.get(WHO)
    if isinstance(who, dict):
        who = who.get("id") or who.get("email")
    answer = {WHO: who, CANCELLED: annotation.get(CANCELLED)}
    for result in _objects(annotation.get("result")):
        value = result.get("value")
        for kind in ANSWER_TYPES:
            # A choice with a start or a box is about part of the item, not the item.
            if isinstance(value, dict) and kind in value and not {"start", "x"} & set(value):
                answer[as_cell(result.get("from_name")) or kind] = value[kind]
    return answer


def _objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def fit_prodigy(table: Table, recipe: Recipe) -> base.Fit:
    own = base.first_column(table.frame, "_input_hash", "_task_hash", "_view_id")
    return base.Fit.SIGNATURE if own and base.first_column(table.frame, "answer") else base.Fit.NO


def reshape_prodigy(table: Table, recipe: Recipe, log: ImportLog) -> base.LongTable:
    """Prodigy's JSON Lines export."""
    rows = log.drop(table.frame, base.has_value(table.frame, "answer", "ignore"), "skipped")
    answer, asked = base.first_column(rows, "answer"), base.first_column(rows, "label")
    if answer is None:
        raise DissensusError(f'{table.name} has no "answer", as Prodigy\'s examples do.')
    if accept := base.first_column(
        rows, "accept"
    ):  # a choice: `answer` only says whether it stands
        rows = log.drop(rows, base.has_value(rows, "answer", "reject"), "rejected")
        labels = {accept: rows[accept]}
    elif asked:  # a yes-or-no question about each label
        labels = {
            name or answer: rows[answer].where(rows[asked] == name, "")
            for name in sorted(set(rows[asked]))
        }
    else:
        labels = {answer: rows[answer]}
    roles = {
        "annotator": base.first_column(rows, "_annotator_id", "_session_id"),
        "item": base.first_column(rows, "_input_hash"),
    }
    described = [
        base.first_column(rows, "text"),
        base.first_column(rows, "context"),
        *base.with_prefix(rows, "meta."),
    ]
    kept = rows[[name for name in (*roles.values(), *described) if name]]
    return base.LongTable(kept.assign(**labels), roles | {"label": list(labels)})


LAYOUTS = {
    "label-studio": base.Layout("Label Studio JSON", fit_label_studio, reshape_label_studio),
    "prodigy": base.Layout("Prodigy", fit_prodigy, reshape_prodigy),
}
