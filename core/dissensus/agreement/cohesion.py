"""Whether a group agrees more with itself than with others (GRASP; Prabhakaran et al. 2024)."""

import math

import numpy as np
import pandas as pd

from dissensus.agreement.alpha import alpha_of, coincidences, distances_at, level_of
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.significance import MIN_GROUP, corrected, tested_codes, two_sided_p
from dissensus.data import Dataset, Scale

INDICES = ["irr", "xrr", "association"]
NEAR_ZERO = 0.05


def measure_cohesion(
    dataset: Dataset,
    trait: str,
    crossed_with: str | None = None,
    *,
    min_group: int = MIN_GROUP,
    permutations: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """How much each group of two or more agrees with itself, and with everyone else.

    Columns: `irr` (alpha within it), `xrr` (its reliability against everyone else) and their ratio,
    `association`.

    Each has a two-sided p, corrected across the groups, unless it is small or was found in these
    labels. It is the larger of two: from permuting whole profiles, which allows for individual
    strictness, and from shuffling within items, which allows for who was given which.
    Association is tested by the difference, since the ratio is unstable where XRR is near zero.
    """
    labels, rng = LabelMatrix.of(dataset), np.random.default_rng(seed)
    codes, names = tested_codes(dataset.groups(trait, crossed_with), 2)
    large = np.bincount(codes[codes >= 0], minlength=len(names)) >= min_group
    everyone = labels.votes()
    permutations = permutations or max(399, 80 * large.sum())  # enough to survive the correction

    def indices(group: np.ndarray) -> np.ndarray:
        # The first block collects the annotators who are in none of these groups.
        cell = ((group + 1) * labels.items + labels.item) * len(labels.scale) + labels.label
        votes = np.bincount(cell, minlength=(len(names) + 1) * everyone.size)
        sides = votes.reshape(-1, *everyone.shape)[1:]
        return np.reshape([_indices(own, everyone - own, labels.scale) for own in sides], (-1, 3))

    actual = codes[labels.annotator]
    observed = indices(actual)
    table = pd.DataFrame(observed, pd.Index(names, name="group"), INDICES)
    table["association"] = table["irr"] / table["xrr"].where(table["xrr"] > NEAR_ZERO)
    if names and not {trait, crossed_with} & set(dataset.derived):
        profiles = [indices(rng.permutation(codes)[labels.annotator]) for _ in range(permutations)]
        shuffled = [indices(actual[labels.shuffle(rng)]) for _ in range(permutations)]
        p = np.maximum(*(two_sided_p(observed, np.array(null)) for null in (profiles, shuffled)))
        for column, name in enumerate(INDICES):
            table[f"{name}_p"] = corrected(pd.Series(p[:, column], table.index).where(large))
    return table


def cross_reliability(first: np.ndarray, second: np.ndarray, scale: Scale) -> float:
    """XRR between two sides' votes (items × labels), on the items that both rated."""
    ones = np.ones(len(scale))
    sizes = first @ ones, second @ ones
    both = (sizes[0] > 0) & (sizes[1] > 0)
    totals = both @ first, both @ second
    distances = distances_at(level_of(scale), scale, totals[0] + totals[1])
    expected = totals[0] @ distances @ totals[1]
    if expected <= 0 or both.sum() < 2:  # like alpha, it is 0 on one item whatever the votes
        return math.nan
    weight = both * (sizes[0] + sizes[1])
    each = ((first @ distances) * second) @ ones / np.maximum(sizes[0] * sizes[1], 1)
    observed = each @ weight / weight.sum()
    return float(1 - observed / (expected / totals[0].sum() / totals[1].sum()))


def _indices(own: np.ndarray, others: np.ndarray, scale: Scale) -> tuple[float, float, float]:
    own, others = own.astype(float), others.astype(float)
    items = np.count_nonzero(own @ np.ones(len(scale)) > 1)
    irr = alpha_of(coincidences(own), scale, level_of(scale)) if items > 1 else math.nan
    xrr = cross_reliability(own, others, scale)
    return irr, xrr, irr - xrr
