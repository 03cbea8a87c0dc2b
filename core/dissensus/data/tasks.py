"""The items and annotators of a dataset that has several tasks."""

from collections.abc import Sequence

import pandas as pd

from dissensus.data.dataset import AGGREGATES, Dataset


def items_of(tasks: Sequence[Dataset]) -> pd.DataFrame:
    """The items of every task, without any aggregated labels."""
    table = pd.concat([task.items.drop(columns=AGGREGATES, errors="ignore") for task in tasks])
    return table[~table.index.duplicated()]


def annotators_of(tasks: Sequence[Dataset]) -> pd.DataFrame:
    """The annotators of every task. Anonymous votes have none."""
    table = pd.concat([task.annotators for task in tasks])
    return table.head(0) if tasks[0].anonymous else table[~table.index.duplicated()]
