"""A queue's SQLite file: its tables, its transactions, and its migration from format 1."""

import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

import pandas as pd

from dissensus.data import DissensusError
from dissensus.data.files import reading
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
WAIT_SECONDS, PAUSE_SECONDS = 60, 0.05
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
        with self._errors_as_messages(), _connect(self._path, "rwc") as database:
            database.executescript(f"BEGIN; {FORMAT_1} {FORMAT_2}; COMMIT")

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """A connection for queries."""
        with self._errors_as_messages(), _connect_to_read(self._path) as database:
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
        with self._errors_as_messages():
            _leave_write_ahead_log(self._path)
            with _connect(self._path) as database, database:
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
    def _errors_as_messages(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, pd.errors.DatabaseError) as error:
            if not self._path.parent.exists():
                raise DissensusError("This queue has been deleted.") from error
            cause = error.__cause__ or error
            raise DissensusError(f"Can't use the queue in {self._path}: {cause}.") from error


def now() -> str:
    """The time, as a queue stores it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


def _connect(path: PurePath, mode: str = "rw") -> closing[sqlite3.Connection]:
    address = path.as_uri()
    if not address.startswith("file:///"):  # a Windows share, whose host SQLite wants in the path
        address = address.replace("file://", "file:////", 1)
    return closing(sqlite3.connect(f"{address}?mode={mode}", timeout=WAIT_SECONDS, uri=True))


@contextmanager
def _connect_to_read(path: Path) -> Iterator[sqlite3.Connection]:
    """To read a file with a write-ahead log, SQLite writes beside it. If it can't, read a copy."""
    with ExitStack() as stack:
        try:
            database = stack.enter_context(_connect(path))
            database.execute("PRAGMA user_version")
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
                raise
            folder = Path(stack.enter_context(TemporaryDirectory()))
            with reading(path):
                for part in path.parent.glob(f"{path.name}*"):
                    shutil.copyfile(part, folder / part.name)
            database = stack.enter_context(_connect(folder / path.name))
        yield database


def _leave_write_ahead_log(path: Path) -> None:
    """Format 1 kept such a log, which is unsafe to write on a network share.

    Leaving it takes sole use of the file, and SQLite doesn't wait for that by itself.
    """
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            with _connect(path) as database:
                database.execute("PRAGMA journal_mode = DELETE")
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
        time.sleep(PAUSE_SECONDS)


def _is_current(database: sqlite3.Connection) -> bool:
    return bool(database.execute("PRAGMA user_version").fetchone()[0] >= 2)


def _copy_of(database: sqlite3.Connection) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", check_same_thread=False)
    database.backup(copy)
    return copy
