"""How many raters an item needs, and how many people it takes to settle a group difference."""

from math import ceil, inf

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from dissensus.agreement.coefficients import Coefficients, spearman_brown
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.rates import compare_rates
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


def recruits_needed(dataset: Dataset, trait: str, gap: float, *, shown: bool) -> pd.DataFrame:
    """What `Plan.recruiting` holds.

    A question is settled once the 95% interval is narrower than the gap, since it can then hold
    either no difference or one that large, but not both.

    Args:
        gap: the smallest difference that matters, as a share of the labels or of the scale.
        shown: whether the corrected test has found that this trait's groups label differently.
    """
    groups, scale = dataset.groups(trait), dataset.scale
    table = compare_rates(dataset, groups).groups
    length = np.ptp(scale.values) if scale.kind == "ordinal" else 1
    table[["difference", "low", "high"]] /= length
    differs = shown & ((table["low"] > 0) | (table["high"] < 0))
    alike = (table["low"] > -gap) & (table["high"] < gap)
    table["state"] = np.select([differs, alike], [DIFFERS, ALIKE], OPEN)
    labels = LabelMatrix.of(dataset)
    labels = labels.only(labels.company() > 0)
    table["recruit"] = table["recruit_others"] = 0
    for group, row in table[table["state"] == OPEN].iterrows():
        inside, outside = row["annotators"], len(groups) - row["annotators"]
        own, others = _sizes_to_settle(_spread(labels, row["label"]), gap, inside, outside)
        # A borderline gap may be open though its interval is narrow. Then any new people help.
        least = 0 if others > outside or own > inside else MIN_GROUP
        table.loc[group, ["recruit", "recruit_others"]] = max(own - inside, least), others - outside
    return table.drop(columns=["items", "own", "others", "tested"])


def _spread(labels: LabelMatrix, label: str) -> float:
    """The SD between annotators of how far their labels are from others' on the same items."""
    scale = labels.scale
    values = scale.positions if scale.kind == "ordinal" else np.array(scale.labels) == label
    residuals = labels.residuals(values[labels.label, None].astype(float))[:, 0]
    return float(np.nan_to_num(pd.Series(residuals).groupby(labels.annotator).mean().std(), nan=0))


def _sizes_to_settle(spread: float, gap: float, inside: int, outside: int) -> tuple[int, int]:
    """The sizes of a group and of the rest, growing whichever is the smaller."""

    def width(own: int, others: int) -> float:
        if min(own, others) < MIN_GROUP:
            return inf
        return 2 * stdtrit(min(own, others) - 1, 0.975) * spread * (1 / own + 1 / others) ** 0.5

    size = MIN_GROUP
    while width(max(inside, size), max(outside, size)) > gap:
        size += 1 + size // 200
    return max(inside, size), max(outside, size)
