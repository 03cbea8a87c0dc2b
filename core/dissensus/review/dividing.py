"""Which group, and which posts, would set a panel apart from the whole pool.

It reads only a run's stored predictions, so it answers before the model has loaded. Those cover
only the annotators who labelled each post, so it is an estimate, for `Jury.flips` to confirm.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.agreement.majority import differ
from dissensus.agreement.significance import MIN_GROUP
from dissensus.evaluation.held_out import HeldOut
from dissensus.models.prediction import decide

BORNE_OUT = 0.5  # added to a flip for each side whose annotators really voted as predicted


class Division(NamedTuple):
    """The group that departs most from the pool.

    Attributes:
        gap: the share of the votes that a panel of it moves, on an average post.
        posts: the held-out items, those that such a panel would flip most clearly first.
    """

    group: str
    gap: float
    posts: pd.Index


def widest_division(held_out: HeldOut, groups: pd.Series) -> Division:
    """The group that departs most from the pool, among those of `MIN_GROUP` or more if any are.

    Args:
        groups: of the annotators who can be seated; at least one.
    """
    dataset, pool = held_out.dataset, held_out.prediction.pool
    item, annotator, label = dataset.codes
    departure = pd.DataFrame(held_out.prediction.individual.probabilities - pool.shares[item])
    offsets = departure.groupby(annotator).mean()  # how each annotator departs on any post
    on_the_post = departure - offsets.loc[annotator].to_numpy()
    group_of = groups.astype("str").reindex(dataset.annotators.index).to_numpy()

    def shift_of(name: str) -> np.ndarray:
        """Posts × labels: the members' mean offset, and what those who labelled each post add."""
        members = group_of == name
        usual = offsets[members[offsets.index]].mean().fillna(0).to_numpy()
        own = on_the_post[members[annotator]].groupby(item[members[annotator]]).mean()
        return usual + own.reindex(range(len(dataset.items)), fill_value=0).to_numpy()

    sizes = groups.astype("str").value_counts().sort_index()
    names = sizes.index[sizes >= min(MIN_GROUP, sizes.max())]
    gaps = {name: float(np.abs(shift_of(name)).sum(axis=1).mean() / 2) for name in names}
    group = max(gaps, key=gaps.__getitem__)

    shares = (pool.shares + shift_of(group)).clip(1e-9)
    shares /= shares.sum(axis=1, keepdims=True)
    verdict, rows = decide(shares, dataset.scale), np.arange(len(shares))
    gap = np.abs(shares - pool.shares).sum(axis=1) / 2
    if dataset.scale.kind == "ordinal":
        clarity = gap
    else:  # the narrower of the two sides' leads
        clarity = np.minimum(
            shares[rows, verdict] - shares[rows, pool.label],
            pool.shares[rows, pool.label] - pool.shares[rows, verdict],
        )
    theirs = (group_of == group)[annotator]
    agreeing = np.where(differ(label, verdict[item], dataset.scale), -1, 1)[theirs]
    group_did = np.bincount(item[theirs], agreeing, len(rows)) > 0
    pool_did = (held_out.majority >= 0) & ~held_out.wrong
    flip = 1 + clarity.clip(0) + BORNE_OUT * group_did + BORNE_OUT * pool_did
    score = np.where(differ(verdict, pool.label, dataset.scale), flip, gap)
    return Division(group, gaps[group], dataset.items.index[np.argsort(-score, kind="stable")])
