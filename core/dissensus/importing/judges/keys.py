"""Which item each row of a judge's file is about."""

import pandas as pd

from dissensus.data import Dataset, DissensusError
from dissensus.data.wording import count, quoted
from dissensus.importing.names import named, named_as
from dissensus.importing.posts import Warn
from dissensus.importing.values import each_distinct, is_number, plain


def by_item(table: pd.DataFrame, dataset: Dataset, where: str, warn: Warn) -> pd.DataFrame:
    """The file's rows for the dataset's items, indexed by item. An item may have several."""
    key, items = _find_key(table, dataset, where)
    if unmatched := len(table) - items.index.nunique():
        warn(f"Left out {count(unmatched, 'row')} of {where} about items that the dataset lacks.")
    table = table.drop(columns=key).loc[items.index].set_axis(pd.Index(items, name="item"))
    which = named(table, ("model", "judge", "model name", "prompt", "annotator"))
    answers = named_as("label", table) or named(table, ("prediction", "response", "output"))
    if table.index.has_duplicates and which and answers:  # a row for each item and judge
        by_judge = table.groupby(which[0])[answers[0]]
        return pd.concat([cells.to_frame(str(name)) for name, cells in by_judge])
    return table.drop(columns=[column for column in which if table[column].nunique() == 1])


def _find_key(table: pd.DataFrame, dataset: Dataset, where: str) -> tuple[str, pd.Series]:
    """The column that says which item a row is about, and the items of the rows that have one."""
    ids = dataset.items.index.to_series()
    by_id = ids.set_axis(ids.map(plain))
    by_id = by_id if by_id.index.is_unique else ids
    found = {}
    for column in [*named_as("item", table), *table]:
        cells = table[column]
        # Scores and row numbers can coincide with ids that are small numbers.
        is_key = column == table.columns[0] or column in named_as("item", table)
        if is_key or not all(map(is_number, cells.dropna().head(100))):
            as_written = cells.where(cells.isin(ids))
            found[column] = as_written.fillna(each_distinct(cells, plain).map(by_id)).dropna()
    for column in named_as("text", table) if dataset.has_text else ():
        by_text = ids.set_axis(dataset.items["text"]).rename("item")
        matched = table[[column]].dropna().join(by_text, on=column)["item"].dropna()
        _forget_other_numberings(found, matched)
        found[column] = matched
    for column in named_as("item", table):
        if 2 * found[column].nunique() > max(each.nunique() for each in found.values()):
            return column, found[column]
    key = max(found, key=lambda column: found[column].nunique())
    if found[key].empty:
        raise DissensusError(
            f"No column of {where} holds this dataset's item ids, such as {quoted(ids[:2])}, or "
            f"its texts. Its columns are {quoted(table.columns)}."
        )
    return key, found[key]


def _forget_other_numberings(by_column: dict[str, pd.Series], by_text: pd.Series) -> None:
    """Forget any column of ids whose rows mostly have the texts of other items."""
    pairs = set(by_text.items())
    for column, items in by_column.items():
        shared = items[items.index.isin(by_text.index)]
        if sum(pair in pairs for pair in shared.items()) < len(shared) / 2:
            by_column[column] = items.head(0)
