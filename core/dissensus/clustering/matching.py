"""How well partitions match: 0 is chance, and 1 is the same partition.

The values are scikit-learn's. It takes milliseconds a pair, and one verdict needs thousands.
"""

import numpy as np
from scipy.special import comb, gammaln, xlogy

from dissensus.data.dataset import tally


def match(clusters: np.ndarray, groups: np.ndarray) -> tuple[float, float, int]:
    """ARI and AMI between two partitions, and on how many annotators; NaN if either is one lump.

    A negative group is a missing one.
    """
    first, second = clusters[groups >= 0], groups[groups >= 0]
    if min(len(np.unique(first)), len(np.unique(second))) < 2:
        return np.nan, np.nan, len(first)
    return ari(first, second), float(ami(first[None], second)[0]), len(first)


def ari(first: np.ndarray, second: np.ndarray) -> float:
    """The adjusted Rand index (Hubert and Arabie 1985)."""
    [table] = _tables(first[None], second)
    both, own, other = (comb(x, 2).sum() for x in (table, table.sum(axis=1), table.sum(axis=0)))
    if both == own == other:
        return 1.0
    chance = own * other / comb(len(first), 2)
    return float((both - chance) / ((own + other) / 2 - chance))


def ami(draws: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The adjusted mutual information (Vinh et al. 2010) of each row of clusters with the groups.

    With S the sum of n log n, an entropy or a mutual information is a difference of the S of the
    cells, the margins and the total; most of them cancel here.
    """
    tables = _tables(draws, groups)  # draws × clusters × groups
    clusters, sizes = tables.sum(axis=2), tables[0].sum(axis=0)
    chance = _expected_sum(clusters, sizes).sum(axis=1)
    perfect = (xlogy(clusters, clusters).sum(axis=1) + xlogy(sizes, sizes).sum()) / 2
    found, room = xlogy(tables, tables).sum(axis=(1, 2)) - chance, perfect - chance
    return np.divide(found, room, out=np.ones(len(draws)), where=room > 1e-9)


def _tables(draws: np.ndarray, groups: np.ndarray) -> np.ndarray:
    groups = np.unique(groups, return_inverse=True)[1]
    shape = len(draws), draws.max() + 1, groups.max() + 1
    rows, cells = np.repeat(np.arange(len(draws)), len(groups)), draws * shape[2] + groups
    return tally(rows, cells.ravel(), (shape[0], shape[1] * shape[2])).reshape(shape)


def _expected_sum(clusters: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For clusters of these sizes, the S of their cells if members were drawn at random."""
    distinct, places = np.unique(clusters, return_inverse=True)
    total, drawn, expected = sizes.sum(), distinct[:, None], np.zeros(len(distinct))
    for size, times in zip(*np.unique(sizes, return_counts=True), strict=True):
        shared = np.arange(size + 1)
        ways = _log_comb(size, shared) + _log_comb(total - size, drawn - shared)
        expected += times * np.exp(ways - _log_comb(total, drawn)) @ xlogy(shared, shared)
    return expected[places]


def _log_comb(n: int, k: np.ndarray) -> np.ndarray:
    """Minus infinity where there is no way to choose."""
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
