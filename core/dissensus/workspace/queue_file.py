"""A queue's SQLite file: its tables, its transactions, and its migration from format 1."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from dissensus.data import DissensusError
from dissensus.workspace.home import Home
from dissensus.workspace.permissions import Action, authorise

FORMAT_1 = """
CREATE TABLE events (
    event INTEGER PRIMARY KEY, post INTEGER NOT NULL, action TEXT NOT NULL, label TEXT, note TEXT,
    reviewer TEXT NOT NULL, time TEXT NOT NULL, run TEXT NOT NULL, undoes INTEGER UNIQUE
);
CREATE INDEX by_post ON events (post);
CREATE TABLE claims (reviewer TEXT PRIMARY KEY, post INTEGER UNIQUE, until REAL);
CREATE TRIGGER no_update BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'append-only'); END;
CREATE TRIGGER no_delete BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'append-only'); END;
"""
FORMAT_2 = """
ALTER TABLE events ADD COLUMN reason TEXT;
CREATE TABLE periods (period INTEGER PRIMARY KEY, since TEXT NOT NULL, content TEXT NOT NULL);
CREATE TABLE posts (
    post INTEGER PRIMARY KEY, key TEXT NOT NULL, time TEXT NOT NULL, period INTEGER NOT NULL,
    action TEXT NOT NULL, sampled INTEGER NOT NULL, item TEXT, text TEXT NOT NULL, context TEXT,
    given TEXT NOT NULL, pool TEXT NOT NULL
);
CREATE INDEX by_key ON posts (key);
CREATE INDEX by_day ON posts (substr(time, 1, 10), period, action);
CREATE INDEX held ON posts (post) WHERE action = 'review' OR sampled;
CREATE TABLE names (name TEXT, browser TEXT, PRIMARY KEY (name, browser));
PRAGMA user_version = 2
"""
Fill = Callable[[sqlite3.Connection], None]


class QueueFile:
    """Each transaction is on the disk when it ends.

    A file of format 1 is migrated by its first change. Until then, a migrated copy is read.

    Args:
        fill: puts into the new tables what format 1 kept in other files.
    """

    def __init__(self, path: Path, home: Home, fill: Fill) -> None:
        self._path, self._home, self._fill = path, home, fill
        self._migrated_copy: sqlite3.Connection | None = None

    def create(self) -> None:
        """Make the empty tables."""
        with self._connection("rwc") as database:
            database.executescript(f"BEGIN; {FORMAT_1} {FORMAT_2}; COMMIT")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A connection for queries."""
        with self._connection() as database:
            if _is_current(database):
                yield database
                return
            if self._migrated_copy is None:
                copy = _copy_of(database)
                with copy:
                    self._migrate(copy)
                self._migrated_copy = copy
            with closing(_copy_of(self._migrated_copy)) as copy:
                yield copy

    @contextmanager
    def changing(self, action: Action) -> Iterator[sqlite3.Connection]:
        """One transaction, for someone who may do this."""
        authorise(self._home, action)
        with self._connection() as database, database:
            database.execute("PRAGMA synchronous = EXTRA")
            database.execute("BEGIN IMMEDIATE")
            if not _is_current(database):
                self._home.create()
                self._migrate(database)
            yield database

    def _migrate(self, database: sqlite3.Connection) -> None:
        for statement in FORMAT_2.split(";"):  # `executescript` would end the transaction
            database.execute(statement)
        self._fill(database)

    @contextmanager
    def _connection(self, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        address = f"{self._path.as_uri()}?mode={mode}"
        try:
            with closing(sqlite3.connect(address, timeout=60, uri=True)) as database:
                yield database
        except (sqlite3.Error, pd.errors.DatabaseError) as error:
            if not self._path.parent.exists():
                raise DissensusError("This queue has been deleted.") from error
            cause = error.__cause__ or error
            raise DissensusError(f"Can't use the queue in {self._path}: {cause}.") from error


def now() -> str:
    """The time, as a queue stores it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


def _is_current(database: sqlite3.Connection) -> bool:
    return bool(database.execute("PRAGMA user_version").fetchone()[0] >= 2)


def _copy_of(database: sqlite3.Connection) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", check_same_thread=False)
    database.backup(copy)
    return copy
