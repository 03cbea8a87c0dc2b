"""The folder that a workspace lives in, the version of its format, and names within it."""

import hashlib
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Literal

from filelock import FileLock
from platformdirs import user_data_path

from dissensus.data import DissensusError
from dissensus.data.files import changing, read_json, readable_name, reading, write_json

FORMAT = 2
STAGE = ".dissensus-stage"
LONGEST_WRITE_SECONDS = 3600
LONGEST_NAME = 80
STORED = ("workspace.json", "datasets", "clusterings", "runs", "reviews", "policies")

Role = Literal["viewer", "reviewer", "administrator"]


def checkout() -> Path | None:
    """The top of the source tree that this code runs from; None when it is installed."""
    source_root = Path(__file__).resolve().parents[2]
    is_checkout = source_root.name == "core" and (source_root.parent / "pyproject.toml").is_file()
    return source_root.parent if is_checkout else None


def default_path() -> Path:
    """`$DISSENSUS_HOME`, else `cache/` in a checkout, else the user's data directory."""
    if chosen := os.environ.get("DISSENSUS_HOME"):
        return Path(chosen)
    top = checkout()
    return top / "cache" if top else user_data_path("dissensus", appauthor=False)


def as_owner() -> Role:
    """The role of someone who needs no sign-in."""
    return "administrator"


class Home:
    """A workspace's folder. Nothing is written until there is something to store.

    Attributes:
        host: for a workshop's visitor, the workspace that they see through their own. They share
            its line of jobs and its encoded texts.
        role: gives that of whoever is acting now, since a server's users share what it opens.
    """

    def __init__(self, path: Path, role: Callable[[], Role] = as_owner) -> None:
        self.role = role
        self.path = path.expanduser().resolve()
        self._marker = self.path / "workspace.json"
        if (found := self._format()) > FORMAT:
            raise DissensusError(
                f"The workspace at {self.path} has format {found}, and this version of "
                f"Dissensus reads up to {FORMAT}. Upgrade Dissensus; nothing was changed."
            )
        # By its place and not by a file of its own, so that no mishap can lift a visitor's limits.
        stage = self.path.parent / STAGE
        self.host: Home | None = Home(stage) if stage != self.path and stage.is_dir() else None
        self.scratch = self.path / "tmp"
        self.clusterings = self.path / "clusterings"
        self.cluster_jobs = self.path / "cluster-jobs"
        self.policies = self.path / "policies"
        self.embeddings: Path = (self.host or self).path / "embeddings"
        self.jobs: Path = (self.host or self).path / "jobs"

    @property
    def visible(self) -> list["Home"]:
        """The host, if there is one, and then this."""
        return [self.host, self] if self.host else [self]

    @property
    def stored(self) -> list[Path]:
        """What can't be made again, and so must never be an output."""
        return [self.path / part for part in STORED]

    def create(self) -> None:
        """Make the folder and record its format, and clear up after writers that were killed."""
        for leftover in self.scratch.glob(".tmp-*/"):
            with suppress(OSError):
                if time.time() - leftover.stat().st_mtime > LONGEST_WRITE_SECONDS:
                    shutil.rmtree(leftover)
        if self._format() < FORMAT:
            write_json(self._marker, {"format": FORMAT}, self.scratch)

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Held while a name is checked and taken, by one thread of one process at a time."""
        self.create()
        with ExitStack() as stack:
            with changing(self.path, "change the workspace in"):
                stack.enter_context(FileLock(self.path / f"{name}.lock"))
            yield

    def _format(self) -> int:
        with reading(self._marker):
            return int(read_json(self._marker)["format"]) if self._marker.exists() else 0


def folder_name(name: str) -> str:
    """A safe folder for a user's name: readable, and distinct even where case is ignored."""
    return f"{readable_name(name)}_{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:10]}"


def check_name(name: str, kind: str) -> None:
    """Refuse a name that couldn't be shown or typed."""
    if not name or name != name.strip() or len(name) > LONGEST_NAME or not name.isprintable():
        raise DissensusError(
            f"A {kind} needs a name of 1 to {LONGEST_NAME} characters, on one line and without "
            "spaces at either end."
        )


def free_name(wanted: str, is_taken: Callable[[str], bool]) -> str:
    """This name, or the first of `name 2`, `name 3`… that isn't taken."""
    stem = wanted[: LONGEST_NAME - 5].strip()
    names = (wanted if number == 1 else f"{stem} {number}" for number in count(1))
    return next(name for name in names if not is_taken(name))
