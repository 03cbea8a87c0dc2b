"""Files that describe the annotators or the items, matched to the annotations by their ids."""

import re
from collections.abc import Sequence

import pandas as pd

from dissensus.data.errors import DissensusError
from dissensus.data.wording import count, quoted
from dissensus.importing import prolific
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import named, named_as
from dissensus.importing.recipe import Recipe
from dissensus.importing.table import Table
from dissensus.importing.values import each_distinct, tidy


def attach(
    frame: pd.DataFrame,
    recipe: Recipe,
    annotators: Sequence[Table],
    items: Sequence[Table],
    either: Sequence[Table],
    ledger: Ledger,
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
        found[role] += [_matched(table, {role: ids[role]}, ledger)[1] for table in tables]
    for table in either:
        role, rows = _matched(table, {r: ids[r] for r in _likely_roles(table) if r in ids}, ledger)
        found[role].append(rows)
        if role == "item":
            ledger.warn(
                f"{table.name} is taken to describe the items, with {quoted(rows)}. "
                "If it holds labels, give its columns the names that the others have."
            )
    if found["item"]:
        frame = _with_items(frame, recipe.item[-1], pd.concat(found["item"]), ledger)
    if not found["annotator"]:
        return frame, pd.DataFrame()
    profiles, rejected = prolific.without_bookkeeping(pd.concat(found["annotator"]))
    void = ids["annotator"].isin(rejected)
    return ledger.drop(frame, void, "rejected or returned on Prolific"), profiles


def _likely_roles(table: Table) -> list[str]:
    """A table of texts is about items, even if its ids fit annotators too."""
    about_items = named_as("text", table.frame) and not named_as("annotator", table.frame)
    return ["item", "annotator"] if about_items else ["annotator", "item"]


def _matched(table: Table, ids: dict[str, pd.Series], ledger: Ledger) -> tuple[str, pd.DataFrame]:
    """The first of these roles whose ids the table holds, and the table indexed by them."""
    for role, known in ids.items():
        if (rows := _keyed(table, role, known, ledger)) is not None:
            ledger.warnings += table.damage
            return role, rows
    what = " or ".join(f"{role}s' ids" for role in ids)
    examples = next(iter(ids.values())).dropna().unique()[:3]
    raise DissensusError(
        f"No column of {table.name} holds the {what}, such as {quoted(examples, last='or')}."
    )


def _keyed(table: Table, role: str, ids: pd.Series, ledger: Ledger) -> pd.DataFrame | None:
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
    by_core = dict(zip(known.map(_core), known, strict=True))
    for key in list(found)[:1] if len(by_core) == len(known) else []:
        matched = each_distinct(frame[key], lambda own: by_core.get(_core(own)))
        if matched.nunique() >= len(known) / 2 and matched.dropna().is_unique:
            ledger.warn(
                f"{table.name} writes its ids another way, so they are matched without their case "
                'or prefix, as "7" with "Ann7".'
            )
            return frame.drop(columns=key).set_index(matched.astype("str"))[matched.notna().array]
    return None


def _with_items(frame: pd.DataFrame, key: str, items: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """The annotations with their items' columns beside them."""
    items = items[~items.reset_index(drop=True).assign(_=items.index).duplicated().array]
    if items.index.has_duplicates:
        twice = items.index[items.index.duplicated()].unique()
        raise DissensusError(f"The item file has different rows for the item {quoted(twice)}.")
    if absent := len(set(frame[key].dropna().unique()) - set(items.index)):
        ledger.warn(f"The item file has no row for {count(absent, 'item')}.")
    return frame.join(items, on=key, suffixes=("", " (item file)"))


def _core(name: str) -> str:
    return re.sub(r"^[^\W\d]+[_ -]?(?=\d+$)", "", name).casefold()
