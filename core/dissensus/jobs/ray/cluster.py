"""The connection to Ray, and what a worker needs when it shares no files with the driver."""

import logging
import math
import os
import shutil
import socket
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import psutil
import ray
from ray.exceptions import AuthenticationError, RayError, RayTaskError

from dissensus.data import DissensusError
from dissensus.jobs.process import tune_process
from dissensus.models.encoders import EncoderId, encoder_files
from dissensus.workspace.run_spec import library_versions

CHUNK_BYTES = 16_000_000


class TaskResources(NamedTuple):
    """The hardware of one task, and how many such tasks fit on the nodes at once.

    A task computes with a thread for each of its `cpus`. Where the nodes have room, that is as many
    as this process has, since their number changes how sums are rounded.
    """

    cpus: int
    gpus: int
    at_once: int

    @classmethod
    def of_a_task(cls, device: str | None) -> "TaskResources":
        """With a GPU if any node has one, unless the device is the CPU."""
        from dissensus.models.neural.devices import thread_count  # needs torch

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


@dataclass(frozen=True)
class SharedFiles:
    """Files in Ray's object store, which a node fetches once however many tasks read them."""

    chunks: dict[str, list[ray.ObjectRef]]

    @classmethod
    def of(cls, folder: Path, paths: Iterable[Path] | None = None) -> "SharedFiles":
        """Some files under a folder; by default all."""
        files = filter(Path.is_file, folder.rglob("*") if paths is None else paths)
        return cls({name_in(folder, file): list(map(ray.put, chunks_of(file))) for file in files})

    def unpack(self, folder: Path) -> Path:
        """Write the files under this folder, and return it."""
        for name, chunks in self.chunks.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("wb") as file:
                file.writelines(map(ray.get, chunks))
        return folder


@dataclass(frozen=True)
class PackedEncoder:
    """An encoder from a folder travels as files; one from the hub, as its name and commit."""

    id: EncoderId
    files: SharedFiles | None

    @classmethod
    def of(cls, encoder: EncoderId) -> "PackedEncoder":
        """On the driver."""
        folder = Path(encoder.name)
        files = SharedFiles.of(folder, encoder_files(folder)) if folder.is_dir() else None
        return cls(encoder, files)

    def unpack(self, folder: Path) -> EncoderId:
        """The same encoder, on this worker."""
        return replace(self.id, name=str(self.files.unpack(folder))) if self.files else self.id


@dataclass(frozen=True)
class Setup:
    """What a worker must have in common with the driver, which makes this."""

    threads: int
    versions: dict[str, str] = field(default_factory=library_versions)


@contextmanager
def worker_folder(setup: Setup) -> Iterator[Path]:
    """Set a worker up like the driver, and lend it a folder for the length of a task."""
    for library, here in library_versions().items():
        # A build's suffix, such as +cpu, may differ between a driver and a node with GPUs.
        wanted = setup.versions.get(library, here).partition("+")[0]
        if here.partition("+")[0] != wanted:
            raise DissensusError(
                f"{socket.gethostname()} has {library} {here}. Install {wanted}, as on the driver."
            )
    tune_process()
    from dissensus.models.neural.devices import use_threads  # torch must come after that

    use_threads(setup.threads)
    prefix = f"dissensus-ray-{socket.gethostname()}_"
    for folder in Path(tempfile.gettempdir()).glob(f"{prefix}[0-9]*_*"):
        pid = folder.name.removeprefix(prefix).partition("_")[0]
        if pid.isdigit() and not psutil.pid_exists(int(pid)):  # its task was killed
            shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=f"{prefix}{os.getpid()}_") as name:
        yield Path(name)


def name_in(folder: Path, file: Path) -> str:
    """A file's name under a folder, the same on every system."""
    return file.relative_to(folder).as_posix()


def chunks_of(path: Path) -> Iterator[bytes]:
    """A file, a little at a time."""
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk
