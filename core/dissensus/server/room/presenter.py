"""A workshop's presenter, who alone opens, reveals, resets and closes its one room."""

import secrets
import threading
from datetime import date
from pathlib import Path

from dissensus.review.poll import Poll
from dissensus.server.room.voting import Prompts, Room
from dissensus.server.workshop import Workshop


class Presenter:
    """Whoever holds the `key` to the workshop in this folder.

    Attributes:
        room: the one that is open.
        dataset: the name that its votes are stored under, once it is revealed.
    """

    def __init__(self, workshop: Path, key: str) -> None:
        self._workshop, self._key = Workshop(workshop), key
        self._lock = threading.RLock()  # the presenter may have two tabs
        self.room: Room | None = None
        self.dataset: str | None = None

    def holds_key(self, given: str) -> bool:
        """Whether this is the presenter's key."""
        return bool(self._key) and secrets.compare_digest(
            given.encode(errors="replace"), self._key.encode()
        )

    def room_at(self, code: str) -> Room | None:
        """The open room, if it has this code. People may type it in either case."""
        room = self.room
        return room if room and room.code == code.upper() else None

    def open(self, poll: Poll, prompts: Prompts) -> None:
        """Open a room, unless one is open already."""
        with self._lock:
            self.room = self.room or Room(poll, prompts)

    def reveal(self) -> None:
        """End the voting, and store the votes as a dataset until the room closes."""
        with self._lock:
            if self.room is None or self.dataset:
                return
            self.room.reveal()
            if results := self.room.results:
                self.dataset = self._workshop.store_votes(f"room {date.today()}", results.dataset)

    @property
    def is_kept(self) -> bool:
        """Whether the `dataset` will outlast the room."""
        return bool(self.dataset) and not self._workshop.has_votes()

    def keep(self) -> None:
        """Let the `dataset` outlast the room."""
        with self._lock:
            self._workshop.keep_votes()

    def reset(self) -> None:
        """Start again with the same posts. The votes are deleted, unless they were kept."""
        with self._lock:
            self._workshop.delete_votes()
            self.dataset = None
            if self.room:
                self.room.reset()

    def close(self) -> None:
        """The same, and the room's address stops working."""
        with self._lock:
            self.reset()
            self.room = None
