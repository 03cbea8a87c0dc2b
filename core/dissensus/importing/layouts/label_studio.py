"""Label Studio's JSON export."""

from typing import Any

from dissensus.data.errors import DissensusError
from dissensus.importing.layouts.base import Fit, Long, column, starting, unpack
from dissensus.importing.ledger import Ledger
from dissensus.importing.recipe import Recipe
from dissensus.importing.table import Table, as_cell, structured

TITLE = "Label Studio JSON"
NESTS = ("annotations", "completions")
ANSWER_TYPES = ("choices", "rating", "number", "taxonomy")
WHO, CANCELLED = "completed_by", "was_cancelled"


def fit(table: Table, recipe: Recipe) -> Fit:
    frame = table.frame
    nest = column(frame, *NESTS)
    own = nest and starting(frame, "data") and frame[nest].str.contains('"result"').any()
    return Fit.SIGNATURE if own else Fit.NO


def reshape(table: Table, recipe: Recipe, ledger: Ledger) -> Long:
    frame = table.frame
    nest = column(frame, *NESTS)
    if nest is None:
        raise DissensusError(f"{table.name} has no annotations, as Label Studio's tasks do.")
    answers = [[_answer(each) for each in _objects(structured(cell))] for cell in frame[nest]]
    tasks = frame[[*filter(None, [column(frame, "id")]), *starting(frame, "data")]]
    rows = unpack(table.name, tasks, answers, ledger)
    rows = ledger.drop(rows, rows[CANCELLED] == "true", "cancelled").drop(columns=CANCELLED)
    questions = [name for name in rows if name not in (*tasks, WHO) and not name.endswith("(row)")]
    return Long(rows, {"annotator": WHO}, questions)


def _answer(annotation: dict[str, Any]) -> dict[str, Any]:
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
