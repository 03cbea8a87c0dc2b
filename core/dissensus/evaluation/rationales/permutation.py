"""Whether a trait goes with how annotators depart from their peers (ours).

A rationale can't settle that: with few annotators, any trait with many values can serve as an id.
"""

import numpy as np
import pandas as pd
import scipy

from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.significance import MIN_GROUP, UNTESTED, tested_codes, upper_p
from dissensus.dataset import Dataset

COMPONENTS = 16
PERMUTATIONS = 1999
DRAWS_A_TRAIT = 100  # or with many traits, no p could be small enough to pass


def trait_p_values(
    dataset: Dataset, vectors: np.ndarray, seed: int = 0, permutations: int = PERMUTATIONS
) -> pd.Series:
    """Each trait's p, times the number of traits (Bonferroni); NaN if too few have it.

    `vectors` describes each item's text. Profiles are permuted over the annotators, and a trait
    may show in how strict they are, or in which posts they are strict about.
    """
    rng, labels = np.random.default_rng(seed), LabelMatrix.of(dataset)
    permutations = max(permutations, DRAWS_A_TRAIT * len(dataset.traits) - 1)
    departures = _departures(labels, vectors)
    compared = np.bincount(labels.annotator, labels.company() > 0, labels.annotators) > 0
    p = dict.fromkeys(dataset.traits, np.nan)
    for trait in dataset.traits:
        known, design = _design(
            dataset.annotators[trait][compared], dataset.groups(trait)[compared]
        )
        if design.shape[1]:
            orders = rng.permuted(np.tile(np.arange(len(design)), (permutations + 1, 1)), axis=1)
            orders[0] = np.arange(len(design))
            sides = (side[compared][known] for side in departures)
            explained = np.column_stack([_explained(design, orders, side) for side in sides])
            ranks = scipy.stats.rankdata(-explained, "max", axis=0)
            together = -np.log(ranks).sum(axis=1)  # Fisher's combination
            p[trait] = float(upper_p(together[0], together[1:]))
    each = pd.Series(p, dtype=float, name="p").rename_axis("trait")
    return (each * each.count()).clip(upper=1)


def _explained(design: np.ndarray, orders: np.ndarray, departures: np.ndarray) -> np.ndarray:
    """For each order of the profiles, the sum of squares that the trait accounts for."""
    return np.sum([np.square(column[orders] @ departures).sum(1) for column in design.T], axis=0)


def _departures(labels: LabelMatrix, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each annotator's summed residuals, and residuals × text features, in units of their noise."""
    centred = vectors - vectors.mean(axis=0)
    topics = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -COMPONENTS:]
    topics /= np.maximum(topics.std(axis=0), 1e-6)
    strictness, concerns = [], []
    for residuals in labels.residuals(labels.scores()).T:
        own = labels.sparse(residuals)
        noise = np.sqrt(own.power(2).sum(axis=1) + 1)[:, None]
        mean = own.sum(axis=1) / np.bincount(labels.annotator, minlength=labels.annotators)
        strictness.append(own.sum(axis=1)[:, None] / noise)
        concerns.append(labels.sparse(residuals - mean[labels.annotator]) @ topics / noise)
    return np.hstack(strictness), np.hstack(concerns)


def _design(values: pd.Series, groups: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Who can be tested, and an orthonormal basis for the trait among them: ranks, or groups."""
    if pd.api.types.is_numeric_dtype(values):
        known = values.notna().to_numpy()
        columns = values[known].rank().to_numpy()[:, None]
        enough = known.sum() >= MIN_GROUP + values.value_counts().max()
    else:
        codes, names = tested_codes(groups)
        known, enough = codes != UNTESTED, len(names) > 1
        columns = np.eye(len(names))[codes[known]][:, 1:]
    if not enough:
        return known, np.empty((0, 0))
    return known, np.linalg.qr(columns - columns.mean(axis=0))[0]
