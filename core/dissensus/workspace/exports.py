"""Tables that leave the workspace."""

import re
from io import BytesIO
from pathlib import Path

import pandas as pd

from dissensus.errors import DissensusError
from dissensus.importing.values import is_number
from dissensus.workspace.files import writing

FORMATS = (".csv", ".tsv", ".parquet", ".jsonl")
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")  # noqa: RUF001


def spreadsheet_safe(table: pd.DataFrame) -> pd.DataFrame:
    """The table with an apostrophe before any text that a spreadsheet would run as a formula."""

    def inert(cell: object) -> object:
        live = isinstance(cell, str) and FORMULA.match(cell) and not is_number(cell)
        return f"'{cell}" if live else cell

    return table.astype(object).map(inert).infer_objects().rename(columns=inert)


def csv_download(table: pd.DataFrame) -> bytes:
    """A table as a CSV that Excel opens correctly and safely."""
    return spreadsheet_safe(table).to_csv(index=False).encode("utf-8-sig")


def table_download(table: pd.DataFrame, ending: str) -> bytes:
    """A table in one of the `FORMATS`. Only a CSV, which a spreadsheet may open, is altered."""
    if ending == ".csv":
        return csv_download(table)
    _write(table, buffer := BytesIO(), ending)
    return buffer.getvalue()


def check_destination(path: Path) -> None:
    """Refuse, before any work is done, a path that `write_table` would refuse."""
    if path.suffix.lower() not in FORMATS:
        raise DissensusError(f"Can't tell the format of {path}. End it in {', '.join(FORMATS)}.")
    if not path.parent.is_dir():
        raise DissensusError(f"Can't write {path}: there is no folder {path.parent}.")


def write_table(table: pd.DataFrame, path: Path, *, safe: bool = False) -> None:
    """Write a table in the format that the path's ending names; verbatim, unless `safe`."""
    check_destination(path)
    with writing(path) as temporary:
        _write(spreadsheet_safe(table) if safe else table, temporary, path.suffix.lower())


def _write(table: pd.DataFrame, target: Path | BytesIO, ending: str) -> None:
    if ending == ".parquet":
        table.to_parquet(target, index=False)
    elif ending == ".jsonl":
        table.to_json(target, orient="records", lines=True, force_ascii=False)
    else:
        table.to_csv(target, index=False, sep="\t" if ending == ".tsv" else ",")
