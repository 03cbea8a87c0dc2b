"""A file as a table of text: its header is found under any title, and ragged rows are handled."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise, zip_longest

import pandas as pd

from dissensus.data import DissensusError
from dissensus.data.wording import count, listing
from dissensus.importing.limits import check_cells, check_rows
from dissensus.importing.names import named_as
from dissensus.importing.recipe import ROLES

SAMPLE_ROWS = 200
CHUNK_CELLS = 500_000
MOST_SUMMARY_ROWS = 10
SUMMARY = re.compile(r"(?i)(grand )?(totals?|sum|mean|average|median|count|sd|std|kappa|alpha)\W*")
FEW_VALUES, FEWEST_ROWS_TO_JUDGE = 24, 5
FIGURES = re.compile(r"[-+0-9.,%\[\] ]*")


@dataclass(frozen=True)
class Table:
    """What a reader found in one file.

    Attributes:
        frame: every cell as text, "" where empty; column names are distinct.
        how: the format in a few words, such as "UTF-8 text, separated by commas".
        skipped: rows of the file that aren't in the frame, counted by reason.
        damage: a sentence for each kind of row that held data but couldn't be read.
        code_page: the encoding of a text file that isn't Unicode, and so may be guessed wrongly.
        headerless: whether the first row is data, so that the columns are only numbered.
        serial: tells this table from every other, for caches.
    """

    name: str
    frame: pd.DataFrame
    how: str
    skipped: dict[str, int] = field(default_factory=dict)
    damage: tuple[str, ...] = ()
    code_page: str | None = None
    headerless: bool = False
    serial: int = field(default_factory=itertools.count().__next__, init=False, repr=False)

    def intact(self) -> pd.DataFrame:
        """The frame, where no row may be left out: one that couldn't be read is an error."""
        if self.damage:
            raise DissensusError(self.damage[0])
        return self.frame


def distinct_names(header: Iterable[str]) -> list[str]:
    """Column names made usable: `ID`, `ID (2)`, and `column 3` for a blank."""
    seen: Counter[str] = Counter()
    names = []
    for place, cell in enumerate(header, start=1):
        name = " ".join(cell.split()) or f"column {place}"
        seen[name] += 1
        while seen[name] > 1:
            name = f"{name} ({seen[name]})"
            seen[name] += 1
        names.append(name)
    return names


class Grid:
    """Rows under a header, to be gone through once. Every row that is left out is counted.

    `header` says whether there is one; by default, the first row's cells tell.
    """

    def __init__(self, name: str, rows: Iterable[list[str]], header: bool | None = None) -> None:
        rows = iter(rows)
        sample = list(islice(rows, SAMPLE_ROWS))
        if not any(map(_filled, sample)):
            raise DissensusError(f"{name} is empty.")
        self.name = name
        first = next(place for place, row in enumerate(sample) if _filled(row))
        self.headerless = _is_data(*sample[first:]) if header is None else not header
        if self.headerless:
            start = body = first
            names = self.header = [""] * max(map(len, sample))
        else:
            start = _header_row(sample)
            body = start + 1
            self.header = _padded(sample[start], sample[body:])
            names = _under_groups(self.header, sample[start - 1]) if start else self.header
        self.columns = distinct_names(names)
        self.skipped = Counter("title row" if _filled(r) else "empty row" for r in sample[:start])
        self._overlong: list[int] = []
        self._rows = enumerate(chain(sample[body:], rows), start=body + 1)

    def frames(self, size: int) -> Iterator[pd.DataFrame]:
        """So many rows at a time."""
        body = self._body()
        while chunk := list(islice(body, size)):
            yield pd.DataFrame(chunk, columns=self.columns, dtype="str")

    @property
    def damage(self) -> tuple[str, ...]:
        """What couldn't be read of the rows so far."""
        if not self._overlong:
            return ()
        return (
            f"{self.name} has {count(len(self._overlong), 'row')} with more cells than its header "
            f"(row {listing(self._overlong)}), which can't be matched to columns. "
            "A separator inside a cell needs quotes around the cell.",
        )

    def _body(self) -> Iterator[list[str]]:
        header = self.header
        for number, row in self._rows:
            if not "".join(row).strip():
                self.skipped["empty row"] += 1
            elif "".join(row[len(header) :]).strip():
                self.skipped["more cells than the header"] += 1
                self._overlong.append(number)
            elif row[: len(header)] == header:
                self.skipped["repeated header"] += 1
            else:
                yield row[: len(header)] + [""] * (len(header) - len(row))


def table_from_rows(name: str, rows: Iterable[list[str]], how: str, header: bool | None) -> Table:
    """The table in these rows, without any totals at its foot or empty, nameless columns."""
    grid = Grid(name, rows, header)
    chunks = [pd.DataFrame(columns=grid.columns, dtype="str")]
    for chunk in grid.frames(CHUNK_CELLS // len(grid.columns) + 1):
        chunks.append(chunk)
        check_rows(sum(map(len, chunks)), name)
        check_cells(sum(part.size for part in chunks), name)
    frame = pd.concat(chunks, ignore_index=True)
    if summaries := _summary_rows(frame):
        grid.skipped["summary row"] = summaries
        frame = frame.iloc[:-summaries]
    if frame.empty:
        raise DissensusError(grid.damage[0] if grid.damage else f"{name} has a header but no rows.")
    blank = [column for column, cell in zip(frame, grid.header, strict=True) if not cell.strip()]
    frame = frame.drop(columns=[column for column in blank if (frame[column] == "").all()])
    return Table(name, frame, how, dict(grid.skipped), grid.damage, headerless=grid.headerless)


def _is_data(first: list[str], *below: list[str]) -> bool:
    """Whether a first row is like the rows below it, and so holds no headings.

    Each of its cells must recur in a column of few values, or be figures in a column of figures.
    Headings that number the columns are headings, even above the same numbers.
    """
    cells = [cell.strip() for cell in first]
    if _names_a_role(cells):
        return False
    alike = []
    for cell, *column in zip_longest(cells, *below, fillvalue=""):
        values = [value.strip() for value in column if value.strip()]
        if cell and len(set(values)) <= min(len(values) / 2, FEW_VALUES):
            alike.append(cell in values)
        elif cell and all(map(FIGURES.fullmatch, values)):
            alike.append(bool(FIGURES.fullmatch(cell)))
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    numbered = len(numbers) > 1 and all(b == a + 1 for a, b in pairwise(numbers))
    return len(below) >= FEWEST_ROWS_TO_JUDGE and bool(alike) and all(alike) and not numbered


def _header_row(sample: list[list[str]]) -> int:
    """The first row that is about as full as the rows of the table."""
    filled = [_filled(row) for row in sample]
    counts = sorted(cells for cells in filled if cells)
    typical = counts[len(counts) // 2]
    enough = max(min(typical, 2), typical * 0.7)
    first, *later = (place for place, cells in enumerate(filled) if cells >= enough)
    if first and _lacks_only_an_index_heading(sample[first - 1], sample[first]):
        return first - 1
    # A title of several cells is set off by an empty row, and stops short of the last column.
    if later and not filled[later[0] - 1] and not _filled(sample[first][typical - 1 :]):
        return later[0]
    return first


def _lacks_only_an_index_heading(row: list[str], below: list[str]) -> bool:
    """Whether a row is a header with a blank corner, as pandas writes above its index."""
    if len(row) < 2 or len(row) != len(below) or row[0].strip() or _filled(row) < len(row) - 1:
        return False
    return below[0].strip().isdecimal() or (_names_a_role(row) and not _names_a_role(below))


def _names_a_role(cells: list[str]) -> bool:
    return any(named_as(role, cells) for role in ROLES)


def _under_groups(header: list[str], above: list[str]) -> list[str]:
    """Repeated headings, told apart by the merged cells above them: `Maria: rude`, `Jo: rude`."""
    times, group, names = Counter(header), "", []
    for place, cell in enumerate(header):
        group = "".join(above[place : place + 1]).strip() or group
        names.append(f"{group}: {cell}" if group and cell and times[cell] > 1 else cell)
    named = [name for name in names if name]
    return names if len(set(named)) == len(named) else header


def _summary_rows(frame: pd.DataFrame) -> int:
    """How many of the last rows are a word such as "Total", and figures that no other row has."""
    rows = 0
    for row in frame.iloc[1:].tail(MOST_SUMMARY_ROWS).to_numpy()[::-1]:
        title, *figures = [cell.strip() for cell in row if cell.strip()]
        if not (figures and SUMMARY.fullmatch(title) and all(map(FIGURES.fullmatch, figures))):
            break
        rows += 1
    if not rows:
        return 0
    foot, body = frame.iloc[-rows:], frame.iloc[:-rows]
    unseen = (foot != "") & foot.apply(lambda cells: ~cells.isin(body[cells.name]))
    return rows if (unseen.sum(axis=1) > 1).any() else 0


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _padded(header: list[str], rows: list[list[str]]) -> list[str]:
    """The header up to its last name, or further where its blank cells head filled columns."""
    used = (
        place
        for place, cell in enumerate(header)
        if cell.strip() or any("".join(row[place : place + 1]).strip() for row in rows)
    )
    return header[: max(used) + 1]
