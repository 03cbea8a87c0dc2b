"""Gzip and zip. Nothing is written to disk, and nothing is unpacked beyond the limit."""

import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from zipfile import BadZipFile, ZipFile

from dissensus.data.errors import DissensusError
from dissensus.importing.limits import MOST_FILES, check_bytes
from dissensus.importing.source import Source

GZIP, ZIP, OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
DAMAGE = (BadZipFile, EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zlib.error)
DEEPEST_NESTING = 2
NOT_DATA = re.compile(
    r"(^|/)(__MACOSX/|\.|~\$|readme|licen[cs]e|thumbs\.db)"
    r"|\.(md|pdf|docx?|png|jpe?g|html?|py|r|ipynb)$",
    re.IGNORECASE,
)


def unpack(source: Source, depth: int = 0, used: int = 0) -> Iterator[Source]:
    """The data files in an archive, or the file itself. `used` bytes count against the limit."""
    if not source.data.startswith((GZIP, ZIP)) or is_workbook(source):
        check_bytes(used + len(source.data), "The import")
        yield source
        return
    if depth >= DEEPEST_NESTING:
        raise DissensusError(f"{source.name} is an archive within archives. Unpack it first.")
    for member in (_gunzip if source.data.startswith(GZIP) else _unzip)(source, used):
        for file in unpack(member, depth + 1, used):
            used += len(file.data)
            yield file


def is_workbook(source: Source) -> bool:
    """Whether a file is a spreadsheet: an old Excel file, or a zip of the newer kinds."""
    if not source.data.startswith(ZIP):
        return source.data.startswith(OLD_EXCEL)
    with opened_zip(source) as archive:
        names = set(archive.namelist())
    excel = bool(names & {"xl/workbook.xml", "xl/workbook.bin"})
    return excel or {"mimetype", "content.xml"} <= names


@contextmanager
def opened_zip(source: Source, used: int = 0) -> Iterator[ZipFile]:
    """A zip whose content is within the limit. `zipfile` never reads past a declared size."""
    with _damage_reported(source), ZipFile(io.BytesIO(source.data)) as archive:
        check_bytes(used + sum(member.file_size for member in archive.infolist()), source.name)
        yield archive


def _unzip(source: Source, used: int) -> list[Source]:
    with opened_zip(source, used) as archive:
        members = [m for m in archive.infolist() if not (m.is_dir() or NOT_DATA.search(m.filename))]
        if not 1 <= len(members) <= MOST_FILES:
            raise DissensusError(
                f"{source.name} holds {len(members):,} data files; it needs 1 to {MOST_FILES:,}."
            )
        if any(member.flag_bits & 1 for member in members):
            raise DissensusError(f"{source.name} has a password. Unpack it first.")
        paths = [PurePosixPath(member.filename) for member in members]
        return [
            Source(path.name, archive.open(member).read(member.file_size + 1), str(path.parent))
            for path, member in zip(paths, members, strict=True)
        ]


def _gunzip(source: Source, used: int) -> list[Source]:
    with _damage_reported(source), gzip.open(io.BytesIO(source.data)) as stream:
        while chunk := stream.read(2**24):  # measure first, so that a refusal takes no memory
            used += len(chunk)
            check_bytes(used, source.name)
        stream.seek(0)
        return [Source(re.sub(r"(?i)\.gz$", "", source.name), stream.read(), source.folder)]


@contextmanager
def _damage_reported(source: Source) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise DissensusError(f"{source.name} is damaged or cut short ({error}).") from error
