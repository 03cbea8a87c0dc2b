"""Every trait at once, corrected for having looked at them all."""

import numpy as np
import pandas as pd

from dissensus.agreement.assignment import assignment_ratio
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.rates import rates_p
from dissensus.agreement.representation_gap import representation_gap
from dissensus.agreement.significance import corrected
from dissensus.dataset import Dataset

COLUMNS = ["least_represented", "kappa_gap", "not_ruled_out", "kappa_p", "rate_p", "assignment"]


def trait_overview(dataset: Dataset, excess: pd.Series, seed: int = 0) -> pd.DataFrame:
    """A row for each trait that wasn't derived from these labels.

    `kappa_p` is for the majority representing its groups unequally, and `rate_p` for their
    labelling the same items differently. Each is corrected across the traits.
    """
    labels, rows = LabelMatrix.of(dataset), {}
    for trait in dataset.traits:
        if trait not in dataset.derived:
            groups = dataset.groups(trait)
            gap = representation_gap(excess, groups)
            tests = gap.p, rates_p(labels, groups, seed=seed), assignment_ratio(labels, groups)
            rows[trait] = (gap.worst or np.nan, gap.size, gap.not_ruled_out, *tests)
    table = pd.DataFrame(rows.values(), pd.Index(rows, name="trait"), COLUMNS)
    table = table.astype(dict.fromkeys(COLUMNS, float) | {"least_represented": "str"})
    return table.assign(kappa_p=corrected(table["kappa_p"]), rate_p=corrected(table["rate_p"]))
