"""Every trait at once, corrected for having looked at them all."""

import numpy as np
import pandas as pd

from dissensus.agreement.assignment import BEYOND_TESTING, assignment_ratio
from dissensus.agreement.matrix import LabelMatrix
from dissensus.agreement.rates import rates_p
from dissensus.agreement.representation_gap import representation_gap
from dissensus.agreement.significance import LEVEL, MIN_GROUP, corrected
from dissensus.dataset import Dataset

TESTS = ["kappa_p", "rate_p"]
COLUMNS = ["least_represented", "kappa_gap", "not_ruled_out", *TESTS, "assignment"]


def trait_tests(
    dataset: Dataset, excess: pd.Series, min_group: int = MIN_GROUP, seed: int = 0
) -> pd.DataFrame:
    """A row for each trait that wasn't derived from these labels, as yet uncorrected.

    `kappa_p` is for the majority representing its groups unequally, and `rate_p` for their
    labelling the same items differently.
    """
    labels, rows = LabelMatrix.of(dataset), {}
    for trait in dataset.traits:
        if trait not in dataset.derived:
            groups = dataset.groups(trait)
            gap = representation_gap(excess, groups, min_group)
            tests = gap.p, rates_p(labels, groups, min_group, seed=seed)
            ratio = assignment_ratio(labels, groups)
            rows[trait] = (gap.worst or np.nan, gap.size, gap.not_ruled_out, *tests, ratio)
    table = pd.DataFrame(rows.values(), pd.Index(rows, name="trait"), COLUMNS)
    return table.astype(dict.fromkeys(COLUMNS, float) | {"least_represented": "str"})


def trait_overview(tests: pd.DataFrame) -> pd.DataFrame:
    """The tests, corrected for their number over all traits and both questions.

    Both compare people on the same items. Where groups mostly saw different ones, a difference
    that shows is still real, but its absence says nothing, and is left undefined.
    """
    table = tests.copy()
    table[TESTS] = corrected(pd.Series(tests[TESTS].to_numpy().ravel())).to_numpy().reshape(-1, 2)
    apart = table["assignment"] > BEYOND_TESTING
    table.loc[apart & ~(table["kappa_p"] <= LEVEL), COLUMNS[:4]] = np.nan
    table.loc[apart & ~(table["rate_p"] <= LEVEL), "rate_p"] = np.nan
    return table
