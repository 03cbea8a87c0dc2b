"""The record of an import: what became of every row, and what the user should know."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

Outcome = Literal["kept", "merged", "abstained", "other task", "dropped", "unpacked"]


@dataclass
class ImportLog:
    """Filled in as the import goes along.

    It counts the files' rows. Where a row holds many answers, it is "unpacked", and from then on
    the log counts answers. `unpacked` names the columns that held them.
    """

    entries: list[tuple[Outcome, str, int, str]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unit: str = "rows"
    unpacked: set[str] = field(default_factory=set)

    def record(self, outcome: Outcome, reason: str, number: int) -> None:
        """Count some rows or answers."""
        if number:
            self.entries.append((outcome, reason, int(number), self.unit))

    def drop(self, frame: pd.DataFrame, unwanted: pd.Series, reason: str) -> pd.DataFrame:
        """The frame without the unwanted rows, which are counted."""
        self.record("dropped", reason, unwanted.sum())
        return frame[~unwanted]

    def unpack(self, rows: int, columns: Iterable[str] = ()) -> None:
        """Count the rows that are about to become many answers each, held in these columns."""
        self.unpacked.update(columns)
        self.record("unpacked", "a row of answers", rows)
        self.unit = "answers"

    def warn(self, message: str) -> None:
        """Note something that could change how the results are read."""
        if message not in self.warnings:
            self.warnings.append(message)

    def table(self) -> pd.DataFrame:
        """The `count` and its `unit` for each `outcome` and `reason`."""
        entries = pd.DataFrame(self.entries, columns=["outcome", "reason", "count", "unit"])
        totals = entries.groupby(["outcome", "reason", "unit"], sort=False, as_index=False).sum()
        return totals[entries.columns].sort_values("unit", ascending=False, kind="stable")
