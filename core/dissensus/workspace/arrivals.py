"""The posts that a queue has received, and the settings that each arrived under."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from dataclasses import asdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from dissensus.data import DissensusError, Scale
from dissensus.data.files import as_record
from dissensus.data.wording import count
from dissensus.importing.names import named_as
from dissensus.importing.values import tidy
from dissensus.models.prediction import PoolPrediction
from dissensus.review.checks import SAMPLING, Period, QueueSettings, draw
from dissensus.review.policy import ACTIONS, Policy
from dissensus.review.queue import Receipt
from dissensus.workspace.queue_file import QueueFile, now

MOST_QUEUED = 1_000_000
ROWS_AT_ONCE = 20_000
HELD = "(action = 'review' OR sampled)"


class Batch(NamedTuple):
    """Some scored posts. Each field has a row for each.

    Attributes:
        given: with all their own columns, as text.
        posts: the `text` and `context` that were scored, and the `item` of a dataset's own.
    """

    given: pd.DataFrame
    posts: pd.DataFrame
    pool: PoolPrediction


class Arrivals:
    """Posts are numbered from 1 and never change. Those that go to people are *held*.

    Args:
        salt: for the keys of posts, so that nobody can write one that escapes the sample.
    """

    def __init__(self, file: QueueFile, scale: Scale, salt: str) -> None:
        self._file, self._scale, self._salt = file, scale, salt

    def periods(self) -> list[Period]:
        """The queue's settings through time. The last are in force."""
        with self._file.reading() as database:
            return _periods(database)

    def configure(self, settings: QueueSettings, policy: Policy | None) -> None:
        """Have later posts arrive under these settings."""
        with self._file.changing("change queue") as database:
            if not (periods := _periods(database)) or periods[-1][1:] != (settings, policy):
                start_period(database, Period(now(), settings, policy))

    def receive(self, batch: Batch, *, keep_repeats: bool = False) -> pd.DataFrame:
        """Pass posts through the policy and store them, but for those that are here already.

        Returns:
            For each, its `post` number, its `action`, whether it is `held`, and whether it is a
            `repeat`, in which case the others are as when it first came.
        """
        with self._file.changing("add posts") as database:
            return self.insert(database, batch, now(), keep_repeats)

    def insert(
        self, database: sqlite3.Connection, batch: Batch, time: str, keep_repeats: bool
    ) -> pd.DataFrame:
        """`receive`, within a transaction."""
        periods, keys = _periods(database), self._keys(batch)
        _, settings, policy = periods[-1]
        actions, sampled = ["review"] * len(keys), [False] * len(keys)
        if policy:
            actions = policy.apply_to_pool(batch.pool, self._scale)["action"].tolist()
            sampled = (draw(keys, SAMPLING) < settings.sample).tolist()
        last, outcomes = _last(database), []
        earlier = f"SELECT post, action, {HELD} FROM posts WHERE key = ?"
        for key, action, drawn, cells in zip(keys, actions, sampled, _cells(batch), strict=True):
            if not keep_repeats and (first := database.execute(earlier, [key]).fetchone()):
                outcomes.append((*first, True))
                continue
            check_room(last, 1)
            last += 1
            row = [last, key, time, len(periods) - 1, action, drawn, *cells]
            database.execute("INSERT INTO posts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            outcomes.append((last, action, action == "review" or drawn, False))
        table = pd.DataFrame(outcomes, columns=["post", "action", "held", "repeat"])
        return table.astype({"held": bool, "repeat": bool})

    def count(self) -> int:
        """How many posts have arrived."""
        with self._file.reading() as database:
            return _last(database)

    def last_held(self) -> int:
        """The number of the latest held post; 0 if there is none."""
        with self._file.reading() as database:
            return database.execute(f"SELECT max(post) FROM posts WHERE {HELD}").fetchone()[0] or 0

    def volumes(self) -> pd.DataFrame:
        """How many `posts` arrived, by `day`, `period` and `action`."""
        query = """SELECT substr(time, 1, 10) AS day, period, action, count(*) AS posts
                   FROM posts GROUP BY 1, 2, 3"""
        with self._file.reading() as database:
            return pd.read_sql(query, database).astype({"day": "str", "period": int, "posts": int})

    def read(self, *, after: int = 0, only_held: bool = True) -> Batch:
        """Stored posts by number, with `key`, `time`, `period`, `action` and `sampled` too."""
        query = f"SELECT * FROM posts WHERE post > ? AND {HELD if only_held else 1} ORDER BY post"
        with self._file.reading() as database:
            rows = pd.read_sql(query, database, params=(after,))
        words = dict.fromkeys(["key", "time", "action", "item", "text", "context"], "str")
        rows = rows.astype(words | {"post": int, "period": int, "sampled": bool}).set_index("post")
        given, pool = (_from_json(rows.pop(name)) for name in ("given", "pool"))
        return Batch(given.astype("str"), rows, _as_pool(pool, self._scale))

    def _keys(self, batch: Batch) -> pd.Series:
        """A post is the same if its text, its context and any id are. So an edit is a new post."""
        ids = tidy(batch.given[named[0]]) if (named := named_as("item", batch.given)) else None
        parts = batch.posts[["text", "context"]].assign(id=None if ids is None else ids.to_numpy())
        rows = parts.astype("str").fillna("").itertuples(index=False)
        texts = (json.dumps([self._salt, *row]).encode() for row in rows)
        return pd.Series([hashlib.sha256(text).hexdigest()[:32] for text in texts])


def start_period(database: sqlite3.Connection, period: Period) -> None:
    """Within a transaction, put some settings in force."""
    content = [asdict(period.settings), period.policy and asdict(period.policy)]
    row = [len(_periods(database)), period.since, json.dumps(content)]
    database.execute("INSERT INTO periods VALUES (?, ?, ?)", row)


def check_room(stored: int, more: int) -> None:
    """Refuse posts that a queue has no room for."""
    if stored + more > MOST_QUEUED:
        raise DissensusError(
            f"A queue holds up to {count(MOST_QUEUED, 'post')}, not {stored + more:,}. "
            + ("Start a new queue." if stored else "Split the file.")
        )


def receipt_of(outcomes: pd.DataFrame) -> Receipt:
    """The sum of what `Arrivals.receive` returned."""
    new = outcomes[~outcomes["repeat"]]
    allow, review, remove = (int((new["action"] == action).sum()) for action in ACTIONS)
    return Receipt(allow, review, remove, int(new["held"].sum()), len(outcomes) - len(new))


def _periods(database: sqlite3.Connection) -> list[Period]:
    rows = database.execute("SELECT since, content FROM periods ORDER BY period")
    return [as_record(Period, [since, *json.loads(content)]) for since, content in rows]


def _last(database: sqlite3.Connection) -> int:
    return database.execute("SELECT max(post) FROM posts").fetchone()[0] or 0


def _cells(batch: Batch) -> Iterator[tuple[str | None, ...]]:
    """Each post's `item`, `text`, `context`, `given` and `pool`, as they are stored."""
    for start in range(0, len(batch.posts), ROWS_AT_ONCE):
        some = slice(start, start + ROWS_AT_ONCE)
        posts = batch.posts.iloc[some].reindex(columns=["item", "text", "context"])
        pool = pd.DataFrame({name: a[some].tolist() for name, a in batch.pool._asdict().items()})
        yield from zip(
            *posts.to_numpy(object, na_value=None).T,
            _to_json(batch.given.iloc[some]),
            _to_json(pool),
            strict=True,
        )


def _to_json(table: pd.DataFrame) -> list[str]:
    return table.to_json(orient="records", lines=True).splitlines()


def _from_json(rows: pd.Series) -> pd.DataFrame:
    return pd.DataFrame(json.loads(f"[{','.join(rows)}]"), rows.index)


def _as_pool(table: pd.DataFrame, scale: Scale) -> PoolPrediction:
    kinds = {"votes": int, "label": int, "label_for_f1": int, "unfamiliar": bool}
    arrays: dict[str, np.ndarray] = {}
    for name, column in table.reindex(columns=PoolPrediction._fields).items():
        shape = (-1, len(scale)) if name in ("shares", "votes", "split") else -1
        arrays[name] = np.array(column.tolist(), kinds.get(name, np.float32)).reshape(shape)
    return PoolPrediction(**arrays)
