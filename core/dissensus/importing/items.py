"""Items: their ids, and one text, context and split for each."""

import hashlib
import json
from collections.abc import Sequence
from itertools import chain

import pandas as pd

from dissensus.data.wording import count, quoted
from dissensus.importing.extras import out_of_the_way
from dissensus.importing.ledger import Ledger
from dissensus.importing.recipe import Recipe
from dissensus.importing.shapes import key_of

LONGEST_ID = 48


def item_ids(rows: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """Each row's item: the columns' values, or a hash of them where those are long or unclear."""
    if len(columns) == 1 and not rows[columns[0]].str.len().max() > LONGEST_ID:
        return rows[columns[0]].rename("item")
    key = key_of(rows, columns)
    distinct = rows[list(columns)].fillna("").set_axis(key)[~key.duplicated().array]
    parts = {number: values for number, *values in distinct.itertuples() if any(values)}
    cells = chain.from_iterable(parts.values())
    readable = all(len(cell) <= LONGEST_ID and "/" not in cell for cell in cells)
    id_of = "/".join if readable else _hash
    ids = {number: id_of(values) for number, values in parts.items()}
    return key.map(ids).astype("str").rename("item")


def items_table(
    rows: pd.DataFrame, item: pd.Series, recipe: Recipe, extras: Sequence[str], ledger: Ledger
) -> pd.DataFrame:
    """A row for each item. Where its rows differ in text, context or split, the commonest wins."""
    table = out_of_the_way(rows[list(extras)])
    for role in ("split", "context", "text"):
        if not (column := getattr(recipe, role)):
            continue
        values = rows[column]
        unclear = values.groupby(item).nunique() > 1
        if unclear.any():
            ledger.warn(
                f"The {role} differs between the rows of {count(unclear.sum(), 'item')} "
                f"({quoted(unclear.index[unclear], most=3)}); the most common is kept. "
                f"Check that {quoted(recipe.item or ())} identifies an item."
            )
            pairs = pd.DataFrame({"item": item, "value": values}).value_counts().sort_index()
            common = pairs.sort_values(kind="stable").reset_index().groupby("item")["value"].last()
            values = item.map(common)
        table.insert(0, role, values)
    return table.groupby(item).first()


def _hash(values: list[str]) -> str:
    return hashlib.blake2b(json.dumps(values).encode(), digest_size=7).hexdigest()
