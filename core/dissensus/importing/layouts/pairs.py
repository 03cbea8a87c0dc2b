"""A row for each item, with numbered pairs of columns: `annotator_1`, `label_1`, and so on."""

import re

import pandas as pd

from dissensus.data.errors import DissensusError
from dissensus.importing.layouts.base import Fit, Long, unpack
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import named_as
from dissensus.importing.recipe import Recipe
from dissensus.importing.table import Table

TITLE = "Numbered pairs: annotator 1, label 1, annotator 2, label 2…"
LABEL = re.compile("(?i)label|rating|answer|vote|annotation")


def fit(table: Table, recipe: Recipe) -> Fit:
    return Fit.PACKED if _slots(table.frame) else Fit.NO


def reshape(table: Table, recipe: Recipe, ledger: Ledger) -> Long:
    slots = _slots(table.frame)
    if not slots:
        raise DissensusError(f"{table.name} has no numbered pairs of annotator and label columns.")
    answers = (
        [
            {field: row[name] for field, name in slot.items()}
            for slot in slots
            if any(row[name].strip() for name in slot.values())
        ]
        for row in table.frame.to_dict("records")
    )
    rest = table.frame.drop(columns=[name for slot in slots for name in slot.values()])
    return Long(unpack(table.name, rest, answers, ledger))


def _slots(frame: pd.DataFrame) -> list[dict[str, str]]:
    """For each number, its columns by their names without it."""
    slots: dict[str, dict[str, str]] = {}
    for name in frame:
        if parts := re.fullmatch(r"(\D*?)[ _.-]?([0-9]+)(\D*)", name):
            field = f"{parts[1]}{parts[3]}".strip(" _.-")
            slots.setdefault(parts[2], {})[field] = name
    whole = [slot for slot in slots.values() if named_as("annotator", slot) and len(slot) > 1]
    labelled = all(any(map(LABEL.search, slot)) for slot in whole)
    return whole if len(whole) > 1 and labelled else []
