"""The file of posts that a queue's job is to score, and what became of the last one."""

from contextlib import suppress
from pathlib import Path

import pandas as pd

from dissensus.data import DissensusError, files
from dissensus.importing.posts import Headings
from dissensus.review.queue import Receipt


class Incoming:
    """One file at a time, in the queue's folder. It goes once its posts are in the queue."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._table, self._columns = folder / "incoming.parquet", folder / "incoming.json"
        self._receipt = folder / "receipt.json"

    def put(self, table: pd.DataFrame, columns: dict[str, str]) -> None:
        """Store a table, with which of its columns is the `text` and which the `context`."""
        self.drop()
        files.write_json(self._columns, columns)
        with files.writing(self._table) as file:
            files.write_parquet(file, table)

    def take(self, first_columns: dict[str, str]) -> tuple[pd.DataFrame, Headings] | None:
        """What was `put`; or what format 1 left unscored, with these columns; or None."""
        if self._table.exists():
            return files.read_parquet(self._table), Headings(chosen=files.read_json(self._columns))
        old = self._folder / "input.parquet"
        if old.exists() and not ((self._folder / "pool.parquet").exists() or self.receipt()):
            return files.read_parquet(old), Headings(chosen=first_columns)
        return None

    def finish(self, receipt: Receipt) -> None:
        """Note what became of the posts."""
        self.drop()
        files.write_json(self._receipt, receipt)

    def receipt(self) -> Receipt | None:
        """Of the last file, if one has been scored."""
        with suppress(DissensusError):
            return Receipt(*files.read_json(self._receipt))
        return None

    def drop(self) -> None:
        """Forget the file."""
        for path in (self._table, self._columns, self._receipt):
            files.remove_file(path)
