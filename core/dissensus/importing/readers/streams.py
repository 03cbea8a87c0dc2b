"""A file of any size, some thousand rows at a time, with the cells that it has when read whole."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from dissensus.data import DissensusError
from dissensus.importing.readers.binary import GZIP, OLD_EXCEL, PARQUET, ZIP, read_parquet
from dissensus.importing.readers.json_records import LOOKS_LIKE_JSON, read_json
from dissensus.importing.readers.table import Grid
from dissensus.importing.readers.text import Dialect, detect_encoding
from dissensus.importing.source import Source

ROWS_A_PIECE, SAMPLE_BYTES = 10_000, 1_000_000
JSON_LINES = re.compile(r"\s*\{.*\}\s*\n\s*\{")


def pieces_of(path: Path) -> Iterator[pd.DataFrame] | None:
    """Tables with the same columns; None for a format that can only be read whole."""
    with path.open("rb") as file:
        start = file.read(4)
    if start == PARQUET:
        return _guarded(path, _parquet(path))
    if start in (ZIP, OLD_EXCEL):
        return None
    opener: Any = gzip.open if start.startswith(GZIP) else open
    try:
        with opener(path, "rb") as file:
            encoding = detect_encoding(Source(path.name, _non_ascii_block(file)))
        encoding = encoding.replace("utf_8", "utf_8_sig")  # skips a byte order mark
        open_text = partial(opener, path, "rt", encoding=encoding)
        with open_text() as file:
            sample = "".join(file.readlines(SAMPLE_BYTES))
    except (OSError, EOFError, zlib.error, UnicodeError):
        return None  # the whole-file reader says what is wrong with it
    if "\0" in sample:
        return None
    if JSON_LINES.match(sample):
        return _guarded(path, _json_lines(path.name, open_text))
    if LOOKS_LIKE_JSON.match(sample):
        return None
    return _guarded(path, _delimited(path.name, open_text, sample))


def _non_ascii_block(file: IO[bytes]) -> bytes:
    """The first block that isn't plain ASCII, if any, read on to the end of a character."""
    blocks = iter(partial(file.read, SAMPLE_BYTES), b"")
    block = bytearray(next((block for block in blocks if not block.isascii()), b""))
    while not block[-2:].isascii() and (more := file.read(4)):
        block += more
    return bytes(block)


def _delimited(name: str, open_text: Callable[[], IO[str]], start: str) -> Iterator[pd.DataFrame]:
    with open_text() as file:
        dialect = Dialect.of(start, file)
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
