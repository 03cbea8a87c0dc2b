"""Files that describe the annotators or the items, matched to the annotations by their ids."""

import re
from collections.abc import Sequence

import pandas as pd

from dissensus.errors import DissensusError
from dissensus.importing.ledger import Ledger
from dissensus.importing.names import named, named_as
from dissensus.importing.recipe import Recipe
from dissensus.importing.table import Table
from dissensus.importing.values import each_distinct, tidy
from dissensus.wording import count, quoted

PROLIFIC_BOOKKEEPING = (
    "submission id", "status", "custom study tncs accepted at", "started at", "completed at",
    "reviewed at", "archived at", "time taken", "completion code", "total approvals",
)  # fmt: skip
PROLIFIC_VOID = ("REJECTED", "RETURNED", "TIMED-OUT", "SCREENED OUT")


def attach(
    frame: pd.DataFrame,
    recipe: Recipe,
    annotators: Sequence[Table],
    items: Sequence[Table],
    either: Sequence[Table],
    ledger: Ledger,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The annotations with the item files' columns, and the annotator files as one table."""
    if not recipe.annotator or not recipe.item:
        return frame, pd.DataFrame()
    people, item = frame[recipe.annotator], recipe.item[-1]
    found: dict[str, list[pd.DataFrame]] = {"annotator": [], "item": []}
    ids = {"annotator": people, "item": frame[item]}
    wanted = [(table, ["annotator"]) for table in annotators] + [
        (table, ["item"]) for table in items
    ]
    for table in either:  # a table of texts is about items, even if its ids fit annotators too
        about_items = named_as("text", table.frame) and not named_as("annotator", table.frame)
        wanted.append((table, ["item", "annotator"] if about_items else ["annotator", "item"]))
    for table, roles in wanted:
        for role in roles:
            if (rows := keyed(table, role, ids[role], ledger)) is not None:
                found[role].append(rows)
                if len(roles) > 1 and role == "item":
                    ledger.warn(
                        f"{table.name} is taken to describe the items, with {quoted(rows)}. "
                        "If it holds labels, give its columns the names that the others have."
                    )
                break
        else:
            raise unmatched(table, " or ".join(f"{r}s' ids" for r in roles), ids[roles[0]])
    if found["item"]:
        frame = with_items(frame, item, pd.concat(found["item"]), ledger)
    profiles = pd.concat(found["annotator"]) if found["annotator"] else pd.DataFrame()
    profiles, rejected = without_prolific_bookkeeping(profiles)
    return ledger.drop(frame, people.isin(rejected), "rejected or returned on Prolific"), profiles


def keyed(table: Table, role: str, ids: pd.Series, ledger: Ledger) -> pd.DataFrame | None:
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
        ledger.warnings += table.damage
        return frame.dropna(subset=key).set_index(key)
    # `Ann7` in one file and `7` in the other, or another case.
    by_core = dict(zip(known.map(_core), known, strict=True))
    for key in list(found)[:1] if len(by_core) == len(known) else []:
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
    return frame.join(items, on=item, suffixes=("", " (item file)"))


def _core(name: str) -> str:
    return re.sub(r"^[^\W\d]+[_ -]?(?=\d+$)", "", name).casefold()
