"""Any list of items as people read it: each post with its votes, and who gave which label."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from dissensus.agreement.items import describe_votes, item_disagreement, texts_of
from dissensus.agreement.majority import majority_labels
from dissensus.data import Dataset


def list_items(
    dataset: Dataset,
    items: Sequence[str] | pd.Index,
    *,
    search: str = "",
    by_disagreement: bool = False,
) -> pd.DataFrame:
    """Some items with their texts, `votes` in words, `majority` and `disagreement`.

    Args:
        items: in the order to list them. Those that the dataset lacks are left out.
        search: keeps the items whose id, text or context holds this, in any case.
        by_disagreement: puts the items that people disagree on most first.
    """
    wanted = pd.Index(items, name="item").unique()
    table = texts_of(dataset).loc[wanted[wanted.isin(dataset.items.index)]]
    if search := search.strip().casefold():
        cells = table.reset_index().fillna("")
        found = [cells[name].str.casefold().str.contains(search, regex=False) for name in cells]
        table = table[np.any(found, axis=0)]
    table = table.assign(
        votes=describe_votes(dataset.votes().loc[table.index], dataset.scale),
        majority=majority_labels(dataset).reindex(table.index),
        disagreement=item_disagreement(dataset).reindex(table.index),
    )
    if by_disagreement:
        return table.sort_values("disagreement", ascending=False, kind="stable")
    return table


def labels_of(dataset: Dataset, item: str, first: Collection[str] = ()) -> pd.DataFrame:
    """Each annotator's `label` on an item, with their traits. Those in `first` come first."""
    rows = dataset.annotations
    labels = rows.loc[rows["item"] == item, ["annotator", "label"]].astype("str")
    table = labels.set_index("annotator").join(dataset.annotators)
    return table.iloc[np.argsort(~table.index.isin(first), kind="stable")]
