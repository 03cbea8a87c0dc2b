"""Tables whose row is an item and holds all its annotators: nested, lists, pairs and LeWiDi."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from dissensus.data import DissensusError
from dissensus.data.wording import count, listing
from dissensus.importing.guesses.contents import NEARLY_ALL, sample
from dissensus.importing.guesses.layouts import base
from dissensus.importing.guesses.layouts.base import Fit, LongTable
from dissensus.importing.log import ImportLog
from dissensus.importing.names import named, named_as
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import as_cell, structured

SEPARATORS = ",;|"
LIST_ENTRY = re.compile(r"""'[^']*'|"[^"]*"|[^\s,;]+""")
LABEL = re.compile("(?i)label|rating|answer|vote|annotation")
LEWIDI_DERIVED = ("soft_label", "hard_label", "number of annotat", "annotation task")


def fit_nested(table: Table, recipe: Recipe) -> Fit:
    return Fit.PACKED if _nested_column(table.frame) else Fit.NO


def reshape_nested(table: Table, recipe: Recipe, log: ImportLog) -> LongTable:
    """A row for each item, whose cell maps annotators to labels or lists annotation objects."""
    column = _nested_column(table.frame)
    if column is None:
        raise DissensusError(f"No column of {table.name} holds each annotator's label.")
    rest = table.frame.drop(columns=[column, *named_as("annotator", table.frame)])
    answers = [_answers(structured(cell)) for cell in table.frame[column]]
    fields = list(dict.fromkeys(field for each in answers for answer in each for field in answer))
    return LongTable(base.unpack(table.name, rest, answers, log), answers=fields)


def _nested_column(frame: pd.DataFrame) -> str | None:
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


def fit_lists(table: Table, recipe: Recipe) -> Fit:
    return Fit.PACKED if _lists(table.frame.head(300), recipe) else Fit.NO


def reshape_lists(table: Table, recipe: Recipe, log: ImportLog) -> LongTable:
    """A row for each item, with a list of annotators and parallel lists of their labels."""
    lists = _lists(table.frame, recipe)
    if not lists:
        raise DissensusError(
            f"{table.name} has no list of annotators with a list of labels as long."
        )
    annotator, *others = lists
    cells = pd.DataFrame(lists)
    sizes = cells.map(len)
    uneven = (sizes.ne(sizes[annotator], axis=0) & (sizes > 0)).any(axis=1)
    if uneven.any():
        log.warn(
            f"In {count(uneven.sum(), 'row')} of {table.name} (data row "
            f"{listing(uneven.to_numpy().nonzero()[0] + 1)}) the lists differ in length, so "
            "nobody can tell whose label is whose. They are left out."
        )
    rest = log.drop(table.frame.drop(columns=list(lists)), uneven, "lists of different lengths")
    answers = (
        [
            {name: each[place] for name, each in row.items() if each}
            for place in range(len(row[annotator]))
        ]
        for row in cells[~uneven].to_dict("records")
    )
    return LongTable(base.unpack(table.name, rest, answers, log), {"annotator": annotator}, others)


def _lists(frame: pd.DataFrame, recipe: Recipe) -> dict[str, pd.Series]:
    """The annotators' column and those parallel to it, each cell as a list."""
    chosen = named(frame, [recipe.annotator]) if recipe.annotator else []
    for annotator in chosen or named_as("annotator", frame):
        cells = sample(frame[annotator])
        separator = max(SEPARATORS, key=lambda mark: cells.str.contains(mark, regex=False).sum())
        people = _split(frame[annotator], separator)
        several = people.map(len) > 1
        if not several.any():
            continue
        # A post could split into as many parts by chance, so texts are never split.
        whole = {annotator, *named_as("text", frame), *named_as("context", frame)}
        lists = {name: _split(frame[name], separator) for name in frame if name not in whole}
        parallel = {
            name: cells
            for name, cells in lists.items()
            if (cells.map(len) == people.map(len))[several & (frame[name] != "")].mean()
            >= (0.5 if named_as("label", [name]) else NEARLY_ALL)
        }
        if parallel:
            return {annotator: people} | parallel
    return {}


def _split(cells: pd.Series, separator: str) -> pd.Series:
    def parts(cell: str) -> list[str]:
        if isinstance(value := structured(cell), list):
            return [as_cell(part) for part in value]
        if bracketed := re.fullmatch(r"\s*\[(.*)\]\s*", cell, re.DOTALL):  # NumPy's, or with nan
            return [part.strip("'\"") for part in LIST_ENTRY.findall(bracketed[1])]
        return cell.split(separator) if cell.strip() else []

    lists = {cell: parts(cell) for cell in cells.unique()}
    return pd.Series([lists[cell] for cell in cells], index=cells.index, dtype=object)


def fit_pairs(table: Table, recipe: Recipe) -> Fit:
    return Fit.PACKED if _numbered_pairs(table.frame) else Fit.NO


def reshape_pairs(table: Table, recipe: Recipe, log: ImportLog) -> LongTable:
    """A row for each item, with numbered pairs of columns: `annotator_1`, `label_1`, and so on."""
    slots = _numbered_pairs(table.frame)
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
    return LongTable(base.unpack(table.name, rest, answers, log))


def _numbered_pairs(frame: pd.DataFrame) -> list[dict[str, str]]:
    """For each number, its columns by their names without it."""
    slots: dict[str, dict[str, str]] = {}
    for name in frame:
        if parts := re.fullmatch(r"(\D*?)[ _.-]?([0-9]+)(\D*)", name):
            field = f"{parts[1]}{parts[3]}".strip(" _.-")
            slots.setdefault(parts[2], {})[field] = name
    whole = [slot for slot in slots.values() if named_as("annotator", slot) and len(slot) > 1]
    labelled = all(any(map(LABEL.search, slot)) for slot in whole)
    return whole if len(whole) > 1 and labelled else []


def fit_lewidi(table: Table, recipe: Recipe) -> Fit:
    frame = table.frame
    own = base.first_column(frame, "annotations") and base.first_column(frame, "annotators")
    return Fit.SIGNATURE if own and base.with_prefix(frame, "soft_label") else Fit.NO


def reshape_lewidi(table: Table, recipe: Recipe, log: ImportLog) -> LongTable:
    """The Learning With Disagreements shared tasks: parallel lists in 2023, nested in 2025."""
    derived = [name for prefix in LEWIDI_DERIVED for name in base.with_prefix(table.frame, prefix)]
    frame = table.frame.drop(columns=derived)
    short = {name: name.rpartition(".")[2] for name in base.with_prefix(frame, "other_info.")}
    frame = frame.rename(columns={old: new for old, new in short.items() if new not in frame})
    table = replace(table, frame=frame)
    reshape = reshape_nested if fit_nested(table, recipe) else reshape_lists
    long = reshape(table, recipe, log)
    # The main task first, then the others that the same people labelled.
    main = named_as("label", long.answers or ())
    others = [name for name in long.answers or () if name not in main and "annotator" not in name]
    return replace(long, roles=long.roles | {"label": [*main[:1], *others]})
