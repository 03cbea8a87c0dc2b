"""Settings for the processes that are ours: the command, the dashboard and background jobs."""

import gc
import os


def tune_process() -> None:
    """Call it before torch is imported."""
    # By default torch's threads spin while they wait, which is ruinous once a core is busy.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Otherwise the hub's client calls home even for an encoder that is already here.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # Importing makes millions of objects that live for ever, and Python would keep checking them.
    gc.set_threshold(100_000)
