"""Reading and writing files so that nothing half-written or damaged is ever taken for whole."""

import hashlib
import json
import math
import os
import re
import shutil
import socket
import stat
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import IO, Any, BinaryIO, TypeVar, cast

import numpy as np
import pandas as pd
import psutil
from safetensors import SafetensorError
from safetensors.numpy import load, save

from dissensus.data.errors import DissensusError

# safetensors has no checksum, so damaged weights would load and be wrong. Save a file with `BLANK`
# among its metadata, and `seal` it: the checksum is the SHA-256 of the file as it was then.
BLANK = {"sha256": "0" * 64}
LONGEST_HEADER = 100_000_000  # as in safetensors
# Windows refuses to replace, move or delete a file that is open, and to open one meanwhile.
TRIES = 250 if sys.platform == "win32" else 1
PAUSE_SECONDS = 0.02
TEMPORARY = f".tmp-{hashlib.sha256(socket.gethostname().encode()).hexdigest()[:8]}"

Record = TypeVar("Record")
Outcome = TypeVar("Outcome")


def retrying(action: Callable[[], Outcome]) -> Outcome:
    """Do something to a file, waiting some seconds if Windows refuses because it is in use."""
    for _ in range(TRIES - 1):
        with suppress(PermissionError):
            return action()
        time.sleep(PAUSE_SECONDS)
    return action()


@contextmanager
def changing(path: Path, verb: str = "write") -> Iterator[None]:
    """Turn the system's refusal of a change into a message that names the path and the cause."""
    try:
        yield
    except OSError as error:
        raise DissensusError(f"Can't {verb} {path}: {error.strerror or error}.") from error


@contextmanager
def scratch_folder(scratch: Path) -> Iterator[Path]:
    """An empty folder that is gone afterwards."""
    folder = _temporary_in(scratch)
    try:
        with changing(scratch, "write in"):
            folder.mkdir(parents=True)
            yield folder
    finally:
        _discard(folder)


def move_into_place(finished: Path, target: Path) -> None:
    """Move a whole file or folder into place, once it is safely on the disk."""
    flush(finished)
    target.parent.mkdir(parents=True, exist_ok=True)
    _rename(finished, target)


def readable_name(name: str) -> str:
    """What any file system takes of a user's name, which may be nothing."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:40]


def check_output(target: Path, *inputs: str | Path | None) -> None:
    """Refuse to write over an input, under whatever name, or over a read-only file.

    `writing` renames a file into place, which neither a link nor a file's mode would stop.

    Args:
        inputs: files, or folders whose files are all read. Any that doesn't exist is passed over.
    """
    with changing(target):
        if not target.parent.is_dir():
            raise DissensusError(f"Can't write {target}: there is no folder {target.parent}.")
        if not target.exists():
            return
    if not target.is_file():
        kind = "a folder" if target.is_dir() else "not an ordinary file"
        raise DissensusError(f"Can't write {target}: it is {kind}.")
    for read in filter(os.path.exists, filter(None, inputs)):
        if target.samefile(read):
            raise DissensusError(f"{target} is the file being read. Write to another.")
        if any(folder.samefile(read) for folder in target.resolve().parents):
            raise DissensusError(f"{target} is among the files stored in {read}. Write to another.")
    if not (target.stat().st_mode & stat.S_IWUSR and os.access(target, os.W_OK)):
        raise DissensusError(f"Can't write {target}: it is read-only.")


@contextmanager
def writing(target: Path, scratch: Path | None = None) -> Iterator[Path]:
    """A temporary path to make a file or folder at, renamed to the target if all goes well.

    A file replaces an older one. A folder never does: that raises `FileExistsError`.

    Args:
        scratch: the folder for the temporary path. By default it is beside the target, and
            whatever killed processes have left there is removed.
    """
    temporary = _temporary_in(scratch or target.parent)
    try:
        if scratch:
            scratch.mkdir(parents=True, exist_ok=True)
        else:
            _discard_abandoned(target.parent)
        yield temporary
        flush(temporary)
        if scratch:
            target.parent.mkdir(parents=True, exist_ok=True)
        _rename(temporary, target)
    except OSError as error:
        if temporary.is_dir() and target.is_dir():
            raise FileExistsError(target) from error
        raise DissensusError(f"Can't write {target}: {error.strerror or error}.") from error
    finally:
        _discard(temporary)


@contextmanager
def spooling(target: Path) -> Iterator[IO[bytes]]:
    """An open file for output that takes long to make, copied to the target if all goes well.

    Until then it has no name, so the system frees it however the process ends.
    """
    with changing(target), tempfile.TemporaryFile(dir=target.parent) as spool:
        yield spool
        spool.seek(0)
        with writing(target) as temporary, temporary.open("wb") as file:
            shutil.copyfileobj(spool, file)


def remove_file(path: Path) -> None:
    """Delete a file, if it is there."""
    with changing(path, "delete"):
        retrying(lambda: path.unlink(missing_ok=True))


def remove_folder(folder: Path, scratch: Path) -> None:
    """Make a folder vanish at once, then free its space."""
    temporary = _temporary_in(scratch)
    with changing(folder, "delete"), suppress(FileNotFoundError):
        scratch.mkdir(parents=True, exist_ok=True)
        _rename(folder, temporary)
    _discard(temporary)


def _rename(source: Path, target: Path) -> None:
    if target.is_dir():  # Windows refuses that too, and waiting wouldn't help
        source.replace(target)
    else:
        retrying(lambda: source.replace(target))


def _temporary_in(folder: Path) -> Path:
    """A new hidden path, whose name says which machine and process it belongs to."""
    return folder / f"{TEMPORARY}-{os.getpid()}-{uuid.uuid4().hex[:12]}"


def _discard_abandoned(folder: Path) -> None:
    for path in folder.glob(f"{TEMPORARY}-*"):
        owner = re.fullmatch(TEMPORARY + r"-(\d{1,9})-[0-9a-f]{12}", path.name)
        if owner and not psutil.pid_exists(int(owner[1])):
            _discard(path)


def _discard(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a stored file into a message that names it."""
    try:
        yield
    except FileNotFoundError as error:
        raise DissensusError(f"{path} is missing. It may have just been deleted.") from error
    except PermissionError as error:
        raise DissensusError(f"Can't read {path}: {error.strerror}.") from error
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise DissensusError(f"{path} is damaged and can't be read.") from error


def to_json(content: Any) -> str:
    """Strict JSON: whatever is undefined becomes null."""
    return json.dumps(_plain(content), indent=2, allow_nan=False)


def write_json(path: Path, content: Any, scratch: Path | None = None) -> None:
    """Write or replace a JSON file."""
    with writing(path, scratch) as temporary:
        temporary.write_text(to_json(content), encoding="utf-8")


def read_json(path: Path) -> Any:
    """The content of a stored JSON file."""
    with reading(path):
        return json.loads(retrying(lambda: path.read_text(encoding="utf-8")))


def read_record(path: Path, kind: type[Record]) -> Record:
    """A JSON file that was written from a dataclass, as that dataclass."""
    with reading(path):
        return as_record(kind, read_json(path))


def as_record(kind: type[Record], fields: object) -> Record:
    """The inverse of `dataclasses.asdict`."""
    return _adapter(cast(Hashable, kind)).validate_python(fields)


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter  # here, so that a machine that only trains doesn't need it

    return TypeAdapter(kind)


def write_parquet(path: Path, table: pd.DataFrame) -> None:
    """Write a table, with checksums so that damage is noticed."""
    table.to_parquet(path, index=False, write_page_checksum=True)


def read_parquet(path: Path) -> pd.DataFrame:
    """A stored table."""
    with reading(path), retrying(lambda: path.open("rb")) as file:
        return pd.read_parquet(file, page_checksum_verification=True)


def write_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    """Write arrays of one length as a table; a matrix becomes a column of lists."""
    write_parquet(path, pd.DataFrame({name: list(array) for name, array in arrays.items()}))


def read_arrays(path: Path) -> dict[str, np.ndarray]:
    """The arrays that `write_arrays` wrote."""
    return {
        name: np.array(column.tolist(), dtype=None if len(column) else int)
        for name, column in read_parquet(path).items()
    }


def write_tensors(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """Arrays of any shapes, as safetensors."""
    path.write_bytes(save({name: np.ascontiguousarray(a) for name, a in arrays.items()}, BLANK))
    seal(path)


def read_tensors(path: Path) -> dict[str, np.ndarray]:
    """What `write_tensors` wrote."""
    with reading(path):
        return load(verified(path).read_bytes())


def _plain(content: Any) -> Any:
    if isinstance(content, np.generic):
        content = content.item()
    if isinstance(content, dict):
        return {key: _plain(value) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return [_plain(value) for value in content]
    return None if isinstance(content, float) and not math.isfinite(content) else content


def flush(path: Path) -> None:
    """Push a file, or every file in a folder, out to the disk."""
    for file in [path] if path.is_file() else filter(Path.is_file, path.rglob("*")):
        with retrying(partial(file.open, "rb+")) as handle:
            os.fsync(handle.fileno())


def seal(path: Path) -> None:
    """Fill in the `BLANK` checksum of a safetensors file."""
    with path.open("rb+") as file:
        found, digest = _checksums(file)
        file.seek(found.start(1))
        file.write(digest)


def verified(path: Path) -> Path:
    """The path of a file that is as it was sealed; otherwise a `ValueError`."""
    with path.open("rb") as file:
        found, digest = _checksums(file)
    if found[1] != digest:
        raise ValueError("the file has changed since it was written")
    return path


def _checksums(file: BinaryIO) -> tuple[re.Match[bytes], bytes]:
    """The one in the header, and the one that belongs there."""
    header = file.read(8)
    header += file.read(min(int.from_bytes(header, "little"), LONGEST_HEADER))
    if not (found := re.search(rb'"sha256":"([0-9a-f]{64})"', header)):
        raise ValueError("the file has no checksum")
    digest = hashlib.sha256(header.replace(found[1], BLANK["sha256"].encode(), 1))
    while chunk := file.read(1 << 20):
        digest.update(chunk)
    return found, digest.hexdigest().encode()
