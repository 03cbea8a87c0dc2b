"""Whether an item's majority would survive another draw of annotators."""

from functools import cache

import numpy as np
import pandas as pd

from dissensus.agreement.majority import NO_MAJORITY, winners
from dissensus.dataset import Dataset

FIRM = 0.9
RESAMPLES = 20_000
STATES = ["firm", "fragile", "tied", "single label"]


def firmness(dataset: Dataset) -> pd.DataFrame:
    """For each labelled item, the chance that its majority `holds` when its votes are resampled.

    Its `state` is firm at 90% or more, else fragile; or it is tied, or has a single label.
    """
    votes = dataset.votes()
    votes = votes[votes.any(axis=1)]
    ranked = -np.sort(-votes.to_numpy(), axis=1)
    patterns, which = np.unique(ranked[:, ranked.any(axis=0)], axis=0, return_inverse=True)
    holds = np.array([_survival(tuple(pattern[pattern > 0])) for pattern in patterns])[which]
    single, tied = ranked.sum(axis=1) == 1, winners(ranked) == NO_MAJORITY
    state = np.select([single, tied, holds >= FIRM], [3, 2, 0], 1)
    return pd.DataFrame(
        {
            "holds": np.where(state < 2, holds, np.nan),
            "state": pd.Categorical.from_codes(state, STATES),
        },
        index=votes.index,
    )


@cache
def _survival(votes: tuple[int, ...]) -> float:
    """How often the first of these counts is still the strict winner."""
    total = sum(votes)
    drawn = np.random.default_rng(0).multinomial(total, np.array(votes) / total, RESAMPLES)
    return float((winners(drawn) == 0).mean())
