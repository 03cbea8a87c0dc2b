"""Labels in the forms that people release or train on, a table each.

On an ordinal scale, they also have the `median`, `mean` and `spread` of the votes.
"""

import numpy as np
import pandas as pd
from scipy.special import betainc

from dissensus.agreement.items import describe_votes
from dissensus.agreement.majority import NO_MAJORITY, averages, firmness, majority_labels, winners
from dissensus.agreement.matrix import vote_patterns
from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import Dataset, DissensusError, Scale
from dissensus.data.dataset import ITEM_ROLES

DRAWS = 4000


def majority_table(dataset: Dataset) -> pd.DataFrame:
    """Each item's `majority` under the tie rule, its `firmness`, and its votes for each label."""
    return _about_items(dataset).join(_majorities(dataset))


def aggregate_table(dataset: Dataset) -> pd.DataFrame:
    """The columns of the majority and the soft table together, without the items' own."""
    table = _majorities(dataset).astype({"firmness": "str"})
    table.insert(0, "votes", dataset.votes().sum(axis=1))
    return table.join(dataset.vote_shares().add_prefix("share_"))


def _majorities(dataset: Dataset) -> pd.DataFrame:
    firm = firmness(dataset).rename(columns={"state": "firmness"})[["firmness", "holds"]]
    votes = dataset.votes()
    parts = [averages(votes, dataset.scale), firm, votes.add_prefix("votes_")]
    return majority_labels(dataset).to_frame().join(parts)


def _about_items(dataset: Dataset) -> pd.DataFrame:
    return dataset.items.filter(ITEM_ROLES)


def soft_table(dataset: Dataset) -> pd.DataFrame:
    """Each item's number of `votes`, and each label's share of them."""
    votes = dataset.votes()
    parts = [votes.sum(axis=1).rename("votes"), averages(votes, dataset.scale)]
    return _about_items(dataset).join([*parts, dataset.vote_shares().add_prefix("share_")])


def group_table(dataset: Dataset, trait: str) -> pd.DataFrame:
    """For each item and each group that saw it: its `majority`, `votes`, and each label's share.

    A group's own majority needs two votes. Groups of under five annotators are left out, since
    their labels would be those of people who can be named.
    """
    dataset.refuse_confidential()
    groups = dataset.groups(trait)
    groups = groups.where(groups.groupby(groups, observed=True).transform("size") >= MIN_GROUP)
    if groups.isna().all():
        raise DissensusError(f'No group of "{trait}" has {MIN_GROUP} annotators.')
    rows = dataset.annotations.assign(group=groups.array[dataset.codes.annotator])
    votes = rows.groupby(["item", "group", "label"], observed=True).size().unstack(fill_value=0)
    votes = votes.reindex(columns=list(dataset.scale.labels), fill_value=0)
    size = votes.sum(axis=1)
    winner = np.where(size > 1, winners(votes.to_numpy(), dataset.scale, dataset.ties), NO_MAJORITY)
    majority = pd.Categorical.from_codes(winner, votes.columns)
    table = pd.DataFrame({"majority": majority, "votes": size}).join(averages(votes, dataset.scale))
    return table.join(votes.div(size, axis=0).add_prefix("share_")).join(_about_items(dataset))


def worth_another_label(dataset: Dataset) -> pd.DataFrame:
    """The labelled items, first those where more labels would do most.

    `worth` is the share of all annotators by which the true favourite is expected to beat the
    label now in the lead, given the votes and a flat prior. A 1–1 tie ranks above a 6–6 one,
    which more labels would only confirm as a split. On a long scale it is how far the true median
    is expected to be from the present one, as a share of the scale's length.
    """
    votes = dataset.votes()
    votes = votes[votes.any(axis=1)]
    scale = dataset.scale
    prior = 2 / len(scale)  # two votes' worth, however many labels there are
    worth = _median_error(votes, scale, prior) if scale.is_long else _leader_error(votes, prior)
    table = _about_items(dataset).loc[votes.index]
    table = table.assign(votes=describe_votes(votes, scale), worth=worth)
    return table.join(averages(votes, scale)).sort_values("worth", ascending=False, kind="stable")


def _leader_error(votes: pd.DataFrame, prior: float) -> np.ndarray:
    patterns, which, _ = vote_patterns(-np.sort(-votes.to_numpy(), axis=1))
    shares = (np.random.default_rng(0).dirichlet(each + prior, DRAWS) for each in patterns)
    return np.array([(draws.max(axis=1) - draws[:, 0]).mean() for draws in shares])[which]


def _median_error(votes: pd.DataFrame, scale: Scale, prior: float) -> np.ndarray:
    """The expected distance from the present median to the true one, over the scale's length.

    The share of all annotators at or below a label follows a beta distribution. The true median is
    above that label if the share is under a half.
    """
    so_far = (votes.to_numpy() + prior).cumsum(axis=1)
    above = betainc(so_far[:, :-1], so_far[:, -1:] - so_far[:, :-1], 0.5)
    chances = -np.diff(above, axis=1, prepend=1, append=0)
    gaps = abs(scale.numbers - averages(votes, scale)[["median"]].to_numpy())
    return (chances * gaps).sum(axis=1) / np.ptp(scale.numbers)
