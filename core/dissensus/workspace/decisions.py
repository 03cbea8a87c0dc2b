"""What reviewers have done to a queue's posts: a log that only ever grows."""

import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.data import DissensusError
from dissensus.workspace.queue_file import QueueFile, now

CLAIM_SECONDS = 600
WAITING, DECIDED, ESCALATED = "waiting", "decided", "escalated"
PROPOSED, DISPUTED = "proposed", "disputed"  # by one reviewer of two; between those two
CONFIRMED, SETTLED = "confirmed", "settled"  # actions after which a post is decided
SKIPPED, REOPENED, UNDONE = "skipped", "reopened", "undone"
# The states that each desk takes. Either way, a post needs someone who hasn't labelled it.
DESKS = {WAITING: (WAITING, PROPOSED), ESCALATED: (ESCALATED, DISPUTED)}

VIEWS = [
    """live AS SELECT * FROM events AS own
       WHERE action != 'undone' AND NOT EXISTS (SELECT 1 FROM events WHERE undoes = own.event)""",
    """standing AS SELECT
         post, max(event) AS event, action, label, reason, note, reviewer, time, run,
         CASE action WHEN 'confirmed' THEN 'decided' WHEN 'settled' THEN 'decided'
                     WHEN 'reopened' THEN 'waiting' ELSE action END AS state
       FROM live WHERE action != 'skipped' GROUP BY post""",
    """opinions AS SELECT * FROM live AS own WHERE label IS NOT NULL AND NOT EXISTS
         (SELECT 1 FROM live
          WHERE post = own.post AND action = 'reopened' AND event > own.event)""",
]


class Step(NamedTuple):
    """What a reviewer does to a post. A decision's action follows from the post's state."""

    post: int
    reviewer: str
    action: str
    label: str | None = None
    note: str = ""
    reason: str | None = None


class Decisions:
    """A post's state follows from the last event on it that wasn't undone.

    Args:
        agree: whether two labels count as the same decision.
    """

    def __init__(self, file: QueueFile, run: str, agree: Callable[[str, str], bool]) -> None:
        self._file, self._run, self._agree = file, run, agree

    def last_event(self) -> int:
        """Its number; 0 if nobody has done anything yet."""
        with self._file.reading() as database:
            return database.execute("SELECT max(event) FROM events").fetchone()[0] or 0

    def history(self) -> pd.DataFrame:
        """Every event, the oldest first."""
        events = self._table("SELECT * FROM events").set_index("event")
        return events.astype({"undoes": "Int64"})

    def standing(self) -> pd.DataFrame:
        """The posts that aren't waiting, each with its last event and any `escalation`'s note."""
        query = """SELECT post, state, label, reason, note, reviewer, time, run,
                     (SELECT reviewer || coalesce(': ' || note, '') FROM live
                      WHERE post = standing.post AND action = 'escalated'
                      ORDER BY event DESC) AS escalation
                   FROM standing WHERE state != 'waiting' ORDER BY event DESC"""
        return self._table(query).set_index("post")

    def state(self, post: int) -> str:
        """Whether a post is waiting, proposed, disputed, escalated or decided."""
        with self._reading() as database:
            return _state(database, post)

    def action(self, event: int) -> str:
        """What an event did. A label's may be "proposed" or "disputed", and not "decided"."""
        with self._file.reading() as database:
            query = "SELECT action FROM events WHERE event = ?"
            return database.execute(query, [event]).fetchone()[0]

    def opinions(self, post: int | None = None) -> pd.DataFrame:
        """The labels that each post was given since it was last reopened, the oldest first."""
        which = "" if post is None else f"WHERE post = {int(post)}"
        columns = "post, action, label, reason, note, reviewer"
        return self._table(f"SELECT {columns} FROM opinions {which} ORDER BY event")

    def blind_pairs(self) -> pd.DataFrame:
        """The first two labels that a post got independently, even if it was reopened later.

        A row for each such post: the `first_reviewer`, `first_decision`, `second_reviewer`,
        `second_decision`, and whether the second `confirmed` or `disputed` (the `action`).
        """
        query = """SELECT post, first_reviewer, first_decision, reviewer AS second_reviewer,
                     label AS second_decision, action, min(event) AS event
                   FROM (SELECT *, lag(reviewer) OVER turns AS first_reviewer,
                           lag(label) OVER turns AS first_decision
                         FROM live WHERE label IS NOT NULL
                         WINDOW turns AS (PARTITION BY post ORDER BY event))
                   WHERE action IN ('confirmed', 'disputed') GROUP BY post"""
        return self._table(query).set_index("post").drop(columns="event")

    def open_to(self, reviewer: str, order: np.ndarray, desk: str) -> np.ndarray:
        """Those of some posts that need this reviewer at a desk, whoever has them in hand."""
        with self._reading() as database:
            return _open_to(database, reviewer, order, desk)

    def claim(self, reviewer: str, order: np.ndarray, desk: str = WAITING) -> int | None:
        """Hand a reviewer the first post that nobody else holds. Those they skipped come last."""
        with self._transaction() as database:
            _release(database, reviewer)
            if (post := _first_free(database, reviewer, order, desk)) is not None:
                _hold(database, post, reviewer)
        return post

    def keep(self, post: int, reviewer: str, desk: str = WAITING) -> str:
        """Take a post, or renew the claim on it. Returns why that can't be done, if it can't."""
        with self._transaction() as database:
            _release(database, reviewer)
            if not (obstacle := _obstacle(database, post, reviewer, desk)):
                _hold(database, post, reviewer)
        return obstacle

    def record(self, step: Step, *, was: str, late: bool = False) -> int:
        """Add an event and return its number, unless the post is someone else's or has moved on.

        Args:
            was: the desk that the post was taken at, or the state that it was in.
            late: take a decision on a post that one other reviewer has decided as a second opinion.
        """
        with self._transaction() as database:
            state, earlier = _state(database, step.post), _opinions(database, step.post)
            late = late and _takes_another(state, earlier, step.reviewer)
            if not late and (obstacle := _obstacle(database, step.post, step.reviewer, was)):
                raise DissensusError(f"{obstacle}, so nothing was saved.")
            if step.label is not None and (late or state == PROPOSED):
                same = self._agree(earlier[-1]["label"], step.label)
                step = step._replace(action=CONFIRMED if same else DISPUTED)
            elif step.label is not None and state == DISPUTED:
                step = step._replace(action=SETTLED)
            elif step.label is not None and state == ESCALATED:
                escalator = _standing(database, step.post)["reviewer"]
                if earlier or escalator != step.reviewer:  # two people have looked at it
                    step = step._replace(action=DECIDED)
            return self._append(database, step)

    def takes_second_opinion(self, post: int, reviewer: str) -> bool:
        """Whether one other reviewer alone has decided a post."""
        with self._reading() as database:
            return _takes_another(_state(database, post), _opinions(database, post), reviewer)

    def undo(self, reviewer: str, event: int | None = None) -> pd.Series:
        """Take back one of a reviewer's events, by default their last, and return it."""
        query = """SELECT * FROM live WHERE reviewer = ? AND event = coalesce(?, event)
                   ORDER BY event DESC LIMIT 1"""
        with self._transaction() as database:
            if not (own := database.execute(query, [reviewer, event]).fetchone()):
                raise DissensusError("You have no step here that can still be undone.")
            last = _standing(database, own["post"])
            if own["action"] != SKIPPED and last["event"] != own["event"]:
                raise DissensusError(
                    f"{last['reviewer']} has {last['action']} post {own['post']} since, so your "
                    "step can't be undone."
                )
            self._append(database, Step(own["post"], reviewer, UNDONE), undoes=own["event"])
        return pd.Series(dict(own))

    def take_name(self, name: str, browser: str, *, share: bool = False) -> bool:
        """Whether a browser may review under a typed name: if it is free, or its own, or shared."""
        with self._transaction() as database:
            query = "SELECT browser FROM names WHERE name = ?"
            users = [row["browser"] for row in database.execute(query, [name.casefold()])]
            if browser not in users and (share or not users):
                database.execute("INSERT INTO names VALUES (?, ?)", [name.casefold(), browser])
            return share or not users or browser in users

    def _append(self, database: sqlite3.Connection, step: Step, undoes: int | None = None) -> int:
        post, reviewer, action, label, note, reason = step
        row = [int(post), action, label, note.strip() or None, reviewer, now(), self._run, undoes]
        insert = "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING event"
        [(event,)] = database.execute(insert, [*row, reason])
        _release(database, reviewer)
        return event

    def _table(self, query: str) -> pd.DataFrame:
        with self._file.reading() as database:
            table = pd.read_sql(query, _with_views(database))
        words = table.columns.difference(["event", "post", "undoes"])
        return table.astype(dict.fromkeys(words, "str") | {"post": int})

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        with self._file.reading() as database:
            database.row_factory = sqlite3.Row
            yield _with_views(database)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._file.changing("decide") as database:
            database.row_factory = sqlite3.Row
            yield _with_views(database)


def _with_views(database: sqlite3.Connection) -> sqlite3.Connection:
    for view in VIEWS:
        database.execute(f"CREATE TEMP VIEW {view}")
    return database


def _standing(database: sqlite3.Connection, post: int) -> sqlite3.Row:
    return database.execute("SELECT * FROM standing WHERE post = ?", [int(post)]).fetchone()


def _state(database: sqlite3.Connection, post: int) -> str:
    return last["state"] if (last := _standing(database, post)) else WAITING


def _opinions(database: sqlite3.Connection, post: int) -> list[sqlite3.Row]:
    query = "SELECT * FROM opinions WHERE post = ? ORDER BY event"
    return database.execute(query, [int(post)]).fetchall()


def _takes_another(state: str, earlier: list[sqlite3.Row], reviewer: str) -> bool:
    return state == DECIDED and len(earlier) == 1 and earlier[0]["reviewer"] != reviewer


def _obstacle(database: sqlite3.Connection, post: int, reviewer: str, was: str) -> str:
    """Why a reviewer can't have this post; empty if they can."""
    state, last = _state(database, post), _standing(database, post)
    if state not in DESKS.get(was, [was]):
        if state == WAITING:
            return "That post is waiting"
        return f"{last['reviewer']} has {ESCALATED if state == ESCALATED else DECIDED} that post"
    labelled = any(each["reviewer"] == reviewer for each in _opinions(database, post))
    if was in DESKS and labelled:
        return "You have labelled that post, and it needs someone else"
    held = "SELECT reviewer FROM claims WHERE post = ? AND reviewer != ? AND until >= ?"
    holder = database.execute(held, [int(post), reviewer, time.time()]).fetchone()
    return f"{holder['reviewer']} has that post now" if holder else ""


def _release(database: sqlite3.Connection, reviewer: str) -> None:
    database.execute("DELETE FROM claims WHERE reviewer = ? OR until < ?", [reviewer, time.time()])


def _hold(database: sqlite3.Connection, post: int, reviewer: str) -> None:
    row = [reviewer, int(post), time.time() + CLAIM_SECONDS]
    database.execute("INSERT OR REPLACE INTO claims VALUES (?, ?, ?)", row)


def _posts(database: sqlite3.Connection, query: str, *arguments: str) -> np.ndarray:
    return np.array([row[0] for row in database.execute(query, arguments)], int)


def _open_to(
    database: sqlite3.Connection, reviewer: str, order: np.ndarray, desk: str
) -> np.ndarray:
    open_now = """state IN (?, ?) AND NOT EXISTS
                  (SELECT 1 FROM opinions WHERE post = standing.post AND reviewer = ?)"""
    arguments = *DESKS[desk], reviewer
    if desk == WAITING:  # as is any post without an event
        closed = _posts(database, f"SELECT post FROM standing WHERE NOT ({open_now})", *arguments)
        return order[~np.isin(order, closed)]
    wanted = _posts(database, f"SELECT post FROM standing WHERE {open_now}", *arguments)
    return order[np.isin(order, wanted)]


def _first_free(
    database: sqlite3.Connection, reviewer: str, order: np.ndarray, desk: str
) -> int | None:
    order = _open_to(database, reviewer, order, desk)
    order = order[~np.isin(order, _posts(database, "SELECT post FROM claims"))]
    skipped = _posts(
        database,
        """SELECT post FROM live WHERE reviewer = ? AND action = 'skipped'
           GROUP BY post ORDER BY max(event)""",
        reviewer,
    )
    in_turn = np.concatenate([order[~np.isin(order, skipped)], skipped[np.isin(skipped, order)]])
    return int(in_turn[0]) if len(in_turn) else None
