"""An encoder's vectors for plain texts, and the cache that keeps them by their content."""

import hashlib
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from dissensus.models.card import LAYERS
from dissensus.models.encoders import EncoderId

if TYPE_CHECKING:
    from dissensus.models.neural.features import FrozenFeatures

MOST_RECENT = 4000


class EmbeddingCache:
    """The vectors of one encoder. Without a file it lasts as long as the object does.

    Several processes can share the file. If it is damaged, it is started afresh.
    """

    def __init__(self, path: Path | None) -> None:
        self.path = path
        try:
            self.database = _open(path)
        except (sqlite3.DatabaseError, OSError) as error:
            self._recover(error)

    def get(self, texts: Iterable[str]) -> dict[str, np.ndarray]:
        """The vectors of those texts that are here."""
        found = {}
        try:
            for text in texts:
                query = "SELECT vector, checksum FROM vectors WHERE text = ?"
                row = self.database.execute(query, [_hash(text.encode())]).fetchone()
                if row and isinstance(row[0], bytes) and _hash(row[0]) == row[1]:
                    found[text] = np.frombuffer(row[0], np.float32)
        except sqlite3.DatabaseError as error:
            self.database.close()
            self._recover(error)
        return found

    def put(self, texts: Iterable[str], vectors: np.ndarray) -> None:
        """Keep these vectors, if the disk lets us: the work can go on without."""
        rows = [
            (_hash(text.encode()), vector.tobytes(), _hash(vector.tobytes()))
            for text, vector in zip(texts, vectors.astype(np.float32), strict=True)
        ]
        with suppress(sqlite3.DatabaseError), self.database:
            self.database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)", rows)

    def copy(self, texts: Iterable[str], other: "EmbeddingCache") -> None:
        """Give another cache the vectors of these texts."""
        found = self.get(texts)
        other.put(found, np.array(list(found.values())))

    def _recover(self, error: Exception) -> None:
        """Replace a damaged file. If it is only busy or read-only, do without it."""
        with suppress(sqlite3.DatabaseError, OSError):
            if self.path and type(error) is sqlite3.DatabaseError:
                self.path.unlink(missing_ok=True)
                self.database = _open(self.path)
                return
        self.database = _open(None)


class RecentVectors(EmbeddingCache):
    """For a service, which must write nothing of what it is sent, and not grow without end."""

    def __init__(self) -> None:
        super().__init__(None)

    def put(self, texts: Iterable[str], vectors: np.ndarray) -> None:
        """Keep these in memory, and forget the oldest."""
        super().put(texts, vectors)
        with self.database:
            forget = "DELETE FROM vectors WHERE rowid < (SELECT max(rowid) FROM vectors) - ?"
            self.database.execute(forget, [MOST_RECENT])


def _open(path: Path | None) -> sqlite3.Connection:
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path or ":memory:", timeout=60, check_same_thread=False)
    try:
        database.execute("PRAGMA synchronous = OFF")
        database.execute("CREATE TABLE IF NOT EXISTS vectors (text PRIMARY KEY, vector, checksum)")
    except sqlite3.DatabaseError:
        database.close()  # or Windows won't let a damaged file be deleted
        raise
    return database


def _hash(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=16).digest()


class TextVectors:
    """Call it with texts to get texts × dimensions. Nothing is loaded until then."""

    def __init__(self, encoder: EncoderId, cache: Path | None = None) -> None:
        self.encoder = encoder
        self._cache = cache

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        from dissensus.models.neural.encoder import Passage  # needs torch

        layers = self._frozen.of_passages([Passage(text) for text in texts]).chunk(LAYERS, dim=1)
        return layers[-1].cpu().contiguous().numpy()

    @cached_property
    def _frozen(self) -> "FrozenFeatures":
        from dissensus.models.neural.devices import choose_device  # these need torch
        from dissensus.models.neural.features import FrozenFeatures

        return FrozenFeatures(self.encoder, choose_device(), self._cache)
