"""Tables that leave the workspace."""

import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from dissensus.data import DissensusError
from dissensus.data.files import spooling
from dissensus.importing.values import is_number

FORMATS = (".csv", ".tsv", ".parquet", ".jsonl")
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")  # noqa: RUF001


def spreadsheet_safe(table: pd.DataFrame) -> pd.DataFrame:
    """The table with an apostrophe before any text that a spreadsheet would run as a formula."""

    def inert(cell: object) -> object:
        live = isinstance(cell, str) and FORMULA.match(cell) and not is_number(cell)
        return f"'{cell}" if live else cell

    safe = table.astype(object).map(inert).infer_objects()
    kept = table.select_dtypes(["str", "boolean"])  # which stay so even where every cell is empty
    return safe.astype(kept.dtypes.to_dict()).rename(columns=inert)


def csv_download(table: pd.DataFrame) -> bytes:
    """A table as a CSV that Excel opens correctly and safely."""
    return spreadsheet_safe(table).to_csv(index=False).encode("utf-8-sig")


def table_download(table: pd.DataFrame, ending: str) -> bytes:
    """A table in one of the `FORMATS`. Only a CSV, which a spreadsheet may open, is altered."""
    if ending == ".csv":
        return csv_download(table)
    _write([table], buffer := BytesIO(), ending)
    return buffer.getvalue()


def check_destination(path: Path) -> None:
    """Refuse, before any work is done, a path that `write_table` would refuse."""
    if path.suffix.lower() not in FORMATS:
        raise DissensusError(f"Can't tell the format of {path}. End it in {', '.join(FORMATS)}.")
    if not path.parent.is_dir():
        raise DissensusError(f"Can't write {path}: there is no folder {path.parent}.")


def write_table(table: pd.DataFrame, path: Path, *, safe: bool = False) -> None:
    """Write a table in the format that the path's ending names; verbatim, unless `safe`."""
    write_pieces([table], path, safe=safe)


def write_pieces(pieces: Iterable[pd.DataFrame], path: Path, *, safe: bool = False) -> None:
    """As `write_table`, for a table in pieces. The file appears only once it is whole."""
    check_destination(path)
    with spooling(path) as file:
        _write(map(spreadsheet_safe, pieces) if safe else pieces, file, path.suffix.lower())


def _write(pieces: Iterable[pd.DataFrame], file: IO[bytes], ending: str) -> None:
    if ending == ".parquet":
        _write_parquet(iter(pieces), file)
        return
    for number, piece in enumerate(pieces):
        if ending == ".jsonl":
            piece.to_json(file, orient="records", lines=True, force_ascii=False)
        else:
            separator = "\t" if ending == ".tsv" else ","
            piece.to_csv(file, index=False, header=not number, sep=separator)


def _write_parquet(pieces: Iterator[pd.DataFrame], file: IO[bytes]) -> None:
    first = pa.Table.from_pandas(next(pieces), preserve_index=False)
    with pq.ParquetWriter(file, first.schema) as writer:
        writer.write_table(first)
        for piece in pieces:
            writer.write_table(pa.Table.from_pandas(piece, first.schema, preserve_index=False))
