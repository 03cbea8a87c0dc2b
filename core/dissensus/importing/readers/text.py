"""Text files: decoding their bytes, and reading CSV, TSV and their relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from charset_normalizer import from_bytes

from dissensus.data import DissensusError
from dissensus.importing.limits import MOST_ANNOTATIONS, check_rows
from dissensus.importing.readers.table import SAMPLE_ROWS, Table, table_from_rows
from dissensus.importing.source import Source

# The candidates for detection. Other code pages for Latin letters must be named: as candidates,
# they would be chosen for about a third of Windows-1252 files.
DETECTED_ENCODINGS = [
    "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32",
    "cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "gb18030", "big5", "cp932", "cp949",
]  # fmt: skip
SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
EXCEL_HINT = re.compile(r'"?sep=(.)"?\r?\n')
STRAY_QUOTE = re.compile(r'(?:^|\t)"(?!(?:[^"\t\n]|"")*+"(?:\t|$))')
SAMPLE_CHARACTERS = 500_000

csv.field_size_limit(2**31 - 1)


class UnknownEncoding(DissensusError):
    """A file isn't text, or is in an encoding that the user must name."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name} is not text in any common encoding, nor another format that can be read. "
            "Save it as CSV (UTF-8), or name its encoding."
        )


def decode(source: Source, encoding: str | None = None) -> tuple[str, str]:
    """The file's text, and the name of its encoding."""
    encoding = encoding or detect_encoding(source)
    try:
        text = source.data.decode(encoding).removeprefix("\ufeff")
    except LookupError as error:
        raise DissensusError(f'There is no text encoding called "{encoding}".') from error
    except UnicodeError as error:
        raise DissensusError(f"{source.name} is not {encoding} text: {error}.") from error
    if "\0" in text:
        raise UnknownEncoding(source.name)
    return text, encoding.replace("_", "-").upper()


def detect_encoding(source: Source) -> str:
    """The likeliest of the `DETECTED_ENCODINGS`."""
    # Not preemptive, since a post may quote "charset=…". In the default sample of 2,560 bytes, a
    # few curly quotes can pass for Korean.
    matches = from_bytes(
        source.data,
        steps=20,
        chunk_size=2048,
        cp_isolation=DETECTED_ENCODINGS,
        threshold=1,
        preemptive_behaviour=False,
    )
    # An emoji can make UTF-8 rank low, but text in another encoding is seldom valid as UTF-8.
    best = max(matches, key=lambda match: match.encoding == "utf_8", default=None)
    if best is None:
        raise UnknownEncoding(source.name)
    return best.encoding


@dataclass(frozen=True)
class Dialect:
    """How a text is cut into cells. `skip_lines` is 1 where a line only names the separator."""

    separator: str
    quoted: bool
    skip_lines: int

    @classmethod
    def of(cls, start: str, lines: Iterable[str], separator: str | None = None) -> "Dialect":
        """The separator given, else the best fit to a text's start; and its lines' quoting."""
        if hint := EXCEL_HINT.match(start):
            separator, lines = separator or hint[1], islice(lines, 1, None)
        if not separator:
            separator = max(SEPARATORS, key=lambda candidate: _fit(start, candidate))
        return cls(separator, separator != "\t" or not _never_quotes(lines), 1 if hint else 0)

    def rows(self, name: str, lines: Iterable[str]) -> Iterator[list[str]]:
        """The cells of each row."""
        reader = csv.reader(
            islice(lines, self.skip_lines, None),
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


def read_delimited(name: str, text: str, separator: str | None, header: bool | None) -> Table:
    """The table in separated text."""
    if text.count("\n") > MOST_ANNOTATIONS:
        row_ends = re.finditer(r"\S\r?\n", re.sub(r'"[^"]*"', "_", text))
        check_rows(sum(1 for _ in row_ends) - SAMPLE_ROWS, name)
    separator = SEPARATOR_NAMES.get(separator or "", separator)
    if separator and (len(separator) > 1 or separator in '"\r\n'):
        raise DissensusError(f'A separator is one character, or "tab". "{separator}" won\'t do.')
    dialect = Dialect.of(text[:SAMPLE_CHARACTERS], _lines(text), separator)
    how = f"separated by {SEPARATORS.get(dialect.separator, dialect.separator)}"
    return table_from_rows(name, dialect.rows(name, _lines(text)), how, header)


def _fit(sample: str, separator: str) -> tuple[int, bool, int]:
    """A sort key for separators, of which the best is the greatest.

    It is the number of rows about as wide as the header, whether the separator is seldom followed
    by a space as punctuation is, and the header's width.
    """
    if separator not in sample:
        return 0, False, 0
    rows = list(islice(csv.reader(_lines(sample), delimiter=separator), SAMPLE_ROWS))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    header = max((len(row) for row in rows[:10]), default=0)
    if not widths or header < 2:
        return 0, False, 0
    alike = sum(rows for width, rows in widths.items() if width >= 0.7 * header)
    return alike, sample.count(f"{separator} ") < sample.count(separator) / 2, header


def _never_quotes(lines: Iterable[str]) -> bool:
    """Whether quotes in this TSV are just text: each line is a row, and some open a stray one."""
    tabs, stray = set(), False
    for line in filter(str.strip, lines):
        tabs.add(line.count("\t"))
        if len(tabs) > 1:
            return False
        stray = stray or ('"' in line and bool(STRAY_QUOTE.search(line)))
    return stray


def _lines(text: str) -> Iterator[str]:
    """The lines of a text, with every kind of line ending read as `\\n`."""
    yield from io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), encoding="utf_8")
