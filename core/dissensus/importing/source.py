"""A file to import, wherever it came from."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from dissensus.data.errors import DissensusError
from dissensus.importing.hub import download
from dissensus.importing.limits import check_bytes


@dataclass(frozen=True)
class Source:
    """A file's name and content. Its folder tells it from another file of the same name."""

    name: str
    data: bytes = field(repr=False)
    folder: str = ""


File = str | PathLike[str] | Source


def load(file: File) -> Source:
    """The content of a path or an `hf://datasets/…` address; a `Source` passes through."""
    if isinstance(file, Source):
        check_bytes(len(file.data), file.name)
        return file
    path = download(str(file)) if str(file).startswith("hf:/") else Path(file)
    try:
        check_bytes(path.stat().st_size, path.name)
        return Source(path.name, path.read_bytes(), str(path.parent))
    except OSError as error:
        raise DissensusError(f"Can't read {path}: {error.strerror}.") from error
