"""Long work in a child process, which reports through a folder and outlives whoever started it."""

import shutil
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import psutil
from filelock import FileLock

from dissensus.errors import DissensusError
from dissensus.models.progress import Clock, Epoch, Progress, Step, silently
from dissensus.models.settings import MEMORY_ADVICE
from dissensus.runtime import tune_process
from dissensus.workspace.files import read_json, reading, write_json
from dissensus.workspace.processes import Process

State = Literal["queued", "running", "done", "failed", "cancelled"]
POLL_SECONDS = 0.2
FULL_DISK_BYTES = 1_000_000


@dataclass(frozen=True)
class Status:
    """Where a job is. `message` is the stage while it runs, and the cause when it has failed."""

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
        self._cancelled = folder / "cancelled"

    def prepare(self) -> None:
        """Mark the folder as queued. Until `start`, this process answers for it."""
        write_json(self.folder / "launcher.json", asdict(Process.of()))
        for trace in (self._cancelled, self.folder / "process.json"):
            trace.unlink(missing_ok=True)
        self._report(Status("queued", "Waiting its turn"))

    def mark_done(self) -> None:
        """For work that was done elsewhere."""
        self._report(Status("done"))

    def start(self, module: str, *arguments: str) -> None:
        """Run `python -m module` in the background; it must call `perform`."""
        command = [sys.executable, "-P", "-m", module, *arguments, str(time.time_ns())]
        try:
            with self.log.open("ab") as log:
                child = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
        except OSError as error:
            self._report(Status("failed", f"Its process couldn't start: {error.strerror}."))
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
        if self._cancelled.exists():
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
            self._cancelled.touch()  # a child that hasn't started yet will see this
            with suppress(psutil.NoSuchProcess):
                if process := self._process():
                    process.kill()
                    self.wait()

    def perform(self, work: Callable[[Progress], None], line: Path, ticket: str) -> None:
        """In the child process: wait for earlier jobs, do the work, and record how it ended."""
        tune_process()
        last, clock = (Step(""), 0.0), Clock()

        def progress(step: Step) -> None:
            nonlocal last
            left = clock.seconds_left(step)
            if step.stage != last[0].stage:
                print(step.stage, flush=True)
            elif time.monotonic() - last[1] < POLL_SECONDS:
                return
            last = step, time.monotonic()
            self._report(Status("running", step.stage, step.done, step.total, step.curve, left))

        if self._cancelled.exists():
            self._report(CANCELLED)
            return
        try:
            with _turn(line, ticket):
                progress(Step("Starting"))
                work(progress)
                self.mark_done()
        except Exception as error:
            traceback.print_exc()
            self._report(Status("failed", _cause(error, self.log)))

    def _report(self, status: Status) -> None:
        write_json(self.folder / "status.json", asdict(status))

    def _reported(self) -> Status:
        with reading(self.folder / "status.json"):
            fields = read_json(self.folder / "status.json")
            return Status(**fields | {"curve": [Epoch(*epoch) for epoch in fields["curve"]]})

    def _process(self, *, or_launcher: bool = False) -> psutil.Process | None:
        for name in ("process.json", "launcher.json")[: 1 + or_launcher]:
            if (self.folder / name).exists():
                with reading(self.folder / name):
                    return Process(**read_json(self.folder / name)).find()
        return None


@contextmanager
def _turn(line: Path, ticket: str) -> Iterator[None]:
    """One job at a time for a whole workspace, in the order that they were started."""
    line.mkdir(exist_ok=True)
    me = Process.of()
    mine = line / f"{ticket}_{me.pid}_{me.started}.ticket"
    mine.touch()
    try:
        for earlier in sorted(path for path in line.glob("*.ticket") if path < mine):
            _, pid, started = earlier.stem.split("_")
            while earlier.exists() and Process(int(pid), float(started)).find():
                time.sleep(POLL_SECONDS)
            earlier.unlink(missing_ok=True)
        with FileLock(line / "running.lock"):
            yield
    finally:
        mine.unlink(missing_ok=True)


def _cause(error: Exception, log: Path) -> str:
    if isinstance(error, DissensusError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"It couldn't read or write its files: {error.strerror}."
    return f"Something unexpected went wrong ({type(error).__name__}: {error}). See {log}."
