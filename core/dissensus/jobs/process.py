"""Settings for the processes that are ours: the command, the dashboard and background jobs."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

AT_ONCE = "DISSENSUS_JOBS_AT_ONCE"


def tune_process() -> None:
    """Call it before NumPy and torch are imported."""
    # By default torch's threads spin while they wait, which is ruinous once a core is busy.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # and so do NumPy's; this is the least
    # Otherwise the hub's client calls home even for an encoder that is already here.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # Importing makes millions of objects that live for ever, and Python would keep checking them.
    gc.set_threshold(100_000)


@contextmanager
def two_jobs_at_once() -> Iterator[None]:
    """Jobs that are started in here run in pairs, each on half of the cores.

    That is much faster for small models, which can't keep several threads busy.
    """
    threads = max((os.cpu_count() or 1) // 2, 1)
    settings = {AT_ONCE: "2", "OMP_NUM_THREADS": str(min(threads, 4))}
    added = {name: value for name, value in settings.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
