"""Rounds of labelling: their order, and which of an annotator's labels of an item counts."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from dissensus.data.traits import natural_order

ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
MONTHS = "january february march april may june july august september october november december"
NUMBERS = {
    name: str(number)
    for series in (ORDINALS.split(), MONTHS.split(), [month[:3] for month in MONTHS.split()])
    for number, name in enumerate(series, start=1)
}
EARLY = {"pilot", "pre", "pretest", "before", "baseline", "initial", "original", "old", "training"}
LATE = {"post", "posttest", "after", "final", "last", "revised"}


@dataclass(frozen=True)
class RoundOrder:
    """The annotations' column that names their round, and those names from the earliest."""

    column: str
    names: tuple[str, ...]

    def split_latest(self, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Each annotator's latest row for each item, and the rows of their earlier rounds.

        Of two rows from one round, the later replaces the other. A row that names no round gives
        way to any that does.
        """
        pair = ["item", "annotator"]
        rank = pd.Index(self.names).get_indexer(rows[self.column])
        rows = rows.iloc[rank.argsort(kind="stable")]
        rows = rows.drop_duplicates([*pair, self.column], keep="last")
        earlier = rows.duplicated(pair, keep="last")
        return rows[~earlier], rows[earlier].dropna(subset=self.column)


def in_order(rounds: Iterable[str], known: Sequence[str] = ()) -> tuple[str, ...]:
    """Rounds from the earliest: the known ones, and then the others as their names suggest."""
    return (*known, *sorted(set(rounds) - set(known), key=_place))


def _place(name: str) -> tuple[int, tuple[list[str | int], str]]:
    """Names such as "pilot" come first and "final" last. The rest go by number or alphabet."""
    words = re.findall(r"[^\W\d_]+|\d+", name.casefold())
    stage = 0
    if LATE.intersection(words):
        stage = 1
    elif EARLY.intersection(words):
        stage = -1
    years = [word for word in words if re.fullmatch(r"(19|20)\d\d", word)]
    return stage, natural_order(" ".join([*years, *(NUMBERS.get(w, w) for w in words), name]))
