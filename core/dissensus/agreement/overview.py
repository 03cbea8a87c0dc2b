"""The numbers in a dataset's overview: one divided item, and who and what is outvoted."""

from dataclasses import dataclass

import pandas as pd

from dissensus.agreement.item_lists import short_example
from dissensus.agreement.items import item_disagreement
from dissensus.agreement.kappa import Rules
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.outvoted import COUNTS, Outvoting
from dissensus.agreement.rates import against_others
from dissensus.data import Dataset

LONGEST_EXAMPLE = 220  # characters, of a post and its context


@dataclass(frozen=True)
class VoteSummary(Outvoting):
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


def summarise_votes(dataset: Dataset, outvoting: Outvoting) -> VoteSummary:
    """Add to `measure_outvoting` what an overview needs, such as an item to show."""
    votes, shared = outvoting.votes, int((dataset.votes().sum(axis=1) > 1).sum())
    example = short_example(dataset, _most_divided(dataset, votes), LONGEST_EXAMPLE)
    return VoteSummary(votes, outvoting.labels, shared, example)


def _most_divided(dataset: Dataset, votes: pd.DataFrame) -> pd.Index:
    """The divided items, or else all; first, those on which a large minority lost."""
    lost, apart = votes.groupby("item")["outvoted"], item_disagreement(dataset)
    minority = (lost.sum() * lost.mean()).reindex(apart.index, fill_value=0)
    table = pd.DataFrame({"minority": minority, "apart": apart})
    if (apart > 0).any():
        table = table[apart > 0]
    return table.sort_values(["minority", "apart"], ascending=False, kind="stable").index


def positive_rates(dataset: Dataset, clusters: pd.Series) -> pd.Series:
    """How often each cluster gives the positive label, on the items that others labelled too."""
    labels, numbers = LabelMatrix.of(dataset), sorted(clusters.unique())
    rates = [against_others(labels, (clusters == number).to_numpy())["own"] for number in numbers]
    return pd.Series(rates, numbers)
