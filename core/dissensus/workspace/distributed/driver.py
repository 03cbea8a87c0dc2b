"""This process's connection to Ray, and what it asks of each worker."""

import logging
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import NamedTuple

import ray
from ray.exceptions import AuthenticationError, RayError, RayTaskError

from dissensus.errors import DissensusError


class Share(NamedTuple):
    """The hardware of one task, and how many such tasks fit on the nodes at once.

    A task computes with a thread for each of its `cpus`. Where the nodes have room, that is as many
    as this process has, since their number changes how sums are rounded.
    """

    cpus: int
    gpus: int
    at_once: int

    @classmethod
    def of_a_task(cls, device: str | None) -> "Share":
        """With a GPU if any node has one, unless the device is the CPU."""
        from dissensus.models.device import thread_count  # needs torch

        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        gpus = int(device != "cpu" and any(node.get("GPU") for node in nodes))
        able = [node for node in nodes if node.get("CPU") and node.get("GPU", 0) >= gpus]
        room = [node["CPU"] / (node["GPU"] if gpus else 1) for node in able]
        threads = thread_count()
        cpus = max(min(threads, math.floor(max(room, default=threads))), 1)
        at_once = sum(node["GPU"] if gpus else node["CPU"] // cpus for node in able)
        return cls(cpus, gpus, max(int(at_once), 1))


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Connect, unless the caller has. Whatever goes wrong in Ray becomes one message."""
    ours = not ray.is_initialized()
    if ours:
        _connect(address)
    elif address != (present := ray.get_runtime_context().gcs_address):
        raise DissensusError(f"This process is connected to Ray at {present}. Give that address.")
    try:
        yield
    except RayError as error:
        raise _explained(error) from error
    finally:
        if ours:
            ray.shutdown()


def _connect(address: str) -> None:
    try:
        with redirect_stdout(sys.stderr):
            ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
    except (ConnectionError, RuntimeError, RayError) as error:
        ray.shutdown()
        message = f"Can't join Ray at {address}: {_first_line(error.__cause__ or error)}."
        if not isinstance(error, AuthenticationError):  # which gives its own advice
            message += " Give the head node's address, on one of the nodes, with the same Ray."
        raise DissensusError(message) from error


def _explained(error: BaseException) -> DissensusError:
    while cause := (error.cause if isinstance(error, RayTaskError) else error.__cause__):
        error = cause
        if isinstance(error, DissensusError) and not isinstance(error, RayError):
            return DissensusError(f"On a Ray worker: {error}")
    return DissensusError(
        f"A Ray worker failed ({type(error).__name__}: {_first_line(error)}). Check that every "
        "node has this version of Dissensus, and enough memory and disk."
    )


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].partition(" Last connection error")[0].rstrip(".:")
