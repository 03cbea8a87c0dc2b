"""What a task needs on a machine that shares no files with the driver."""

import os
import shutil
import socket
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import psutil
import ray

from dissensus.errors import DissensusError
from dissensus.models.encoder_choice import EncoderId
from dissensus.models.encoder_files import encoder_files
from dissensus.runtime import tune_process
from dissensus.workspace.spec import library_versions

CHUNK_BYTES = 16_000_000


@dataclass(frozen=True)
class Parcel:
    """Files in Ray's object store, which a node fetches once however many tasks read them."""

    chunks: dict[str, list[ray.ObjectRef]]

    @classmethod
    def of(cls, folder: Path, paths: Iterable[Path] | None = None) -> "Parcel":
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
    files: Parcel | None

    @classmethod
    def of(cls, encoder: EncoderId) -> "PackedEncoder":
        """On the driver."""
        folder = Path(encoder.name)
        return cls(encoder, Parcel.of(folder, encoder_files(folder)) if folder.is_dir() else None)

    def unpack(self, folder: Path) -> EncoderId:
        """The same encoder, on this worker."""
        return replace(self.id, name=str(self.files.unpack(folder))) if self.files else self.id


@dataclass(frozen=True)
class Setup:
    """What a worker must have in common with the driver, which makes this."""

    threads: int
    versions: dict[str, str] = field(default_factory=library_versions)


@contextmanager
def workbench(setup: Setup) -> Iterator[Path]:
    """Set a worker up like the driver, and lend it a folder for the length of a task."""
    for library, here in library_versions().items():
        # A build's suffix, such as +cpu, may differ between a driver and a node with GPUs.
        wanted = setup.versions.get(library, here).partition("+")[0]
        if here.partition("+")[0] != wanted:
            raise DissensusError(
                f"{socket.gethostname()} has {library} {here}. Install {wanted}, as on the driver."
            )
    tune_process()
    from dissensus.models.device import use_threads  # torch must come after that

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
