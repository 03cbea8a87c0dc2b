"""CSV, TSV and their relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from dissensus.errors import DissensusError
from dissensus.importing.limits import MOST_ANNOTATIONS, check_rows
from dissensus.importing.readers.grid import SAMPLE_ROWS, table_from_rows
from dissensus.importing.table import Table

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
EXCEL_HINT = re.compile(r'"?sep=(.)"?\r?\n')
LONE_TEXT_HEADER = re.compile(r'"?text"?[\r\n]', re.IGNORECASE)

csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Dialect:
    """How a text is cut into cells. `hinted` says that its first line only names the separator."""

    separator: str
    quoted: bool
    hinted: bool

    @classmethod
    def of(cls, text: str) -> "Dialect":
        """Whichever common separator fits best."""
        if hint := EXCEL_HINT.match(text):
            separator, text = hint[1], text[hint.end() :]
        elif LONE_TEXT_HEADER.match(text):
            separator = "\x1f"  # a list of posts, whose commas are their own
        else:
            separator = max(SEPARATORS, key=lambda candidate: _fit(text[:500_000], candidate))
        return cls(separator, not _quotes_are_text(text, separator), bool(hint))

    def rows(self, name: str, lines: Iterable[str]) -> Iterator[list[str]]:
        """The cells of each row."""
        reader = csv.reader(
            islice(lines, self.hinted, None),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        line = 1
        try:
            for row in reader:
                yield row
                line = reader.line_num + 1
        except csv.Error as error:
            raise DissensusError(
                f"{name} has a quote on line {line:,} that isn't closed where its cell ends. "
                'The file may be cut short; a quote inside a quoted cell must be doubled ("").'
            ) from error


def read_delimited(name: str, text: str, encoding: str) -> Table:
    """The table in separated text."""
    if text.count("\n") > MOST_ANNOTATIONS:
        row_ends = re.finditer(r"\S\r?\n", re.sub(r'"[^"]*"', "_", text))
        check_rows(sum(1 for _ in row_ends) - SAMPLE_ROWS, name)
    dialect = Dialect.of(text)
    how = f"{encoding} text, separated by {SEPARATORS.get(dialect.separator, dialect.separator)}"
    return table_from_rows(name, dialect.rows(name, _lines(text)), how)


def _fit(sample: str, separator: str) -> tuple[int, int]:
    """How many rows a separator cuts into the same number of cells, and into how many."""
    if separator not in sample:
        return 0, 0
    rows = list(islice(csv.reader(_lines(sample), delimiter=separator), SAMPLE_ROWS))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    header = max((len(row) for row in rows[:10]), default=0)
    if not widths or header < 2:
        return 0, 0
    return sum(rows for width, rows in widths.items() if width >= 0.7 * header), header


def _quotes_are_text(text: str, separator: str) -> bool:
    """Whether this is a TSV that never quotes: each line is a row, and some start a stray quote."""
    if separator != "\t" or '"' not in text:
        return False
    if len({line.count("\t") for line in _lines(text) if line.strip()}) > 1:
        return False
    stray = re.compile(r'(?:^|\t)"(?!(?:[^"\t\n]|"")*+"(?:\t|\r?$))', re.MULTILINE)
    return bool(stray.search(text))


def _lines(text: str) -> io.TextIOWrapper:
    """The lines of a text, with every kind of line ending read as `\\n`."""
    return io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), encoding="utf_8")
