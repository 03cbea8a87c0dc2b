"""A worker's progress and files on their way to the driver, which alone writes to a workspace."""

import time
from pathlib import Path
from typing import NamedTuple

from ray.util.queue import Queue

from dissensus.models.card import FINISHED
from dissensus.models.progress import Step
from dissensus.workspace.distributed.worker import chunks_of, name_in
from dissensus.workspace.files import publish
from dissensus.workspace.jobs import POLL_SECONDS


class Written(NamedTuple):
    """The chunks since the last such news make up this file."""

    name: str


class Removed(NamedTuple):
    """This file is no more."""

    name: str


News = Step | bytes | Written | Removed


class Mirror:
    """On a worker, sends `(sender, news)` of a task's steps and of what changes in its folder."""

    def __init__(self, folder: Path, queue: Queue, sender: object) -> None:
        self._folder = folder
        self._queue = queue
        self._sender = sender
        self._sent = self._files()
        self._last = Step(""), 0.0

    def progress(self, step: Step) -> None:
        """Training waits while this runs, so no file is half written."""
        last, at = self._last
        same = (step.stage, step.curve) == (last.stage, last.curve)
        if not same or time.monotonic() - at >= POLL_SECONDS:
            self.send_changes()
            self._send(step)
            self._last = step, time.monotonic()

    def send_changes(self) -> None:
        """In an order that leaves the driver a folder to resume from, wherever it is cut short."""
        files = self._files()
        for name in sorted(files, key=lambda name: name.endswith(FINISHED)):
            if files[name] != self._sent.get(name):
                for chunk in chunks_of(self._folder / name):
                    self._send(chunk)
                self._send(Written(name))
        for name in self._sent.keys() - files.keys():
            self._send(Removed(name))
        self._sent = files

    def _send(self, news: News) -> None:
        self._queue.put((self._sender, news))

    def _files(self) -> dict[str, tuple[int, int]]:
        stats = {path: path.stat() for path in self._folder.rglob("*") if path.is_file()}
        return {name_in(self._folder, p): (s.st_ino, s.st_mtime_ns) for p, s in stats.items()}


def receive(news: bytes | Written | Removed, folder: Path, draft: Path) -> None:
    """On the driver, make the same change. A file grows in `draft` until it is whole."""
    if isinstance(news, Removed):
        (folder / news.name).unlink(missing_ok=True)
    elif isinstance(news, Written):
        draft.touch()
        publish(draft, folder / news.name)
    else:
        with draft.open("ab") as file:
            file.write(news)
