"""The account of an import: what became of every row, and what the user should know."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

Outcome = Literal["kept", "merged", "dropped"]


@dataclass
class Ledger:
    """Filled in as the import goes along."""

    entries: list[tuple[Outcome, str, int]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def record(self, outcome: Outcome, reason: str, rows: int) -> None:
        """Count some rows."""
        if rows:
            self.entries.append((outcome, reason, int(rows)))

    def drop(self, frame: pd.DataFrame, unwanted: pd.Series, reason: str) -> pd.DataFrame:
        """The frame without the unwanted rows, which are counted."""
        self.record("dropped", reason, unwanted.sum())
        return frame[~unwanted]

    def warn(self, message: str) -> None:
        """Note something that could change how the results are read."""
        if message not in self.warnings:
            self.warnings.append(message)

    def table(self) -> pd.DataFrame:
        """The `rows` for each `outcome` and `reason`."""
        entries = pd.DataFrame(self.entries, columns=["outcome", "reason", "rows"])
        return entries.groupby(["outcome", "reason"], sort=False, as_index=False).sum()
