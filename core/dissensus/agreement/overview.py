"""The numbers in a dataset's overview: one divided item, and who and what is outvoted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dissensus.agreement.items import item_disagreement, texts_of
from dissensus.agreement.kappa import Rules
from dissensus.agreement.outvoted import outvoted_labels
from dissensus.agreement.release import ReleaseEvidence
from dissensus.agreement.significance import LEVEL
from dissensus.data import Dataset, Scale

SHORTEST, LONGEST = 30, 220  # characters, of a post and its context that can be read at a glance
BANDS = 5


@dataclass(frozen=True)
class Outvoting:
    """How often the majority overrules a label.

    Attributes:
        rows: `outvoted_labels`. On a long scale each `label` is replaced by its fifth of the scale.
        shared: how many items have two votes or more.
        example: the item to show first.
    """

    rows: pd.DataFrame
    shared: int
    example: str

    @property
    def tied(self) -> int:
        """How many items have no majority, and so outvote nobody."""
        return self.shared - self.rows["item"].nunique()

    @property
    def by_label(self) -> pd.DataFrame:
        """Each label's `votes`, how many were `outvoted`, and that `share`."""
        return self._by(self.rows["label"])

    @property
    def by_annotator(self) -> pd.DataFrame:
        """The same for each annotator who has labels enough for a share to mean something."""
        table = self._by(self.rows["annotator"])
        return table[table["votes"] >= Rules.min_items]

    def by_group(self, groups: pd.Series) -> pd.DataFrame:
        """The same for each of a trait's groups."""
        return self._by(groups.reindex(self.rows["annotator"]).set_axis(self.rows.index))

    def items_where(self, column: str, values: list[str]) -> pd.Index:
        """The items on which these labels or annotators were outvoted, most often first."""
        rows = self.rows[self.rows["outvoted"] & self.rows[column].isin(values)]
        return rows.groupby("item").size().sort_values(ascending=False, kind="stable").index

    def _by(self, keys: pd.Series) -> pd.DataFrame:
        outvoted = self.rows["outvoted"].groupby(keys, observed=True)
        return outvoted.agg(votes="size", outvoted="sum", share="mean")


def count_outvoting(dataset: Dataset) -> Outvoting:
    """Compare every label with its item's majority, and choose an item that shows it."""
    rows = dataset.annotations.head(0).assign(outvoted=False)
    if shared := int((dataset.votes().sum(axis=1) > 1).sum()):
        rows = outvoted_labels(dataset)
    bands = label_bands(dataset.scale)
    labels = pd.Categorical(rows["label"].map(bands), bands.unique())
    return Outvoting(rows.assign(label=labels), shared, _example(dataset, rows))


def label_bands(scale: Scale) -> pd.Series:
    """For each label, itself; on a long scale, the fifth that it lies in, such as `0 to 19`."""
    labels = pd.Series(scale.labels, scale.labels)
    if not scale.is_long:
        return labels
    bands = labels.groupby(np.minimum((scale.positions.round(9) * BANDS).astype(int), BANDS - 1))
    low, high = bands.transform("first"), bands.transform("last")
    return low.where(low == high, low + " to " + high)


def _example(dataset: Dataset, rows: pd.DataFrame) -> str:
    """A divided item that is quick to read, and on which a large minority lost."""
    texts = texts_of(dataset).reindex(columns=["text", "context"]).astype("str").fillna("")
    length, context = texts["text"].str.len(), texts["context"].str.len()
    lost, apart = rows.groupby("item")["outvoted"], item_disagreement(dataset)
    merits = pd.DataFrame(
        {
            "divided": apart > 0,
            "has text": length > 0,
            "readable": (length >= SHORTEST) & (length + context <= LONGEST),
            "minority": (lost.sum() * lost.mean()).reindex(texts.index, fill_value=0),
            "apart": apart,
        }
    )
    return merits.sort_values(list(merits), ascending=False, kind="stable").index[0]


def unequal_trait(evidence: ReleaseEvidence) -> str | None:
    """Of the traits whose groups the majority represents unequally, the one with the widest gap.

    It goes by the test that is corrected for trying every trait.
    """
    found = evidence.traits[evidence.traits["kappa_p"] <= LEVEL]
    return found["kappa_gap"].idxmax() if len(found) else None
