"""Files that describe the annotators or the items, matched to the annotations by their ids."""

import re

import pandas as pd

from dissensus.errors import DissensusError
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import named, named_as
from dissensus.importing.table import Table
from dissensus.importing.values import each_distinct, tidy
from dissensus.wording import count, quoted

PROLIFIC_BOOKKEEPING = (
    "submission id", "status", "custom study tncs accepted at", "started at", "completed at",
    "reviewed at", "archived at", "time taken", "completion code", "total approvals",
)  # fmt: skip
PROLIFIC_VOID = ("REJECTED", "RETURNED", "TIMED-OUT", "SCREENED OUT")


def keyed(table: Table, role: str, ids: pd.Series, ledger: Ledger) -> pd.DataFrame | None:
    """The table indexed by whichever column holds these ids; None if none does."""
    frame, known = table.frame.apply(tidy), pd.Index(ids.dropna().unique())
    unique = [name for name, cells in frame.items() if cells.dropna().is_unique]
    names = list(dict.fromkeys([*named(frame, [str(ids.name)]), *named_as(role, frame), *unique]))
    found = {name: known.isin(frame[name]).sum() for name in names}
    if key := next((name for name in names if found[name] > max(found.values()) / 2), None):
        ledger.warnings += table.damage
        return frame.dropna(subset=key).set_index(key)
    # `Ann7` in one file and `7` in the other, or another case.
    by_core = dict(zip(known.map(_core), known, strict=True))
    for key in names[:1] if len(by_core) == len(known) else []:
        matched = each_distinct(frame[key], lambda own: by_core.get(_core(own)))
        if matched.nunique() >= len(known) / 2 and matched.dropna().is_unique:
            ledger.warnings += table.damage
            ledger.warn(
                f"{table.name} writes its ids another way, so they are matched without their case "
                'or prefix, as "7" with "Ann7".'
            )
            return frame.drop(columns=key).set_index(matched.astype("str"))[matched.notna().array]
    return None


def unmatched(table: Table, what: str, ids: pd.Series) -> DissensusError:
    """The error for a file that has none of the ids."""
    return DissensusError(
        f"No column of {table.name} holds the {what}, such as "
        f"{quoted(ids.dropna().unique()[:3], last='or')}."
    )


def without_prolific_bookkeeping(profiles: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Prolific's demographics as plain profiles, and the people whose work doesn't stand."""
    if not (named(profiles, ["submission id"]) and (status := named(profiles, ["status"]))):
        return profiles, []
    void = profiles[status[0]].str.upper().isin(PROLIFIC_VOID)
    rejected = profiles.index[void].difference(profiles.index[~void])
    return profiles[~void].drop(columns=named(profiles, PROLIFIC_BOOKKEEPING)), list(rejected)


def with_items(frame: pd.DataFrame, item: str, items: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """The annotations with their items' columns beside them."""
    items = items[~items.reset_index(drop=True).assign(_=items.index).duplicated().array]
    if items.index.has_duplicates:
        twice = items.index[items.index.duplicated()].unique()
        raise DissensusError(f"The item file has different rows for the item {quoted(twice)}.")
    if absent := len(set(frame[item].dropna().unique()) - set(items.index)):
        ledger.warn(f"The item file has no row for {count(absent, 'item')}.")
    return frame.join(items, on=item, rsuffix=" (item file)")


def _core(name: str) -> str:
    return re.sub(r"^[^\W\d]+[_ -]?(?=\d+$)", "", name).casefold()
