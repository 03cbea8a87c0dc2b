"""Excel and OpenDocument workbooks."""

import io
import re
from collections.abc import Sequence
from typing import Any

from dissensus.data.errors import DissensusError, unknown
from dissensus.data.wording import quoted
from dissensus.importing.limits import check_cells
from dissensus.importing.readers.archives import ZIP, opened_zip
from dissensus.importing.readers.grid import table_from_rows
from dissensus.importing.recipe import Question
from dissensus.importing.source import Source
from dissensus.importing.table import Table


def read_workbook(source: Source, wanted: Sequence[str] | None) -> list[Table]:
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
        rows = ([_as_text(cell) for cell in row] for row in sheets[name].iter_rows())
        title = f"{source.name} {name}" if wanted and len(wanted) > 1 else source.name
        tables.append(table_from_rows(title, rows, f'a workbook, sheet "{name}"'))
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
    """The reader holds a sheet as a full grid, so one stray cell far away could fill the memory."""
    if not source.data.startswith(ZIP):
        return
    with opened_zip(source) as archive:
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                cells = archive.read(name)
                letters = set(re.findall(rb'c r="([A-Z]{1,3})[0-9]', cells))
                rows = max(map(int, re.findall(rb'row r="([0-9]{1,9})"', cells)), default=0)
                check_cells(rows * max(map(_column_number, letters), default=0), source.name)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}" if abs(cell) < 1e15 else f"{cell:.0f}"
    return str(cell).replace("\r\n", "\n")
