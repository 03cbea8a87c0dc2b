"""One task's dataset: the rows that vote, and the scale that they vote on.

The task's rows are counted in its own `account`; doubts about its scale go to the `ledger`.
"""

import pandas as pd

from dissensus.data.dataset import Dataset
from dissensus.data.wording import count
from dissensus.importing.labels import scale_for
from dissensus.importing.ledger import Ledger
from dissensus.importing.repeats import PAIR, merge_repeats
from dissensus.importing.tasks import Task


def annotated_dataset(
    rows: pd.DataFrame,
    items: pd.DataFrame,
    annotators: pd.DataFrame,
    task: Task,
    account: Ledger,
    ledger: Ledger,
) -> Dataset:
    """The dataset of rows that each name an item and an annotator."""
    voting = _voting(task, rows, account)
    return Dataset(
        voting,
        scale_for(voting["label"].rename(task.name), task.recipe, ledger),
        items=items,
        annotators=annotators,
        abstentions=rows[PAIR].assign(label=task.abstained).dropna(),
        task=task.name,
    )


def aggregated_dataset(
    rows: pd.DataFrame, items: pd.DataFrame, task: Task, account: Ledger, ledger: Ledger
) -> Dataset:
    """The dataset of rows that name only an item, whose label it becomes."""
    voting = _voting(task, rows.assign(annotator=""), account)
    scale = scale_for(voting["label"].rename(task.name), task.recipe, ledger)
    items = items.assign(label=voting.set_index("item")["label"])
    return Dataset(voting.head(0), scale, items=items, task=task.name)


def _voting(task: Task, rows: pd.DataFrame, account: Ledger) -> pd.DataFrame:
    """The rows that count for a task, one a pair."""
    rows = rows.assign(label=task.labels)
    abstained = task.abstained[rows.index].notna()
    blank = ~task.answered[rows.index]
    elsewhere = rows["label"].isna() & ~abstained & ~blank
    account.record("abstained", "counted, but doesn't vote", abstained.sum())
    account.record("other task", "has a label only for another task", elsewhere.sum())
    account.record("dropped", "no label", blank.sum())
    if blank.any():
        left_out = count(blank.sum(), account.unit.removesuffix("s"))
        account.warn(f'Left out {left_out} with no label under "{task.name}".')
    rows = merge_repeats(rows.dropna(subset="label"), account)
    account.record("kept", "counts as a label", len(rows))
    return rows
