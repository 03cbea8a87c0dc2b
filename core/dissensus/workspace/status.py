"""A background job as the workspace sees it: a folder that says how far the work has got."""

import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import psutil

from dissensus.data import DissensusError
from dissensus.data.files import changing, read_json, reading, remove_file, write_json
from dissensus.models.progress import Epoch, Progress, Step, silently
from dissensus.models.settings import MEMORY_ADVICE

State = Literal["queued", "running", "done", "failed", "cancelled"]
POLL_SECONDS = 0.2
FULL_DISK_BYTES = 1_000_000


@dataclass(frozen=True)
class Process:
    """A process id with its start time, since ids are reused."""

    pid: int
    started: float

    @classmethod
    def of(cls, pid: int | None = None) -> "Process":
        """A running process; by default this one."""
        process = psutil.Process(pid)
        return cls(process.pid, _start_of(process))

    def find(self) -> psutil.Process | None:
        """The process, unless it has ended."""
        try:
            process = psutil.Process(self.pid)
            same = abs(_start_of(process) - self.started) < 0.5
            return process if same and process.status() != psutil.STATUS_ZOMBIE else None
        except psutil.Error:
            return None


def _start_of(process: psutil.Process) -> float:
    # Linux counts from boot, and setting the clock moves the time of boot.
    return process.create_time() - (psutil.boot_time() if sys.platform == "linux" else 0)


def child_environment() -> dict[str, str]:
    """For a Python process that must print UTF-8, whatever the system's code page is."""
    return os.environ | {"PYTHONIOENCODING": "utf-8:backslashreplace"}


def _detached() -> dict[str, Any]:
    """The arguments of `Popen` for a child that outlives this terminal, and a Ctrl-C in it."""
    if sys.platform == "win32":
        # A hidden console of its own. With none at all, a venv's launcher would open a window.
        return {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


@dataclass(frozen=True)
class Status:
    """Where a job is.

    Attributes:
        state: "queued", "running", "done", "failed" or "cancelled".
        message: the stage while it runs, and the cause when it has failed.
        done, total, seconds_left: how far that stage has got.
        curve: the epochs so far, while a model trains.
    """

    state: State
    message: str = ""
    done: int = 0
    total: int = 0
    curve: Sequence[Epoch] = ()
    seconds_left: float | None = None

    @property
    def interrupted(self) -> bool:
        """Whether the job ended before its work was done."""
        return self.state in ("failed", "cancelled")

    @property
    def active(self) -> bool:
        """Whether the job is yet to end."""
        return self.state in ("queued", "running")


CANCELLED = Status("cancelled", "Cancelled.")


class Job:
    """A folder with `status.json`, `process.json` and `log.txt`."""

    def __init__(self, folder: Path, memory_advice: str = MEMORY_ADVICE) -> None:
        self.folder = folder
        self._advice = memory_advice
        self.log = folder / "log.txt"
        self.cancelled = folder / "cancelled"

    def prepare(self) -> None:
        """Mark the folder as queued. Until `start`, this process answers for it."""
        write_json(self.folder / "launcher.json", asdict(Process.of()))
        for trace in (self.cancelled, self.folder / "process.json"):
            remove_file(trace)
        self.report(Status("queued", "Waiting its turn"))

    def mark_done(self) -> None:
        """For work that was done elsewhere."""
        self.report(Status("done"))

    def start(self, work: str, home: Path, *arguments: str) -> None:
        """Have `jobs/worker.py` do this work in a child process, which outlives this one."""
        command = [sys.executable, "-P", "-m", "dissensus.jobs.worker", work, str(home)]
        command += [str(time.time_ns()), *arguments]
        try:
            with self.log.open("ab") as log:
                child = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env=child_environment(),
                    **_detached(),
                )
        except OSError as error:
            self.report(Status("failed", f"Its process couldn't start: {error.strerror}."))
            return
        write_json(self.folder / "process.json", asdict(Process.of(child.pid)))
        threading.Thread(target=child.wait, daemon=True).start()  # leaves no zombie

    def status(self) -> Status:
        """The job's state. One whose process or files have gone without a word has failed."""
        try:
            if not (status := self._reported()).active or self._process(or_launcher=True):
                return status
            status = self._reported()  # it may have finished between the two looks
        except DissensusError as error:
            return Status("failed", str(error))
        if not status.active:
            return status
        if self.cancelled.exists():
            return CANCELLED
        cause = "It was killed, or the machine was restarted or ran out of memory."
        if status.state == "running":
            cause += f" {self._advice}"
        with suppress(OSError):
            if shutil.disk_usage(self.folder).free < FULL_DISK_BYTES:
                cause = "The disk is full. Free some space, and resume."
        stage = status.message
        return Status("failed", f'Its process ended unexpectedly at the stage "{stage}". {cause}')

    def wait(self, progress: Progress = silently) -> Status:
        """Block until the job ends."""
        while (status := self.status()).active:
            progress(
                Step(
                    status.message,
                    status.done,
                    status.total,
                    status.curve,
                    seconds_left=status.seconds_left,
                )
            )
            time.sleep(POLL_SECONDS)
        return status

    def require_done(self, title: str) -> None:
        """Raise the reason why there is no result yet, if there is none."""
        status = self.status()
        if status.state == "failed":
            raise DissensusError(f"{title} failed. {status.message}")
        if status.state != "done":
            raise DissensusError(
                f"{title} {'is still' if status.active else 'was'} {status.state}."
            )

    def cancel(self) -> None:
        """Stop the job, if it hasn't ended."""
        if self.status().active:
            with changing(self.cancelled):
                self.cancelled.touch()  # a child that hasn't started yet will see this
            with suppress(psutil.NoSuchProcess):
                if process := self._process():
                    process.kill()
                    self.wait()

    def report(self, status: Status) -> None:
        """Record where the job is."""
        write_json(self.folder / "status.json", asdict(status))

    def _reported(self) -> Status:
        with reading(self.folder / "status.json"):
            fields = read_json(self.folder / "status.json")
            return Status(**fields | {"curve": [Epoch(*epoch) for epoch in fields["curve"]]})

    def _process(self, *, or_launcher: bool = False) -> psutil.Process | None:
        for name in ["process.json", "launcher.json"] if or_launcher else ["process.json"]:
            if (self.folder / name).exists():
                with reading(self.folder / name):
                    return Process(**read_json(self.folder / name)).find()
        return None
