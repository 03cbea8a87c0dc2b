"""What reviewers have done to a queue's posts: a log in SQLite that only ever grows."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from dissensus.data import DissensusError
from dissensus.workspace.home import Home
from dissensus.workspace.permissions import authorise

CLAIM_SECONDS = 600
WAITING, DECIDED, ESCALATED, SKIPPED = "waiting", "decided", "escalated", "skipped"
REOPENED, UNDONE = "reopened", "undone"

SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA user_version = 1;
CREATE TABLE events (
    event INTEGER PRIMARY KEY, post INTEGER NOT NULL, action TEXT NOT NULL, label TEXT, note TEXT,
    reviewer TEXT NOT NULL, time TEXT NOT NULL, run TEXT NOT NULL, undoes INTEGER UNIQUE
);
CREATE INDEX by_post ON events (post);
CREATE TABLE claims (reviewer TEXT PRIMARY KEY, post INTEGER UNIQUE, until REAL);
CREATE TRIGGER no_update BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'append-only'); END;
CREATE TRIGGER no_delete BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'append-only'); END;
"""
VIEWS = """
CREATE TEMP VIEW live AS SELECT * FROM events AS own
    WHERE action != 'undone' AND NOT EXISTS (SELECT 1 FROM events WHERE undoes = own.event);
CREATE TEMP VIEW standing AS
    SELECT post, max(event) AS event, action, label, note, reviewer, time, run
    FROM live WHERE action != 'skipped' GROUP BY post;
"""


class Decisions:
    """A post is waiting, escalated or decided, by the last event on it that wasn't undone.

    Every method is one transaction, which is on the disk when it returns.
    """

    def __init__(self, path: Path, run: str, home: Home) -> None:
        self._home = home
        self._path = path
        self._run = run

    def create(self) -> None:
        """Make the empty log."""
        with self._connection("rwc") as database:
            database.executescript(SCHEMA)

    def is_empty(self) -> bool:
        """Whether nobody has done anything yet."""
        with self._connection() as database:
            return database.execute("SELECT 1 FROM events").fetchone() is None

    def history(self) -> pd.DataFrame:
        """Every event, the oldest first."""
        with self._connection() as database:
            events = pd.read_sql("SELECT * FROM events", database, index_col="event")
        return events.astype({"post": int, "label": "str", "note": "str", "undoes": "Int64"})

    def standing(self) -> pd.DataFrame:
        """The posts that aren't waiting, each with its last event and any `escalation`'s note."""
        query = """SELECT post, action AS state, label, note, reviewer, time, run,
                     (SELECT reviewer || coalesce(': ' || note, '') FROM live
                      WHERE post = standing.post AND action = 'escalated'
                      ORDER BY event DESC) AS escalation
                   FROM standing WHERE action != 'reopened' ORDER BY event DESC"""
        with self._connection() as database:
            return (
                pd.read_sql(query, database).astype({"post": int}).set_index("post").astype("str")
            )

    def claim(
        self, reviewer: str, order: np.ndarray, state: str = WAITING, *, keep: int | None = None
    ) -> int | None:
        """Hand a reviewer the first post in this state that nobody else holds, if there is one.

        They keep the post `keep` while they can. Posts that they skipped come last.
        """
        with self._transaction() as database:
            database.execute(
                "DELETE FROM claims WHERE reviewer = ? OR until < ?", [reviewer, time.time()]
            )
            if keep is None or _obstacle(database, keep, reviewer, state):
                keep = _first_free(database, reviewer, order, state)
            if keep is not None:
                until = time.time() + CLAIM_SECONDS
                database.execute("INSERT INTO claims VALUES (?, ?, ?)", [reviewer, keep, until])
        return keep

    def record(
        self, post: int, reviewer: str, action: str, *, was: str, label: str | None, note: str
    ) -> None:
        """Add an event, unless the post is someone else's or no longer in the state that it was."""
        with self._transaction() as database:
            if obstacle := _obstacle(database, post, reviewer, was):
                raise DissensusError(f"{obstacle}, so nothing was saved.")
            self._append(database, post, reviewer, action, label, note.strip() or None)

    def undo(self, reviewer: str) -> pd.Series:
        """Take back a reviewer's last event that nobody has acted on since, and return it."""
        last = """SELECT * FROM live WHERE reviewer = ? AND (action = 'skipped' OR event IN
                  (SELECT event FROM standing)) ORDER BY event DESC LIMIT 1"""
        with self._transaction() as database:
            if not (own := database.execute(last, [reviewer]).fetchone()):
                raise DissensusError("You have no step here that can still be undone.")
            self._append(database, own["post"], reviewer, UNDONE, undoes=own["event"])
        return pd.Series(dict(own))

    def _append(
        self,
        database: sqlite3.Connection,
        post: int,
        reviewer: str,
        action: str,
        label: str | None = None,
        note: str | None = None,
        undoes: int | None = None,
    ) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        row = [int(post), action, label, note, reviewer, now, self._run, undoes]
        database.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        database.execute("DELETE FROM claims WHERE reviewer = ?", [reviewer])

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        authorise(self._home, "decide")
        with self._connection() as database, database:
            database.row_factory = sqlite3.Row
            database.execute("PRAGMA synchronous = FULL")
            database.execute("BEGIN IMMEDIATE")
            yield database

    @contextmanager
    def _connection(self, mode: str = "rw") -> Iterator[sqlite3.Connection]:
        address = f"{self._path.as_uri()}?mode={mode}"
        try:
            with closing(sqlite3.connect(address, timeout=30, uri=True)) as database:
                database.executescript(VIEWS)
                yield database
        except (sqlite3.Error, pd.errors.DatabaseError) as error:
            if not self._path.parent.exists():
                raise DissensusError("This queue has been deleted.") from error
            cause = error.__cause__ or error
            raise DissensusError(f"Can't use the decisions in {self._path}: {cause}.") from error


def _standing(database: sqlite3.Connection, post: int) -> sqlite3.Row | None:
    return database.execute("SELECT * FROM standing WHERE post = ?", [int(post)]).fetchone()


def _obstacle(database: sqlite3.Connection, post: int, reviewer: str, state: str) -> str:
    """Why a reviewer can't have this post; empty if they can."""
    now = _standing(database, post)
    if (now["action"] if now and now["action"] != REOPENED else WAITING) != state:
        return f"{now['reviewer']} has {now['action']} that post" if now else "That post is waiting"
    held = "SELECT reviewer FROM claims WHERE post = ? AND reviewer != ? AND until >= ?"
    holder = database.execute(held, [int(post), reviewer, time.time()]).fetchone()
    return f"{holder['reviewer']} has that post now" if holder else ""


def _first_free(
    database: sqlite3.Connection, reviewer: str, order: np.ndarray, state: str
) -> int | None:
    def posts(query: str, *arguments: str) -> np.ndarray:
        return np.array([row["post"] for row in database.execute(query, arguments)], int)

    if state == WAITING:
        free = ~np.isin(order, posts("SELECT post FROM standing WHERE action != 'reopened'"))
    else:
        free = np.isin(order, posts("SELECT post FROM standing WHERE action = ?", state))
    order = order[free & ~np.isin(order, posts("SELECT post FROM claims"))]
    skipped = posts(
        """SELECT post FROM live WHERE reviewer = ? AND action = 'skipped'
           GROUP BY post ORDER BY max(event)""",
        reviewer,
    )
    in_turn = np.concatenate([order[~np.isin(order, skipped)], skipped[np.isin(skipped, order)]])
    return int(in_turn[0]) if len(in_turn) else None
