"""Telling whether the process behind a job is still there."""

import sys
from dataclasses import dataclass

import psutil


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
