"""Binary formats: gzip and zip archives, Excel and OpenDocument workbooks, and Parquet.

Archives are unpacked in memory, and never beyond the size limit.
"""

import gzip
import io
import lzma
import re
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import BadZipFile, ZipFile

from dissensus.data import DissensusError, unknown
from dissensus.data.sql import connect, identifier
from dissensus.data.wording import quoted
from dissensus.importing.limits import MOST_FILES, check_bytes, check_cells, check_rows
from dissensus.importing.readers.table import Table, distinct_names, table_from_rows
from dissensus.importing.recipe import Question
from dissensus.importing.source import Source

GZIP, ZIP, OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
DAMAGE = (BadZipFile, EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zlib.error)
DEEPEST_NESTING = 2
NOT_DATA = re.compile(
    r"(^|/)(__MACOSX/|\.|~\$|readme|licen[cs]e|thumbs\.db)"
    r"|\.(md|pdf|docx?|png|jpe?g|html?|py|r|ipynb)$",
    re.IGNORECASE,
)
PARQUET = b"PAR1"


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
    with _opened_zip(source) as archive:
        names = set(archive.namelist())
    excel = bool(names & {"xl/workbook.xml", "xl/workbook.bin"})
    return excel or {"mimetype", "content.xml"} <= names


@contextmanager
def _opened_zip(source: Source, used: int = 0) -> Iterator[ZipFile]:
    """A zip whose content is within the limit. `zipfile` never reads past a declared size."""
    with _damage_reported(source), ZipFile(io.BytesIO(source.data)) as archive:
        check_bytes(used + sum(member.file_size for member in archive.infolist()), source.name)
        yield archive


def _unzip(source: Source, used: int) -> list[Source]:
    with _opened_zip(source, used) as archive:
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


def read_workbook(source: Source, wanted: Sequence[str] | None, header: bool | None) -> list[Table]:
    """A table for each sheet asked for. With several to choose from, the user must choose."""
    sheets = _filled_sheets(source)
    if not sheets:
        raise DissensusError(f"{source.name} is empty.")
    if not wanted and len(sheets) > 1:
        names = quoted(sheets, most=12, last="or")
        raise Question(f"Which sheet of {source.name} should be read: {names}?", "sheet", [*sheets])
    tables = []
    for name in wanted or sheets:
        if name not in sheets:
            raise unknown("sheet", name, sheets, where=source.name)
        rows = ([_cell_as_text(cell) for cell in row] for row in sheets[name].iter_rows())
        title = f"{source.name} {name}" if wanted and len(wanted) > 1 else source.name
        tables.append(table_from_rows(title, rows, f'a workbook, sheet "{name}"', header))
    return tables


def _filled_sheets(source: Source) -> dict[str, Any]:
    from python_calamine import CalamineWorkbook, PasswordError

    _check_extent(source)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        sheets = {name: workbook.get_sheet_by_name(name) for name in workbook.sheet_names}
    except PasswordError as error:
        raise DissensusError(f"{source.name} has a password. Save a copy without one.") from error
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic in the reader is not an Exception
        raise DissensusError(f"{source.name} is a damaged workbook ({error}).") from error
    return {name: sheet for name, sheet in sheets.items() if sheet.height}


def _check_extent(source: Source) -> None:
    """Refuse a sheet that spans too many cells: the reader holds even the empty ones."""
    if not source.data.startswith(ZIP):
        return
    with _opened_zip(source) as archive:
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                cells = archive.read(name)
                letters = set(re.findall(rb'c r="([A-Z]{1,3})[0-9]', cells))
                rows = max(map(int, re.findall(rb'row r="([0-9]{1,9})"', cells)), default=0)
                check_cells(rows * max(map(_column_number, letters), default=0), source.name)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _cell_as_text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}" if abs(cell) < 1e15 else f"{cell:.0f}"
    return str(cell).replace("\r\n", "\n")


def read_parquet(source: Source) -> Table:
    """The table in a Parquet file, each value as the text that a CSV would hold."""
    import duckdb

    with tempfile.TemporaryDirectory() as folder, connect() as database:
        path = Path(folder, "upload.parquet")  # a name of our own: DuckDB reads names as globs
        path.write_bytes(source.data)
        try:
            table = database.read_parquet(str(path), hive_partitioning=False)
            check_rows(len(table), source.name)
            check_cells(len(table) * len(table.columns), source.name)
            sizes = "SELECT total_uncompressed_size FROM parquet_metadata(?)"
            unpacked = database.execute(sizes, [str(path)]).fetchall()
            check_bytes(sum(size for (size,) in unpacked), source.name)
            casts = map(_cast_to_text, table.columns, (kind.id for kind in table.types))
            frame = table.project(", ".join(casts)).to_arrow_table().to_pandas()
        except (duckdb.Error, UnicodeError) as error:
            raise DissensusError(f"{source.name} is a damaged Parquet file.") from error
    if frame.empty:
        raise DissensusError(f"{source.name} has no rows.")
    return Table(source.name, frame.set_axis(distinct_names(frame.columns), axis=1), "Parquet")


def _cast_to_text(column: str, kind: str) -> str:
    name = identifier(column)
    if kind in ("list", "array", "struct", "map"):
        value = f"to_json({name})::VARCHAR"
    elif kind in ("float", "double"):  # whole numbers become floats when a column has gaps
        value = rf"regexp_replace(nullif({name}, 'nan')::VARCHAR, '\.0$', '')"
    else:
        value = f"{name}::VARCHAR"
    return f"coalesce({value}, '') AS {name}"
