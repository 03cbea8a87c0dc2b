"""The numbers in a dataset's overview: one divided item, and who and what is outvoted."""

from dataclasses import dataclass

import pandas as pd

from dissensus.agreement.items import item_disagreement, texts_of
from dissensus.agreement.kappa import Rules
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.outvoted import COUNTS, Outvoting, measure_outvoting
from dissensus.agreement.rates import against_others
from dissensus.agreement.release import ReleaseEvidence
from dissensus.agreement.significance import LEVEL
from dissensus.data import Dataset

SHORTEST, LONGEST = 50, 220  # characters, of a post and its context that can be read at a glance
NOT_PROSE = r"(?:[@#]|http)\S+\s*"


@dataclass(frozen=True)
class Outline(Outvoting):
    """The outvoted labels, with what an overview says about them.

    Attributes:
        shared: how many items have two votes or more.
        example: the item to show first.
    """

    shared: int
    example: str

    @property
    def tied(self) -> int:
        """How many items have no majority, and so outvote nobody."""
        return self.shared - self.votes["item"].nunique()

    @property
    def by_annotator(self) -> pd.DataFrame:
        """As `labels`, for each annotator who has votes enough for a share to mean something."""
        table = self.votes.groupby("annotator")["outvoted"].agg(**COUNTS)
        return table[table["votes"] >= Rules.min_items]

    def by_group(self, groups: pd.Series) -> pd.DataFrame:
        """As `labels`, for each of a trait's groups."""
        group = groups.reindex(self.votes["annotator"]).set_axis(self.votes.index)
        return self.votes["outvoted"].groupby(group, observed=True).agg(**COUNTS)


def outline_of(dataset: Dataset) -> Outline:
    """Compare every label with its item's majority, and choose an item that shows it."""
    found, shared = measure_outvoting(dataset), int((dataset.votes().sum(axis=1) > 1).sum())
    return Outline(found.votes, found.labels, shared, _example(dataset, found.votes))


def _example(dataset: Dataset, votes: pd.DataFrame) -> str:
    """A divided item that is quick to read, and on which a large minority lost."""
    texts = texts_of(dataset).reindex(columns=["text", "context"]).astype("str").fillna("")
    prose = texts["text"].str.replace(NOT_PROSE, "", regex=True).str.len()
    length = texts["text"].str.len() + texts["context"].str.len()
    lost, apart = votes.groupby("item")["outvoted"], item_disagreement(dataset)
    merits = pd.DataFrame(
        {
            "divided": apart > 0,
            "has text": prose > 0,
            "short": length <= LONGEST,
            "says something": prose >= SHORTEST,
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


def positive_rates(dataset: Dataset, clusters: pd.Series) -> pd.Series:
    """How often each cluster gives the positive label, on the items that others labelled too."""
    labels, numbers = LabelMatrix.of(dataset), sorted(clusters.unique())
    rates = [against_others(labels, (clusters == number).to_numpy())["own"] for number in numbers]
    return pd.Series(rates, numbers)
