"""A file to import, wherever it came from."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from dissensus.errors import DissensusError
from dissensus.importing.limits import check_bytes


@dataclass(frozen=True)
class Source:
    """A file's name and content."""

    name: str
    data: bytes = field(repr=False)


File = str | PathLike[str] | Source


def load(file: File) -> Source:
    """The content of a path; a `Source` passes through."""
    if isinstance(file, Source):
        return file
    path = Path(file)
    try:
        check_bytes(path.stat().st_size, path.name)
        return Source(path.name, path.read_bytes())
    except OSError as error:
        raise DissensusError(f"Can't read {path}: {error.strerror}.") from error
