"""Side files, which describe the annotators or the items, and joining them on their ids."""

import re
from collections.abc import Sequence
from itertools import chain

import pandas as pd

from dissensus.data import DissensusError
from dissensus.data.wording import count, quoted
from dissensus.importing.log import ImportLog
from dissensus.importing.names import mentions_annotators, named, named_as
from dissensus.importing.readers.table import Table
from dissensus.importing.recipe import Recipe
from dissensus.importing.values import each_distinct, tidy

GENERIC_NAMES = ("id", "key")
PROLIFIC_COLUMNS = (
    "submission id", "status", "custom study tncs accepted at", "started at", "completed at",
    "reviewed at", "archived at", "time taken", "completion code", "total approvals",
)  # fmt: skip
PROLIFIC_REJECTED = ("REJECTED", "RETURNED", "TIMED-OUT", "SCREENED OUT")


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
        found[role] += [_matched(table, {role: ids[role]}, log, told=True)[1] for table in tables]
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


def _matched(
    table: Table, ids: dict[str, pd.Series], log: ImportLog, *, told: bool = False
) -> tuple[str, pd.DataFrame]:
    """The role whose ids the table most surely holds, and the table indexed by them.

    `told` says that the user named the table's role, so less evidence will do.
    """
    log.warnings += table.damage
    frame = table.frame.apply(tidy)
    joins = {
        (role, name): evidence
        for role, known in ids.items()
        for name, evidence in _joins(frame, role, known, told).items()
    }
    if joins:
        role, key = max(joins, key=joins.__getitem__)
        return role, frame.dropna(subset=key).set_index(key)
    for role, known in ids.items():
        if (rows := _by_short_ids(frame, role, known, told)) is not None:
            log.warn(
                f"{table.name} writes its ids another way, so they are matched without their case "
                'or prefix, as "7" with "Ann7".'
            )
            return role, rows
    what = " or ".join(f"{role}s' ids" for role in ids)
    examples = next(iter(ids.values())).dropna().unique()[:3]
    message = f"No column of {table.name} clearly holds the {what}, such as "
    message += f"{quoted(examples, last='or')}."
    if not told:
        message += " If one does, give it as the annotator or item file (--annotators, --items)."
    raise DissensusError(message)


def _id_columns(frame: pd.DataFrame, role: str, ids: pd.Series) -> tuple[list[str], list[str]]:
    """The columns that are named like these ids, and the others that could hold them."""
    likely = list(dict.fromkeys([*named(frame, [str(ids.name)]), *named_as(role, frame)]))
    unique = [name for name, cells in frame.items() if cells.dropna().is_unique]
    return likely, [name for name in unique if name not in (*likely, *named_as("trait", frame))]


def _joins(
    frame: pd.DataFrame, role: str, ids: pd.Series, told: bool
) -> dict[str, tuple[int, float]]:
    """The columns that hold these ids, each with how well its name and its values match.

    A column that isn't named like an id must hold half of them.
    """
    known = pd.Index(ids.dropna().unique())
    likely, others = _id_columns(frame, role, ids)
    found = {name: known.isin(frame[name]).sum() for name in [*likely, *others]}
    joins = {}
    for name, shared in found.items():
        overlap = shared / len(known.union(frame[name].dropna().unique()))
        if _may_coincide(frame, name, ids, overlap, told):
            continue
        if name in likely and shared > max(found.values()) / 2:
            joins[name] = (_heading_rank(name, ids), overlap)
        elif name in others and shared >= len(known) / 2:
            joins[name] = (0, overlap)
    return joins


def _heading_rank(name: str, ids: pd.Series) -> int:
    """1 for a plain `id`, 3 for the ids' own heading, and 2 for another name of their role."""
    if named([name], GENERIC_NAMES):
        return 1
    return 3 if named([name], [str(ids.name)]) else 2


def _may_coincide(
    frame: pd.DataFrame, name: str, ids: pd.Series, overlap: float, told: bool
) -> bool:
    """Whether a column shares only small numbers with the ids, as any count or rank would.

    Never if its heading is the ids' own or names their role. Any other column needs an `overlap`
    of 0.8, or of 0.5 if it is the first column or a plain `id`.
    """
    plain_id = bool(named([name], GENERIC_NAMES))
    names_role = named_as("item", [name]) or named_as("annotator", [name])
    if not plain_id and (names_role or mentions_annotators(name) or named([name], [str(ids.name)])):
        return False
    if not frame[name].dropna().str.fullmatch("[0-9]{1,4}").all():
        return False
    if plain_id or name == frame.columns[0]:
        return overlap < 0.5 and not told and name != ids.name
    return overlap < 0.8 and ids.dropna().drop_duplicates().str.len().max() <= 3


def _by_short_ids(
    frame: pd.DataFrame, role: str, ids: pd.Series, told: bool
) -> pd.DataFrame | None:
    """The table indexed by these ids, where it has `7` for `Ann7`, or another case."""
    known = pd.Index(ids.dropna().unique())
    by_short_id = dict(zip(known.map(_without_prefix), known, strict=True))
    key = next(chain(*_id_columns(frame, role, ids)), None)
    if key is None or len(by_short_id) < len(known):
        return None
    matched = each_distinct(frame[key], lambda own: by_short_id.get(_without_prefix(own)))
    if matched.nunique() < len(known) / 2 or not matched.dropna().is_unique:
        return None
    if _may_coincide(frame, key, ids, matched.notna().mean(), told):
        return None
    return frame.drop(columns=key).set_index(matched.astype("str"))[matched.notna().array]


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
