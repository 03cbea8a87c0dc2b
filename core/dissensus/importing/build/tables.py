"""A dataset's tables of items and of annotators, and the extra columns stored with them."""

import hashlib
import hmac
import json
from collections.abc import Sequence
from itertools import chain

import pandas as pd

from dissensus.data import DissensusError
from dissensus.data.traits import binned
from dissensus.data.wording import count, quoted
from dissensus.importing.guesses.contents import key_of
from dissensus.importing.guesses.draft import Draft
from dissensus.importing.guesses.traits import is_amount
from dissensus.importing.log import ImportLog
from dissensus.importing.names import SOURCE, find_column
from dissensus.importing.recipe import ROLES, Recipe
from dissensus.importing.values import each_distinct, is_number, to_number, unify_spellings

LONGEST_ID = 48
OTHER = "other (small groups)"


def item_ids(rows: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """Each row's item: the columns' values, or a hash of them where those are long or unclear."""
    if len(columns) == 1 and not rows[columns[0]].str.len().max() > LONGEST_ID:
        return rows[columns[0]].rename("item")
    key = key_of(rows, columns)
    distinct = rows[list(columns)].fillna("").set_axis(key)[~key.duplicated().array]
    parts = {number: values for number, *values in distinct.itertuples() if any(values)}
    cells = chain.from_iterable(parts.values())
    readable = all(len(cell) <= LONGEST_ID and "/" not in cell for cell in cells)
    id_of = "/".join if readable else hashed_id
    ids = {number: id_of(values) for number, values in parts.items()}
    return key.map(ids).astype("str").rename("item")


def items_table(
    rows: pd.DataFrame, item: pd.Series, recipe: Recipe, extras: Sequence[str], log: ImportLog
) -> pd.DataFrame:
    """A row for each item. Where its rows differ in text, context or split, the commonest wins."""
    table = without_reserved_names(rows[list(extras)])
    for role in ("split", "context", "text"):
        if not (column := getattr(recipe, role)):
            continue
        values = rows[column]
        unclear = values.groupby(item).nunique() > 1
        if unclear.any():
            log.warn(
                f"The {role} differs between the rows of {count(unclear.sum(), 'item')} "
                f"({quoted(unclear.index[unclear], most=3)}); the most common is kept. "
                f"Check that {quoted(recipe.item or ())} identifies an item."
            )
            pairs = pd.DataFrame({"item": item, "value": values}).value_counts().sort_index()
            common = pairs.sort_values(kind="stable").reset_index().groupby("item")["value"].last()
            values = item.map(common)
        table.insert(0, role, values)
    return table.groupby(item).first()


def hashed_id(values: list[str]) -> str:
    """A short id for an item with these values."""
    return hashlib.blake2b(json.dumps(values).encode(), digest_size=7).hexdigest()


def extra_columns(draft: Draft) -> list[str]:
    """The filled columns that are neither traits nor in a role. Parts of a composite id count."""
    recipe, frame = draft.recipe, draft.frame
    roles = ROLES if len(recipe.item or ()) == 1 else [role for role in ROLES if role != "item"]
    taken = {*recipe.columns_for(roles), *(recipe.traits or ())}
    unused = draft.unused - {SOURCE} if frame[SOURCE].nunique() > 1 else draft.unused
    return [name for name in frame if name not in unused | taken and frame[name].notna().any()]


def without_reserved_names(frame: pd.DataFrame) -> pd.DataFrame:
    """Extra columns, renamed where their name means something in a dataset."""
    return frame.rename(columns={role: f"{role} (file)" for role in (*ROLES, "original_label")})


def traits_table(
    rows: pd.DataFrame, profiles: pd.DataFrame, recipe: Recipe, log: ImportLog
) -> pd.DataFrame:
    """The recipe's traits, from annotations and profiles that are both indexed by annotator."""
    traits = list(recipe.traits or ())
    from_file = [trait for trait in traits if trait in profiles]
    table = _one_value_each(rows[[trait for trait in traits if trait not in from_file]], log)
    if from_file:
        if unlisted := sorted(table.index.difference(profiles.index)):
            log.warn(
                f"The annotator file has no row for {count(len(unlisted), 'annotator')} "
                f"({quoted(unlisted, most=3)}), so their traits are missing."
            )
        listed = profiles[from_file][profiles.index.isin(table.index)]
        table = table.join(_one_value_each(listed, log))
    codes = [find_column(traits, name, "the traits") for name in recipe.categorical]
    table = table.assign(**{name: _typed(table[name], log) for name in traits if name not in codes})
    for wanted, cuts in recipe.bins.items():
        name = find_column(traits, wanted, "the traits")
        if not pd.api.types.is_numeric_dtype(table[name]):
            raise DissensusError(f'"{name}" holds more than numbers, so it can\'t be binned.')
        table[name] = binned(table[name], cuts).astype("str")
    for name in table.select_dtypes(exclude="number"):
        sizes = table[name].map(table[name].value_counts())
        table[name] = table[name].mask(sizes < recipe.merge_below, OTHER)
    return table[traits].rename(columns={"annotator": "annotator (file)"})


def _one_value_each(rows: pd.DataFrame, log: ImportLog) -> pd.DataFrame:
    traits = {}
    for name, cells in rows.items():
        by_annotator = unify_spellings(cells)[0].groupby(level=0)
        unclear = by_annotator.nunique() > 1
        if unclear.any():
            log.warn(
                f'"{name}" differs between the rows of {count(unclear.sum(), "annotator")} '
                f"({quoted(unclear.index[unclear])}), so it is left missing for them."
            )
        traits[name] = by_annotator.first().mask(unclear)
    return pd.DataFrame(traits, index=rows.index.dropna().unique())


def _typed(values: pd.Series, log: ImportLog) -> pd.Series:
    """A trait as numbers, if it is an amount."""
    if not is_amount(values):
        return values
    if odd := [value for value in values.dropna().unique() if not is_number(value)]:
        log.warn(
            f'"{values.name}" is read as numbers, so {quoted(odd)} is left missing for '
            f"{count(values.isin(odd).sum(), 'annotator')}. Correct the file, or make the trait "
            "categorical (--categorical)."
        )
    return each_distinct(values.mask(values.isin(odd)), to_number).astype(float)


def pseudonyms(ids: pd.Series, key: str) -> pd.Series:
    """A pseudonym for each id, the same in every import that uses this key."""

    def pseudonym(name: str) -> str:
        return "p-" + hmac.digest(key.encode(), name.encode(), "sha256").hex()[:10]

    return each_distinct(ids, pseudonym).astype("str")
