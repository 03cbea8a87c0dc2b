"""A row for each item, with a list of annotators and parallel lists of their labels."""

import re

import pandas as pd

from dissensus.data.errors import DissensusError
from dissensus.data.wording import count, listing
from dissensus.importing.layouts.base import Fit, Long, unpack
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import named, named_as
from dissensus.importing.recipe import Recipe
from dissensus.importing.shapes import NEARLY_ALL, sample
from dissensus.importing.table import Table, as_cell, structured

TITLE = "Parallel lists: annotators and their labels in one row"
SEPARATORS = ",;|"
LIST_ENTRY = re.compile(r"""'[^']*'|"[^"]*"|[^\s,;]+""")


def fit(table: Table, recipe: Recipe) -> Fit:
    return Fit.PACKED if _lists(table.frame.head(300), recipe) else Fit.NO


def reshape(table: Table, recipe: Recipe, ledger: Ledger) -> Long:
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
        ledger.warn(
            f"In {count(uneven.sum(), 'row')} of {table.name} (data row "
            f"{listing(uneven.to_numpy().nonzero()[0] + 1)}) the lists differ in length, so "
            "nobody can tell whose label is whose. They are left out."
        )
    rest = ledger.drop(table.frame.drop(columns=list(lists)), uneven, "lists of different lengths")
    answers = (
        [
            {name: each[place] for name, each in row.items() if each}
            for place in range(len(row[annotator]))
        ]
        for row in cells[~uneven].to_dict("records")
    )
    return Long(unpack(table.name, rest, answers, ledger), {"annotator": annotator}, others)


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
        # A post can line up by the luck of its commas.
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
