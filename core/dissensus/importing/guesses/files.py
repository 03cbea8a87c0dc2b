"""Several files of annotations: telling them from side files, and stacking them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import pandas as pd

from dissensus.data import DissensusError
from dissensus.importing.guesses.layouts import LAYOUTS, fit_of, fits
from dissensus.importing.guesses.layouts.base import Fit, LongTable
from dissensus.importing.limits import check_rows
from dissensus.importing.log import ImportLog
from dissensus.importing.names import FILE_SPLIT, SOURCE, name_key, named_as, words
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import tidy

SPLIT_WORDS = {"train", "training", "dev", "val", "valid", "validation", "test"}


def lead_table(tables: Sequence[Table], recipe: Recipe) -> Table:
    """The table that most surely holds annotations."""
    if len(tables) == 1:
        return tables[0]
    return max(tables, key=lambda table: (max(fits(table, recipe).values()), len(table.frame)))


def sort_tables(
    layout: str, tables: Sequence[Table], recipe: Recipe
) -> tuple[list[Table], list[Table]]:
    """The tables that hold annotations in a layout, and the other tables: the side files."""
    lead = lead_table(tables, recipe)

    def alike(table: Table) -> bool:
        if set(map(name_key, table.frame)) == set(map(name_key, lead.frame)):
            return True
        return fit_of(layout, table, recipe) >= max(fit_of(layout, lead, recipe), Fit.POSSIBLE)

    main = {table.serial: table for table in tables if alike(table)}
    return list(main.values()), [table for table in tables if table.serial not in main]


def stack_tables(layout: str, tables: Sequence[Table], recipe: Recipe, log: ImportLog) -> LongTable:
    """The tables reshaped and stacked, with tidy cells and a column for the source file."""
    parts = []
    for table in tables:
        log.unit = "rows"
        for reason, rows in table.skipped.items():
            log.record("dropped", reason, rows)
        log.warnings += table.damage
        if table.code_page and not recipe.encoding:
            log.warn(
                f"{table.name} is read as {table.how}. Name its encoding if letters look wrong."
            )
        if table.headerless and recipe.header is None:
            log.warn(
                f"The first row of {table.name} looks like the others, so it is read as labels. "
                "Say so if it holds the headings (--header)."
            )
        parts.append(LAYOUTS[layout].reshape(table, recipe, log))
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
    by_file = {name: list(own) for name, own in zip(names, frames, strict=True)}
    checks = [name for part in parts for name in part.checks]
    long = replace(first, frame=frame.apply(tidy), answers=answers, by_file=by_file, checks=checks)
    return LAYOUTS[layout].finish(long, recipe, log)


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
    spelled = {name_key(name): name for name in lacking}
    names = {spelled[name_key(name)]: name for name in extra if name_key(name) in spelled}
    for role in ("annotator", "item", "label", "text"):
        ours, theirs = named_as(role, lacking), named_as(role, extra)
        if len(ours) == len(theirs) == 1 and theirs[0] not in names.values():
            names.setdefault(ours[0], theirs[0])
    return frame.rename(columns={old: new for new, old in names.items()})
