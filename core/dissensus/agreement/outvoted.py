"""How often the majority overrules a label, in all and by who gave it."""

import numpy as np
import pandas as pd

from dissensus.agreement.kappa import Rules, majority_faced
from dissensus.agreement.majority import NO_MAJORITY, differ
from dissensus.agreement.matrix import LabelMatrix
from dissensus.data import Dataset


def outvoted_labels(dataset: Dataset, rules: Rules | None = None) -> pd.DataFrame:
    """The `item`, `annotator` and `label` of each vote, and whether it was `outvoted`.

    Votes on a tied item, and an item's only vote, are left out.
    """
    majority = majority_faced(LabelMatrix.of(dataset), rules or Rules(ties=dataset.ties))
    rows = dataset.annotations[["item", "annotator", "label"]]
    rows = rows.assign(outvoted=differ(dataset.codes.label, majority, dataset.scale))
    return rows[np.asarray(majority != NO_MAJORITY)]


def outvoted_by_group(
    dataset: Dataset, groups: pd.Series, rules: Rules | None = None
) -> pd.DataFrame:
    """For each `group` and `label`: the `votes`, how many were `outvoted`, and that `share`."""
    rows = outvoted_labels(dataset, rules)
    rows = rows.assign(group=rows["annotator"].astype("str").map(groups))
    by = rows.groupby(["group", "label"], observed=True)["outvoted"]
    return by.agg(votes="size", outvoted="sum", share="mean")
