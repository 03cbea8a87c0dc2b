"""Rounds across files: a later file's labels supersede those of the rounds before it."""

from collections.abc import Sequence

import pandas as pd

from dissensus.data import KEYS, PAIR, Dataset
from dissensus.data.dataset import CONDITION_NAMES
from dissensus.data.rounds import RoundOrder
from dissensus.data.view import cells_by_label, values_in_order


def round_column(old: Dataset, new: Dataset) -> str | None:
    """The column that names each label's round, if either side has one.

    A file with a single round has that column among its items' columns. There it counts only if
    the two sides give a shared item different values.
    """
    if old.anonymous:
        return None
    shared = old.items.index.intersection(new.items.index)
    repeated = (
        name
        for name in old.items.columns.intersection(new.items.columns)
        if name.casefold() in CONDITION_NAMES
        and not old.items.loc[shared, name].equals(new.items.loc[shared, name])
    )
    return old.condition or new.condition or next(repeated, None)


def with_rounds_on_labels(tasks: Sequence[Dataset], column: str | None) -> list[Dataset]:
    """The tasks with that column moved from their items to their annotations."""
    moved = []
    for task in tasks:
        if column and column in task.items:
            annotations = task.annotations.assign(**{column: cells_by_label(task, column)})
            task = task.replace(annotations=annotations, items=task.items.drop(columns=column))
        moved.append(task)
    return moved


def latest_rounds(old: Dataset, new: Dataset, votes: pd.DataFrame) -> dict[str, object]:
    """The merged task's `annotations`, `rounds` and `superseded`, given its votes so far.

    Rounds that are new to the dataset come after those that it has.
    """
    column = old.condition or new.condition
    if old.anonymous or column is None or column not in new.annotations:
        return {"annotations": votes}
    known = values_in_order(old, column) if column in old.annotations else []
    later = [name for name in values_in_order(new, column) if name not in known]
    rounds = RoundOrder(column, (*known, *later))
    tables = (old.superseded, old.annotations, new.superseded, new.annotations)
    rows = pd.concat(table for table in tables if table is not None).merge(votes[PAIR])
    latest, earlier = rounds.split_latest(rows.drop_duplicates([*KEYS, column]))
    if earlier.empty:
        return {"annotations": latest[votes.columns]}
    return {"annotations": latest[votes.columns], "rounds": rounds, "superseded": earlier}
