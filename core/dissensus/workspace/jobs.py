"""Long work in a child process, which reports through a folder and outlives whoever started it."""

import os
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import psutil
from filelock import FileLock

from dissensus.errors import DissensusError
from dissensus.models.progress import Progress, Step, silently
from dissensus.workspace.files import read_json, reading, write_json
from dissensus.workspace.processes import Process

State = Literal["queued", "running", "done", "failed", "cancelled"]
POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Status:
    """Where a job is. `message` is the stage while it runs, and the cause when it has failed."""

    state: State
    message: str = ""
    done: int = 0
    total: int = 0

    @property
    def active(self) -> bool:
        """Whether the job is yet to end."""
        return self.state in ("queued", "running")


class Job:
    """A folder with `status.json`, `process.json` and `log.txt`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.log = folder / "log.txt"

    def prepare(self) -> None:
        """Mark a new folder as queued. Until `start`, this process answers for it."""
        self._report(Status("queued", "Waiting its turn"))
        write_json(self.folder / "process.json", asdict(Process.of()))

    def start(self, module: str, *arguments: str) -> None:
        """Run `python -m module` in the background; it must call `perform`."""
        ticket = str(time.time_ns())
        with self.log.open("ab") as log:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", module, *arguments, ticket],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        write_json(self.folder / "process.json", asdict(Process.of(child.pid)))
        threading.Thread(target=child.wait, daemon=True).start()  # leaves no zombie

    def status(self) -> Status:
        """The job's state. One whose process has gone without a word has failed."""
        alive = self._process() is not None  # first: a job may finish between the two looks
        with reading(self.folder / "status.json"):
            status = Status(**read_json(self.folder / "status.json"))
        if status.active and not alive:
            if (self.folder / "cancelled").exists():
                return Status("cancelled", "Cancelled.")
            return Status(
                "failed",
                f'Its process ended unexpectedly at the stage "{status.message}". It was killed, '
                "the machine ran out of memory, or the machine was restarted.",
            )
        return status

    def wait(self, progress: Progress = silently) -> Status:
        """Block until the job ends."""
        while (status := self.status()).active:
            progress(Step(status.message, status.done, status.total))
            time.sleep(POLL_SECONDS)
        return status

    def cancel(self) -> None:
        """Stop the job, if it hasn't ended."""
        process = self._process()
        if process and self.log.exists() and process.pid != os.getpid() and self.status().active:
            (self.folder / "cancelled").touch()
            with suppress(psutil.NoSuchProcess):
                process.kill()
            self.wait()

    def perform(self, work: Callable[[Progress], None], queue: Path, ticket: str) -> None:
        """In the child process: wait for earlier jobs, do the work, and record how it ended."""
        last = Step(""), 0.0

        def progress(step: Step) -> None:
            nonlocal last
            if step.stage != last[0].stage:
                print(step.stage, flush=True)
            elif time.monotonic() - last[1] < POLL_SECONDS:
                return
            last = step, time.monotonic()
            self._report(Status("running", step.stage, step.done, step.total))

        try:
            with _turn(queue, ticket):
                progress(Step("Starting"))
                work(progress)
                self._report(Status("done"))
        except Exception as error:
            traceback.print_exc()
            self._report(Status("failed", _cause(error)))

    def _report(self, status: Status) -> None:
        write_json(self.folder / "status.json", asdict(status))

    def _process(self) -> psutil.Process | None:
        with reading(self.folder / "process.json"):
            return Process(**read_json(self.folder / "process.json")).find()


@contextmanager
def _turn(queue: Path, ticket: str) -> Iterator[None]:
    """One job at a time for a whole workspace, in the order that they were started."""
    queue.mkdir(exist_ok=True)
    me = Process.of()
    mine = queue / f"{ticket}_{me.pid}_{me.started}.ticket"
    mine.touch()
    try:
        for earlier in sorted(path for path in queue.glob("*.ticket") if path < mine):
            _, pid, started = earlier.stem.split("_")
            while earlier.exists() and Process(int(pid), float(started)).find():
                time.sleep(POLL_SECONDS)
            earlier.unlink(missing_ok=True)
        with FileLock(queue / "running.lock"):
            yield
    finally:
        mine.unlink(missing_ok=True)


def _cause(error: Exception) -> str:
    if isinstance(error, DissensusError):
        return str(error)
    return f"Something unexpected went wrong ({type(error).__name__}: {error}). See the run's log."
