"""Several files as one long table: splits, batches, or a file for each annotator."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import pandas as pd

from dissensus.data.errors import DissensusError
from dissensus.importing.layouts import LAYOUTS, choose_layout, fits
from dissensus.importing.layouts.base import Fit, Long
from dissensus.importing.ledger import Ledger
from dissensus.importing.limits import check_rows
from dissensus.importing.names import FILE_SPLIT, SOURCE, named_as, squeezed, words
from dissensus.importing.recipe import Recipe
from dissensus.importing.table import Table
from dissensus.importing.values import tidy

SPLIT_WORDS = {"train", "training", "dev", "val", "valid", "validation", "test"}


def sort_tables(tables: Sequence[Table], recipe: Recipe) -> tuple[str, list[Table], list[Table]]:
    """The layout, the tables of annotations, and the rest: profiles or texts, presumably."""
    if len(tables) == 1:
        return choose_layout(tables[0], recipe), list(tables), []
    fit = [fits(table, recipe) for table in tables]
    lead = max(range(len(tables)), key=lambda n: (max(fit[n].values()), len(tables[n].frame)))
    layout = choose_layout(tables[lead], recipe)

    def alike(number: int) -> bool:
        own, leads = (set(map(squeezed, tables[n].frame)) for n in (number, lead))
        return own == leads or fit[number][layout] >= max(fit[lead][layout], Fit.POSSIBLE)

    main = [table for number, table in enumerate(tables) if alike(number)]
    return layout, main, [table for number, table in enumerate(tables) if not alike(number)]


def join(layout: str, tables: Sequence[Table], recipe: Recipe, ledger: Ledger) -> Long:
    """The tables reshaped and stacked, with tidy cells and a column for the source file."""
    parts = []
    for table in tables:
        ledger.unit = "rows"
        for reason, rows in table.skipped.items():
            ledger.record("dropped", reason, rows)
        ledger.warnings += table.damage
        if table.in_code_page and not recipe.encoding:
            ledger.warn(
                f"{table.name} is read as {table.how}. Name its encoding if letters look wrong."
            )
        parts.append(LAYOUTS[layout].reshape(table, recipe, ledger))
        check_rows(sum(len(part.frame) for part in parts), "The import")
    first, names = parts[0], _short_names([table.name for table in tables])
    frames = [_named_like(first.frame, part.frame) for part in parts]
    frame = pd.concat(frames, ignore_index=True)
    if frame.empty:
        raise DissensusError(f"Every row of {tables[0].name} is rejected or cancelled work.")
    sizes = list(map(len, frames))
    frame[SOURCE] = pd.Index(names).repeat(sizes)
    splits = [SPLIT_WORDS & set(words(table.name).split()) for table in tables]
    if all(len(found) == 1 for found in splits) and len(set.union(*splits)) > 1:
        frame[FILE_SPLIT] = pd.Index([found.pop() for found in splits]).repeat(sizes)
    answers = first.answers and list(dict.fromkeys(a for part in parts for a in part.answers or ()))
    return replace(first, frame=frame.apply(tidy), answers=answers)


def _short_names(names: Sequence[str]) -> list[str]:
    """What tells file names apart: `train` and `dev` for `MP_train.json` and `MP_dev.json`."""
    parts = [re.split(r"(?<=[_ /-])", re.sub(r"\.\w{2,7}(?= |$)", "", name)) for name in names]
    shared = takewhile(lambda same: len(set(same)) == 1, zip(*parts, strict=False))
    start = min(len(list(shared)), min(map(len, parts)) - 1)
    short = ["".join(each[start:]) for each in parts]
    if len(set(short)) == len(short):
        return short
    return [f"{name} ({number})" for number, name in enumerate(names, start=1)]


def _named_like(first: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    """A later file's columns under the first file's names, where they plainly are the same."""
    lacking = [name for name in first if name not in frame]
    extra = [name for name in frame if name not in first]
    spelled = {squeezed(name): name for name in lacking}
    names = {spelled[squeezed(name)]: name for name in extra if squeezed(name) in spelled}
    for role in ("annotator", "item", "label", "text"):
        ours, theirs = named_as(role, lacking), named_as(role, extra)
        if len(ours) == len(theirs) == 1 and theirs[0] not in names.values():
            names.setdefault(ours[0], theirs[0])
    return frame.rename(columns={old: new for new, old in names.items()})
