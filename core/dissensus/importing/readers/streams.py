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
from dissensus.importing.readers.binary import GZIP, OLD_EXCEL, PARQUET, ZIP, read_parquet
from dissensus.importing.readers.json_records import LOOKS_LIKE_JSON, read_json
from dissensus.importing.readers.table import Grid
from dissensus.importing.readers.text import Dialect, detect_encoding
from dissensus.importing.source import Source

ROWS_A_PIECE, SAMPLE_BYTES = 10_000, 1_000_000
ONE_COLUMN = "\x1f"  # a separator that no post holds, so that its commas are its own
JSON_LINES = re.compile(r"\s*\{.*\}\s*\n\s*\{")


def pieces_of(
    path: Path,
    chosen: str | None,
    lone_headings: Sequence[str],
    warn: Callable[[str], None],
) -> Iterator[pd.DataFrame] | None:
    """Tables with the same columns; None for a format that can only be read whole.

    Args:
        chosen: the encoding, if the user names one.
        lone_headings: under one of these alone, each line is one cell.
    """
    with path.open("rb") as file:
        start = file.read(4)
    if start == PARQUET:
        return _with_clear_errors(path, _parquet(path))
    if start in (ZIP, OLD_EXCEL):
        return None
    opener: Any = gzip.open if start.startswith(GZIP) else open
    try:
        with opener(path, "rb") as file:
            block = Source(path.name, _non_ascii_block(file))
        encoding = codecs.lookup(chosen or detect_encoding(block)).name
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
        return _with_clear_errors(path, _json_lines(path.name, open_text))
    return _with_clear_errors(
        path, _delimited(path.name, open_text, sample, list_separator(sample, lone_headings))
    )


def list_separator(start: str, headings: Sequence[str]) -> str | None:
    """`ONE_COLUMN` if the first line is one of these headings alone, as above a list of posts."""
    line = re.split(r"[\r\n]", start.replace("\0", ""), maxsplit=1)[0]
    is_list = named([line], map(bare, headings)) and not re.search(r"[,;|\t]", line)
    return ONE_COLUMN if is_list else None


def read_as(name: str, code_page: str) -> str:
    """The warning for a file that isn't Unicode, and whose encoding nobody named."""
    return f"{name} is read as {code_page} text. Name its encoding if letters look wrong."


def _non_ascii_block(file: IO[bytes]) -> bytes:
    """The first block that isn't plain ASCII, if any, read on to the end of a character."""
    blocks = iter(partial(file.read, SAMPLE_BYTES), b"")
    block = bytearray(next((block for block in blocks if not block.isascii()), b""))
    while not block[-2:].isascii() and (more := file.read(4)):
        block += more
    return bytes(block)


def _delimited(
    name: str, open_text: Callable[[], IO[str]], start: str, separator: str | None
) -> Iterator[pd.DataFrame]:
    with open_text() as file:
        dialect = Dialect.of(start, file, separator)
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


def _with_clear_errors(path: Path, pieces: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    try:
        yield from pieces
    except UnicodeError as error:
        raise DissensusError(f"{path.name} mixes text encodings. Save it as UTF-8.") from error
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise DissensusError(f"{path.name} is damaged or cut short: {error}.") from error
