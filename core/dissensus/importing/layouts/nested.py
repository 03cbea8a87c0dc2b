"""A row for each item, with a cell that maps annotators to labels or lists annotation objects."""

from typing import Any

import pandas as pd

from dissensus.data.errors import DissensusError
from dissensus.importing.layouts.base import Fit, Long, unpack
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import named_as
from dissensus.importing.recipe import Recipe
from dissensus.importing.shapes import sample
from dissensus.importing.table import Table, structured

TITLE = "Nested: each item holds its annotations"


def fit(table: Table, recipe: Recipe) -> Fit:
    return Fit.PACKED if _nest(table.frame) else Fit.NO


def reshape(table: Table, recipe: Recipe, ledger: Ledger) -> Long:
    nest = _nest(table.frame)
    if nest is None:
        raise DissensusError(f"No column of {table.name} holds each annotator's label.")
    rest = table.frame.drop(columns=[nest, *named_as("annotator", table.frame)])
    answers = [_answers(structured(cell)) for cell in table.frame[nest]]
    fields = list(dict.fromkeys(field for each in answers for answer in each for field in answer))
    return Long(unpack(table.name, rest, answers, ledger), answers=fields)


def _nest(frame: pd.DataFrame) -> str | None:
    for name in frame:
        for value in map(structured, sample(frame[name]).head(20)):
            by_annotator = isinstance(value, dict) and named_as("label", [name])
            if (by_annotator or isinstance(value, list)) and any(
                named_as("annotator", answer) for answer in _answers(value)
            ):
                return name
    return None


def _answers(value: Any) -> list[dict[str, Any]]:
    if isinstance(value, dict):
        return [
            {"annotator": annotator} | (answer if isinstance(answer, dict) else {"label": answer})
            for annotator, answer in value.items()
        ]
    return [answer for answer in value or [] if isinstance(answer, dict)]
