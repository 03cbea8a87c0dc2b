"""Whether clusters follow a trait, or only who was given which items."""

import numpy as np
import pandas as pd

from dissensus.agreement.assignment import BEYOND_TESTING, assignment_ratio
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.significance import LEVEL, upper_p
from dissensus.clustering.clusters import Clustering
from dissensus.clustering.matching import ami
from dissensus.dataset import Dataset

LINKED = "linked"
ASSIGNMENT = "explained by who was given which items"
NOT_LINKED = "no evidence of a link"
TOO_FEW = "matches, but among too few annotators to test"
CONFOUNDED = "can't be tested: its groups were given different items"
DERIVED = "not tested: found in these same labels"
UNDEFINED = "can't be tested: a single group or cluster"

PERMUTATIONS = 999


def trait_links(
    dataset: Dataset, clustering: Clustering, shuffled: list[np.ndarray], seed: int = 0
) -> pd.DataFrame:
    """The clustering's table of traits, with a test of each.

    Adds `shuffled_ami`, the mean over clusterings of shuffled labels; `p`, the larger of that
    null's and that from permuting profiles; `corrected_p` across the traits; the `assignment`
    ratio; and a `reading`.
    """
    labels, rng = LabelMatrix.of(dataset), np.random.default_rng(seed)
    table, clusters = clustering.traits.copy(), clustering.clusters.to_numpy()
    table["assignment"] = [assignment_ratio(labels, dataset.groups(trait)) for trait in table.index]
    reading = pd.Series(
        np.select(
            [
                table.index.isin(dataset.derived),
                table["ami"].isna(),
                table["assignment"] > BEYOND_TESTING,
            ],
            [DERIVED, UNDEFINED, CONFOUNDED],
            NOT_LINKED,
        ),
        table.index,
        dtype="str",
    )
    tested = table.index[reading == NOT_LINKED]
    if tested.empty:
        return table.assign(shuffled_ami=np.nan, p=np.nan, corrected_p=np.nan, reading=reading)

    # Each null is draws × traits, with what was observed as its first row.
    by_shuffle, by_profile = [], []
    for trait in tested:
        groups = pd.factorize(dataset.groups(trait))[0]
        known = groups >= 0
        by_shuffle.append(ami(np.array([clusters, *shuffled])[:, known], groups[known]))
        profiles = rng.permuted(np.tile(groups[known], (PERMUTATIONS + 1, 1)), axis=1)
        profiles[0] = groups[known]
        by_profile.append(ami(profiles, clusters[known]))
    shuffle, profile = np.array(by_shuffle).T, np.array(by_profile).T
    p = np.maximum(upper_p(shuffle[0], shuffle[1:]), upper_p(profile[0], profile[1:]))
    beats_shuffle, beats_profiles = _corrected(shuffle), _corrected(profile)
    corrected = np.maximum.reduce([p, beats_shuffle, beats_profiles])
    matched = (beats_profiles <= LEVEL) & (upper_p(shuffle[0], shuffle[1:]) > LEVEL)
    matched &= shuffle[1:].mean(axis=0) >= shuffle[0] / 2  # not merely a near miss
    exact = shuffle[0] > 0.99
    reading[tested] = np.select(
        [corrected <= LEVEL, matched, exact], [LINKED, ASSIGNMENT, TOO_FEW], NOT_LINKED
    )
    columns = {"shuffled_ami": shuffle[1:].mean(axis=0), "p": p, "corrected_p": corrected}
    return table.join(pd.DataFrame(columns, tested)).assign(reading=reading)


def _corrected(draws: np.ndarray) -> np.ndarray:
    """Each trait against the most extreme of all traits in each draw (Westfall and Young)."""
    z = (draws - draws.mean(axis=0)) / np.maximum(draws.std(axis=0), 1e-9)
    return upper_p(z[0], z[1:].max(axis=1, keepdims=True))
