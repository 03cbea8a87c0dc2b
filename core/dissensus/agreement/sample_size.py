"""How many raters an item needs, and how many people it takes to settle a group difference."""

from math import ceil

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from dissensus.agreement.coefficients import Coefficients, spearman_brown
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.rates import compare_rates, mean_residuals
from dissensus.agreement.significance import MIN_GROUP
from dissensus.data import Dataset

MOST_RATERS_LISTED = 30
DIFFERS, ALIKE, OPEN = "differs", "no such gap", "open"


def single_reliability(coefficients: Coefficients) -> np.ndarray:
    """One label's reliability, with both ends of its interval: ICC(1,1), or alpha if nominal."""
    row = "krippendorff_alpha" if coefficients.scale.kind == "nominal" else "icc_1_1"
    return coefficients.table.loc[row, ["value", "low", "high"]].to_numpy(float)


def reliability_curve(single: np.ndarray) -> pd.DataFrame:
    """The reliability of the average of 1, 2, 3… `raters`, by the Spearman–Brown formula."""
    raters = np.arange(1, MOST_RATERS_LISTED + 1)
    values = spearman_brown(single.clip(min=0), raters[:, None])
    return pd.DataFrame(values, pd.Index(raters, name="raters"), ["value", "low", "high"])


def raters_needed(single: float, wanted: float) -> int | None:
    """The fewest whose average is that reliable; None if no number would be."""
    if not single > 0:
        return None
    return max(ceil(wanted * (1 - single) / (single * (1 - wanted)) - 1e-9), 1)


def recruits_needed(
    dataset: Dataset, trait: str, gap: float, *, shown: bool
) -> tuple[pd.DataFrame, int]:
    """`Plan.recruiting` and `Plan.other_recruits`.

    A question is settled once the 95% interval is narrower than the gap, since it can then hold
    either no difference or one that large, but not both.

    Args:
        gap: the smallest difference that matters, as a share of the labels or of the scale.
        shown: whether the corrected test has found that this trait's groups label differently.
    """
    groups, scale = dataset.groups(trait), dataset.scale
    table = compare_rates(dataset, groups).groups.drop(columns=["items", "own", "others", "tested"])
    widest = gap * (np.ptp(scale.values) if scale.kind == "ordinal" else 1)
    differs = shown & ((table["low"] > 0) | (table["high"] < 0))
    alike = (table["low"] > -widest) & (table["high"] < widest)
    table["state"] = np.select([differs, alike], [DIFFERS, ALIKE], OPEN)
    unsettled, labels = table[table["state"] == OPEN], LabelMatrix.of(dataset)
    sizes = unsettled["annotators"]
    spreads = np.nan_to_num([mean_residuals(labels, label).std() for label in unsettled["label"]])
    rest = len(groups) - sizes.sum()
    needed, others = _sizes_to_settle(sizes.to_numpy(), rest, spreads, widest)
    if (needed == sizes).all() and others == rest:  # a borderline gap, in a narrow interval
        needed += MIN_GROUP
    recruit = (needed - sizes).reindex(table.index, fill_value=0)
    return table.assign(recruit=recruit), int(others - rest)


def _sizes_to_settle(
    sizes: np.ndarray, rest: int, spreads: np.ndarray, gap: float
) -> tuple[np.ndarray, int]:
    """Groups grow until each one's interval against all the others is narrower than the gap.

    Args:
        rest: the annotators who are in none of these groups. They grow too, if they must.
    """
    sizes = np.maximum(sizes, MIN_GROUP)
    while True:
        others = np.maximum(sizes.sum() + rest - sizes, 2)
        error = spreads * (1 / sizes + 1 / others) ** 0.5
        wide = 2 * stdtrit(np.minimum(sizes, others) - 1, 0.975) * error > gap
        growing = wide & (sizes <= others)  # more of the larger side would hardly help
        if not wide.any():
            return sizes, rest
        if not growing.any():
            rest += 1 + rest // 200
        sizes = sizes + growing * (1 + sizes // 200)
