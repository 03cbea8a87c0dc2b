"""What the significance tests share: thresholds, permutation p-values and their correction."""

import numpy as np
import pandas as pd
import scipy

LEVEL = 0.05
MIN_GROUP = 5
UNTESTED = -1


def tested_codes(groups: pd.Series, min_group: int = MIN_GROUP) -> tuple[np.ndarray, list[str]]:
    """Each annotator's position among the groups large enough to test, or `UNTESTED`."""
    sizes = groups.value_counts(sort=False)
    names = list(sizes.index[sizes >= max(min_group, 2)])
    return pd.Index(names, dtype="str").get_indexer(groups.astype("str")), names


def upper_p(observed: np.ndarray | float, null: np.ndarray) -> np.ndarray:
    """(b + 1) / (N + 1), where b of the N defined draws (the first axis) are at least as large."""
    defined = ~np.isnan(null)
    as_large = (null >= np.asarray(observed) - 1e-12).sum(axis=0)
    return np.where(np.isnan(observed), np.nan, (as_large + 1) / (defined.sum(axis=0) + 1))


def two_sided_p(observed: np.ndarray | float, null: np.ndarray) -> np.ndarray:
    """Twice the smaller tail, at most 1."""
    return np.minimum(
        1, 2 * np.minimum(upper_p(observed, null), upper_p(-np.asarray(observed), -null))
    )


def corrected(p: pd.Series) -> pd.Series:
    """Benjamini–Hochberg over the p-values that are defined."""
    defined = p.dropna()
    adjusted = scipy.stats.false_discovery_control(defined.to_numpy(float)) if len(defined) else []
    return pd.Series(adjusted, index=defined.index, dtype=float).reindex(p.index)
