"""Rounds of labelling: their order, and which of an annotator's labels of an item counts."""

import re
from collections.abc import Iterable

import pandas as pd

from dissensus.data.traits import natural_order

EARLY = re.compile(r"(?i)\b(pilot|pre|pretest|before|baseline|initial|original|old|first)\b")


def in_order(rounds: Iterable[str]) -> list[str]:
    """From the earliest: names such as "pilot" and "before", and then by number or alphabet."""
    return sorted(set(rounds), key=lambda name: (not EARLY.search(name), natural_order(name)))


def split_latest(rows: pd.DataFrame, column: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each annotator's latest row for each item, and the rows of their earlier rounds.

    Of two rows from one round, the later replaces the other. A row that names no round gives way
    to any that does.
    """
    pair, rounds = ["item", "annotator"], rows[column].astype("str")
    rank = pd.Index(in_order(rounds.dropna().unique())).get_indexer(rounds)
    rows = rows.iloc[rank.argsort(kind="stable")].drop_duplicates([*pair, column], keep="last")
    earlier = rows.duplicated(pair, keep="last")
    return rows[~earlier], rows.loc[earlier, [*pair, "label", column]].dropna()
