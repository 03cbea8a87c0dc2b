"""Any list of items as people read it: each post with its votes, and who gave which label."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from dissensus.agreement.items import describe_votes, item_disagreement, texts_of
from dissensus.agreement.majority import label_bands, majority_labels
from dissensus.agreement.matrix import LabelMatrix
from dissensus.data import Dataset

MOST_TRIED = 1_000  # items, as an example
SHORTEST = 50  # characters, of a post that says something
NOT_PROSE = r"(?:[@#]|http)\S+\s*"


def list_items(
    dataset: Dataset,
    items: Sequence[str] | pd.Index,
    *,
    search: str = "",
    by_disagreement: bool = False,
    annotators: Collection[str] = (),
    more: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Some items with their texts, `votes` in words, `majority` and `disagreement`.

    Args:
        items: in the order to list them. Those that the dataset lacks are left out.
        search: keeps the items whose id, text or context holds this, in any case.
        by_disagreement: puts the items that people disagree on most first.
        annotators: adds `their_votes`, unless these are everyone.
        more: further columns, indexed by item. One that is named like a column of the votes
            takes its place.
    """
    wanted = pd.Index(list(items), dtype="str").unique()
    table = texts_of(dataset).loc[wanted[wanted.isin(dataset.items.index)]].astype("str")
    table = table.rename_axis("item")
    if search := search.strip().casefold():
        cells = table.reset_index().fillna("")
        found = [cells[name].str.casefold().str.contains(search, regex=False) for name in cells]
        table = table[np.any(found, axis=0)]
    votes, disagreement = dataset.votes(), item_disagreement(dataset)[table.index]
    if by_disagreement:
        table = table.loc[disagreement.sort_values(ascending=False, kind="stable").index]
    columns = {}
    chosen = dataset.annotators.index.isin(list(annotators))
    if chosen.any() and not chosen.all():
        theirs = LabelMatrix.of(dataset).only(chosen[dataset.codes.annotator]).votes()
        theirs = pd.DataFrame(theirs, votes.index, votes.columns).loc[table.index]
        columns["their_votes"] = describe_votes(theirs, dataset.scale)
    columns["votes"] = describe_votes(votes.loc[table.index], dataset.scale)
    columns["majority"] = majority_labels(dataset)[table.index]
    columns["disagreement"] = disagreement
    if more is not None:
        more = more[~more.index.duplicated()].drop(columns=[*table, "item"], errors="ignore")
        table = table.join(more).rename_axis("item")
    own = {name: column for name, column in columns.items() if name not in table}
    return table.assign(**{name: column.reindex(table.index) for name, column in own.items()})


def labels_of(dataset: Dataset, item: str, first: Collection[str] = ()) -> pd.DataFrame:
    """Each annotator's `label` on an item, with their traits. Those in `first` come first.

    A trait that is itself called "label" becomes "label (trait)".
    """
    rows = dataset.annotations
    labels = rows.loc[rows["item"] == item, ["annotator", "label"]].astype("str")
    traits = dataset.annotators.rename(columns={"label": "label (trait)"})
    table = labels.set_index("annotator").join(traits)
    return table.iloc[np.argsort(~table.index.isin(list(first)), kind="stable")]


def items_labelled_by(dataset: Dataset, annotators: Collection[str]) -> pd.Index:
    """The items that any of these annotators labelled; those that most of them did come first."""
    rows = dataset.annotations
    times = rows[rows["annotator"].isin(list(annotators))].groupby("item").size()
    return times.sort_values(ascending=False, kind="stable").index


def items_with_labels(dataset: Dataset, labels: Sequence[str]) -> pd.Index:
    """The items that got all of these labels, or fifths of a long scale; the most divided first."""
    votes = dataset.votes().T.groupby(label_bands(dataset.scale)).sum().T
    apart = item_disagreement(dataset)[votes[list(labels)].all(axis=1)]
    return apart.sort_values(ascending=False, kind="stable").index


def short_example(dataset: Dataset, items: Sequence[str] | pd.Index, length: int = 180) -> str:
    """The first of some items that can be read at a glance, or else the nearest to that.

    Its text and context fit in `length` characters, and it says more than names and links.
    """
    texts = texts_of(dataset).loc[list(items[:MOST_TRIED])]
    texts = texts.reindex(columns=["text", "context"]).astype("str").fillna("")
    prose = texts["text"].str.replace(NOT_PROSE, "", regex=True).str.len()
    size = texts["text"].str.len() + texts["context"].str.len()
    merits = pd.DataFrame({"text": prose > 0, "short": size <= length, "prose": prose >= SHORTEST})
    return str(merits.sort_values(list(merits), ascending=False, kind="stable").index[0])
