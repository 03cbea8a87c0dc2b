"""A file of any size, some thousand rows at a time, with the cells that it has when read whole."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from dissensus.data import DissensusError
from dissensus.importing.names import bare, named
from dissensus.importing.readers.binary import GZIP, OLD_EXCEL, PARQUET, ZIP, read_parquet, unpack
from dissensus.importing.readers.json_records import LOOKS_LIKE_JSON, read_json
from dissensus.importing.readers.table import Grid, Table
from dissensus.importing.readers.text import Dialect, decode, detect_encoding
from dissensus.importing.source import Source

ROWS_A_PIECE, SAMPLE_BYTES = 10_000, 1_000_000
LONGEST_HEADING = 1000  # bytes
ONE_COLUMN = Dialect("\x1f", quoted=True, skip_lines=0)
JSON_LINES = re.compile(r"\s*\{.*\}\s*\n\s*\{")


def pieces_of(
    path: Path,
    chosen: str | None,
    usual: str | None,
    lone_headings: Sequence[str],
    warn: Callable[[str], None],
) -> Iterator[pd.DataFrame] | None:
    """Tables with the same columns; None for a format that can only be read whole.

    Args:
        chosen, usual: the encoding that the user names, and the one to use unless it is Unicode.
        lone_headings: under one of these alone, each line is one cell.
    """
    with path.open("rb") as file:
        start = file.read(4)
    if start == PARQUET:
        return _guarded(path, _parquet(path))
    if start in (ZIP, OLD_EXCEL):
        return None
    opener: Any = gzip.open if start.startswith(GZIP) else open
    try:
        with opener(path, "rb") as file:
            block = Source(path.name, _non_ascii_block(file))
        given = chosen or (usual if usual and not is_unicode(block) else None)
        encoding = codecs.lookup(given or detect_encoding(block)).name
        codec = "utf-8-sig" if encoding == "utf-8" else encoding  # skips a byte order mark
        open_text = partial(opener, path, "rt", encoding=codec)
        with open_text() as file:
            sample = "".join(file.readlines(SAMPLE_BYTES))
    except (OSError, EOFError, zlib.error, UnicodeError, LookupError):
        return None  # the whole-file reader says what is wrong with it
    if "\0" in sample or (LOOKS_LIKE_JSON.match(sample) and not JSON_LINES.match(sample)):
        return None
    if not chosen and not encoding.startswith("utf"):
        warn(read_as(path.name, encoding.upper()))
    if JSON_LINES.match(sample):
        return _guarded(path, _json_lines(path.name, open_text))
    dialect = ONE_COLUMN if _starts_with(sample, lone_headings) else None
    return _guarded(path, _delimited(path.name, open_text, sample, dialect))


def one_column(source: Source, encoding: str | None, headings: Sequence[str]) -> list[Table]:
    """A list of posts under one of these headings, whose commas are their own; else nothing."""
    if not _starts_with(source.data[:LONGEST_HEADING].decode(errors="ignore"), headings):
        return []
    text, encoding = decode(source, encoding)
    frames = list(_delimited(source.name, partial(io.StringIO, text, None), text, ONE_COLUMN))
    if not frames:
        return []
    code_page = None if encoding.startswith("UTF") else encoding
    return [Table(source.name, pd.concat(frames, ignore_index=True), "", code_page=code_page)]


def is_unicode(source: Source) -> bool:
    """Whether a file, or all that is packed in it, is UTF-8 or has a byte order mark."""
    try:
        for part in unpack(source, used=0):
            if not part.data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                part.data.decode()
    except UnicodeError:
        return False
    return True


def read_as(name: str, code_page: str) -> str:
    """The warning for a file that isn't Unicode, and whose encoding nobody named."""
    return f"{name} is read as {code_page} text. Name its encoding if letters look wrong."


def _starts_with(text: str, headings: Sequence[str]) -> bool:
    """Whether the first line is one of these headings and nothing else."""
    line = re.split(r"[\r\n]", text.replace("\0", ""), maxsplit=1)[0]
    return bool(named([line], map(bare, headings))) and not re.search(r"[,;|\t]", line)


def _non_ascii_block(file: IO[bytes]) -> bytes:
    """The first block that isn't plain ASCII, if any, read on to the end of a character."""
    blocks = iter(partial(file.read, SAMPLE_BYTES), b"")
    block = bytearray(next((block for block in blocks if not block.isascii()), b""))
    while not block[-2:].isascii() and (more := file.read(4)):
        block += more
    return bytes(block)


def _delimited(
    name: str, open_text: Callable[[], IO[str]], start: str, dialect: Dialect | None
) -> Iterator[pd.DataFrame]:
    with open_text() as file:
        dialect = dialect or Dialect.of(start, file)
    with open_text() as file:
        grid = Grid(name, dialect.rows(name, file))
        for frame in grid.frames(ROWS_A_PIECE):
            if grid.damage:
                break
            yield frame
    if grid.damage:
        raise DissensusError(grid.damage[0])


def _json_lines(name: str, open_text: Callable[[], IO[str]]) -> Iterator[pd.DataFrame]:
    def frames() -> Iterator[pd.DataFrame]:
        with open_text() as file:
            start = 1
            while lines := list(islice(file, ROWS_A_PIECE)):
                if records := [line for line in lines if line.strip()]:
                    where = f"{name}, from line {start:,},"
                    yield read_json(where, f"[{','.join(records)}]").intact()
                start += len(lines)

    # It is read twice, since a key may first appear on the last line.
    columns = list(dict.fromkeys(column for frame in frames() for column in frame))
    yield from (frame.reindex(columns=columns, fill_value="") for frame in frames())


def _parquet(path: Path) -> Iterator[pd.DataFrame]:
    with pq.ParquetFile(path, pre_buffer=False, buffer_size=SAMPLE_BYTES) as file:
        for batch in file.iter_batches(ROWS_A_PIECE):
            pq.write_table(pa.table(batch), piece := io.BytesIO())
            yield read_parquet(Source(path.name, piece.getvalue())).frame


def _guarded(path: Path, pieces: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    try:
        yield from pieces
    except UnicodeError as error:
        raise DissensusError(f"{path.name} mixes text encodings. Save it as UTF-8.") from error
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise DissensusError(f"{path.name} is damaged or cut short: {error}.") from error
