"""How several files fit together: annotations are stacked, and side files are joined on ids.

A side file describes the annotators or the items.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import pandas as pd

from dissensus.data import DissensusError
from dissensus.data.wording import count, quoted
from dissensus.importing.guesses.layouts import LAYOUTS, choose_layout, fits
from dissensus.importing.guesses.layouts.base import Fit, LongTable
from dissensus.importing.limits import check_rows
from dissensus.importing.log import ImportLog
from dissensus.importing.names import FILE_SPLIT, SOURCE, name_key, named, named_as, words
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import each_distinct, tidy

SPLIT_WORDS = {"train", "training", "dev", "val", "valid", "validation", "test"}
PROLIFIC_COLUMNS = (
    "submission id", "status", "custom study tncs accepted at", "started at", "completed at",
    "reviewed at", "archived at", "time taken", "completion code", "total approvals",
)  # fmt: skip
PROLIFIC_REJECTED = ("REJECTED", "RETURNED", "TIMED-OUT", "SCREENED OUT")


def sort_tables(tables: Sequence[Table], recipe: Recipe) -> tuple[str, list[Table], list[Table]]:
    """The layout, the tables that hold annotations, and the other tables: the side files."""
    if len(tables) == 1:
        return choose_layout(tables[0], recipe), list(tables), []
    fit = [fits(table, recipe) for table in tables]
    lead = max(range(len(tables)), key=lambda n: (max(fit[n].values()), len(tables[n].frame)))
    layout = choose_layout(tables[lead], recipe)

    def alike(number: int) -> bool:
        own, leads = (set(map(name_key, tables[n].frame)) for n in (number, lead))
        return own == leads or fit[number][layout] >= max(fit[lead][layout], Fit.POSSIBLE)

    main = [table for number, table in enumerate(tables) if alike(number)]
    return layout, main, [table for number, table in enumerate(tables) if not alike(number)]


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
    long = replace(first, frame=frame.apply(tidy), answers=answers)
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


def attach_side_files(
    frame: pd.DataFrame,
    recipe: Recipe,
    annotators: Sequence[Table],
    items: Sequence[Table],
    either: Sequence[Table],
    log: ImportLog,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The annotations with the item files' columns, and the annotator files as one table."""
    if recipe.annotator is None or not recipe.item:  # the import is about to ask for them
        return frame, pd.DataFrame()
    ids = {"item": frame[recipe.item[-1]]}
    if recipe.annotator:
        ids["annotator"] = frame[recipe.annotator]
    elif annotators:
        raise DissensusError(
            f"{annotators[0].name} is an annotator file, but aggregated labels have no annotators."
        )
    found: dict[str, list[pd.DataFrame]] = {"annotator": [], "item": []}
    for role, tables in (("annotator", annotators), ("item", items)):
        found[role] += [_matched(table, {role: ids[role]}, log)[1] for table in tables]
    for table in either:
        role, rows = _matched(table, {r: ids[r] for r in _likely_roles(table) if r in ids}, log)
        found[role].append(rows)
        if role == "item":
            log.warn(
                f"{table.name} is taken to describe the items, with {quoted(rows)}. "
                "If it holds labels, give its columns the names that the others have."
            )
    if found["item"]:
        frame = _with_items(frame, recipe.item[-1], pd.concat(found["item"]), log)
    if not found["annotator"]:
        return frame, pd.DataFrame()
    profiles, rejected = _without_prolific_columns(pd.concat(found["annotator"]))
    void = ids["annotator"].isin(rejected)
    return log.drop(frame, void, "rejected or returned on Prolific"), profiles


def _likely_roles(table: Table) -> list[str]:
    """What a side file may describe, likeliest first. One with texts is about items."""
    about_items = named_as("text", table.frame) and not named_as("annotator", table.frame)
    return ["item", "annotator"] if about_items else ["annotator", "item"]


def _matched(table: Table, ids: dict[str, pd.Series], log: ImportLog) -> tuple[str, pd.DataFrame]:
    """The first of these roles whose ids the table holds, and the table indexed by them."""
    for role, known in ids.items():
        if (rows := _keyed(table, role, known, log)) is not None:
            log.warnings += table.damage
            return role, rows
    what = " or ".join(f"{role}s' ids" for role in ids)
    examples = next(iter(ids.values())).dropna().unique()[:3]
    raise DissensusError(
        f"No column of {table.name} holds the {what}, such as {quoted(examples, last='or')}."
    )


def _keyed(table: Table, role: str, ids: pd.Series, log: ImportLog) -> pd.DataFrame | None:
    """The table indexed by whichever column holds these ids; None if none does.

    A column that isn't named like an id must hold half of them, since ages can match by chance.
    """
    frame, known = table.frame.apply(tidy), pd.Index(ids.dropna().unique())
    likely = list(dict.fromkeys([*named(frame, [str(ids.name)]), *named_as(role, frame)]))
    unique = [name for name, cells in frame.items() if cells.dropna().is_unique]
    others = [name for name in unique if name not in named_as("trait", frame)]
    found = {name: known.isin(frame[name]).mean() for name in [*likely, *others]}
    candidates = [name for name in found if name in likely or found[name] >= 0.5]
    if key := next((name for name in candidates if found[name] > max(found.values()) / 2), None):
        return frame.dropna(subset=key).set_index(key)
    # `Ann7` in one file and `7` in the other, or another case.
    by_short_id = dict(zip(known.map(_without_prefix), known, strict=True))
    if found and len(by_short_id) == len(known):
        key = next(iter(found))
        matched = each_distinct(frame[key], lambda own: by_short_id.get(_without_prefix(own)))
        if matched.nunique() >= len(known) / 2 and matched.dropna().is_unique:
            log.warn(
                f"{table.name} writes its ids another way, so they are matched without their case "
                'or prefix, as "7" with "Ann7".'
            )
            return frame.drop(columns=key).set_index(matched.astype("str"))[matched.notna().array]
    return None


def _with_items(frame: pd.DataFrame, key: str, items: pd.DataFrame, log: ImportLog) -> pd.DataFrame:
    """The annotations with their items' columns beside them."""
    items = items[~items.reset_index(drop=True).assign(_=items.index).duplicated().array]
    if items.index.has_duplicates:
        twice = items.index[items.index.duplicated()].unique()
        raise DissensusError(f"The item file has different rows for the item {quoted(twice)}.")
    if absent := len(set(frame[key].dropna().unique()) - set(items.index)):
        log.warn(f"The item file has no row for {count(absent, 'item')}.")
    return frame.join(items, on=key, suffixes=("", " (item file)"))


def _without_prefix(name: str) -> str:
    return re.sub(r"^[^\W\d]+[_ -]?(?=\d+$)", "", name).casefold()


def _without_prolific_columns(profiles: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Prolific's demographics without its own columns, and the rejected annotators' ids."""
    if not (named(profiles, ["submission id"]) and (status := named(profiles, ["status"]))):
        return profiles, []
    void = profiles[status[0]].str.upper().isin(PROLIFIC_REJECTED)
    rejected = profiles.index[void].difference(profiles.index[~void])
    return profiles[~void].drop(columns=named(profiles, PROLIFIC_COLUMNS)), list(rejected)
