"""How often the majority overrules a label, in all and by who gave it."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from dissensus.agreement.kappa import Rules, majority_faced
from dissensus.agreement.majority import NO_MAJORITY, differ, label_bands
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import Dataset
from dissensus.data.traits import MISSING, with_missing

ENOUGH_VOTES = 30  # for a label's share to be worth leading with
COUNTS = {"votes": "size", "outvoted": "sum", "share": "mean"}


def outvoted_labels(dataset: Dataset, rules: Rules | None = None) -> pd.DataFrame:
    """The `item`, `annotator` and `label` of each vote, and whether it was `outvoted`.

    Votes on a tied item, and an item's only vote, are left out.
    """
    majority = majority_faced(LabelMatrix.of_votes(dataset), rules or Rules(ties=dataset.ties))
    rows = dataset.annotations[["item", "annotator", "label"]]
    rows = rows.assign(outvoted=differ(dataset.codes.label, majority, dataset.scale))
    return rows[np.asarray(majority != NO_MAJORITY)]


@dataclass(frozen=True)
class Outvoting:
    """How often each label is outvoted. On a long scale, a "label" is one of its `label_bands`.

    Attributes:
        votes: as `outvoted_labels` gives them.
        labels: for each label, its `votes`, how many were `outvoted`, and that `share`.
    """

    votes: pd.DataFrame
    labels: pd.DataFrame

    @property
    def most_outvoted(self) -> str | None:
        """The label with the highest share, if possible among those that are given often."""
        table = self.labels[self.labels["outvoted"] > 0]
        if (often := table["votes"] >= ENOUGH_VOTES).any():
            table = table[often]
        return str(table["share"].idxmax()) if len(table) else None

    def givers(self, label: str) -> list[str]:
        """The annotators who gave a label."""
        return list(self.votes["annotator"][self.votes["label"] == label].unique())

    def items(
        self, annotators: Collection[str] | None = None, label: str | None = None
    ) -> pd.Index:
        """The items on which these annotators' label lost; first, where most of them lost."""
        rows = self.votes[self.votes["outvoted"]]
        if label is not None:
            rows = rows[rows["label"] == label]
        theirs = rows["annotator"].isin(rows["annotator"] if annotators is None else annotators)
        times = theirs.groupby(rows["item"]).agg(["sum", "mean"])
        return times[times["sum"] > 0].sort_values(["sum", "mean"], ascending=False).index


def measure_outvoting(dataset: Dataset, rules: Rules | None = None) -> Outvoting:
    """Count the outvoted votes by label. The votes may be anonymous."""
    votes, bands = outvoted_labels(dataset, rules), label_bands(dataset.scale)
    votes = votes.assign(label=pd.Categorical(votes["label"].map(bands), bands.unique()))
    return Outvoting(votes, votes.groupby("label", observed=True)["outvoted"].agg(**COUNTS))


def compare_outvoting(
    outvoting: Outvoting, groups: pd.Series, min_group: int = MIN_GROUP
) -> pd.DataFrame:
    """Each `group`'s share of outvoted votes for each `label`, beside everyone else's.

    Returns:
        The `annotators` who gave the label, their `votes`, `outvoted` and `share`; the same four
        with `other_` for everyone else; and the `difference` in share. Where both sides have
        `min_group` annotators it has a 95% interval, `low` to `high`, and a `p`, with the annotator
        as the unit. They don't allow for harder items or for trying many groups, so are no verdict.
    """
    by_person = outvoting.votes.groupby(["label", "annotator"], observed=True)["outvoted"]
    people = by_person.agg(votes="size", outvoted="sum").astype(float).reset_index()
    votes, outvoted = people["votes"], people["outvoted"]
    terms = people[["votes", "outvoted"]].assign(
        annotators=1, votes_squared=votes**2, outvoted_squared=outvoted**2, product=votes * outvoted
    )
    group = with_missing(groups).reindex(people["annotator"]).array
    own = terms.groupby([group, people["label"]], observed=True).sum()
    own = own.rename_axis(["group", "label"])
    others = own.groupby("label", observed=True).transform("sum") - own
    (table, variance), (rest, rest_variance) = _shares(own), _shares(others)
    table = table.join(rest.add_prefix("other_"))
    fewest = np.minimum(own["annotators"], others["annotators"])
    enough = (fewest >= max(min_group, 2)) & (own.index.get_level_values("group") != MISSING)
    freedom, error = fewest.where(enough) - 1, np.sqrt(variance + rest_variance)
    difference, margin = table["share"] - table["other_share"], stdtrit(freedom, 0.975) * error
    p = 2 * stdtr(freedom, -abs(difference) / error)
    low, high = (difference - margin).clip(lower=-1), (difference + margin).clip(upper=1)
    return table.assign(difference=difference, low=low, high=high, p=p)


def _shares(sums: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """The counts with the outvoted share, and that share's variance, from sums over annotators."""
    n, votes, outvoted = sums["annotators"], sums["votes"], sums["outvoted"]
    share = outvoted / votes
    squares = sums["outvoted_squared"] - 2 * share * sums["product"]
    squares += share**2 * sums["votes_squared"]
    between_people = n / (n - 1) * squares / votes**2
    # At least the binomial variance, or a few people who are never outvoted would give 0.
    smoothed = (outvoted + 1) / (votes + 2)
    variance = np.maximum(between_people, smoothed * (1 - smoothed) / (votes + 2))
    counts = sums[["annotators", "votes", "outvoted"]].astype(int)
    return counts.assign(share=share), variance
