"""A file of new posts to score, and which of its columns a model reads."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from dissensus.data import DissensusError
from dissensus.importing.names import bare, find_column, is_vague, named, named_as
from dissensus.importing.readers import read_tables, streams
from dissensus.importing.readers.binary import unpack
from dissensus.importing.readers.streams import ROWS_A_PIECE
from dissensus.importing.readers.table import distinct_names
from dissensus.importing.recipe import NO_COLUMN, Recipe
from dissensus.importing.source import File, load

READ_WHOLE_BYTES = 5_000_000
LONGEST_HEADING = 1000  # bytes
POST_ROLES = ("text", "context", "annotator")

Warn = Callable[[str], None]


def no_warning(message: str) -> None:
    """A `Warn` that ignores the warning."""


class NoTextColumn(DissensusError):
    """A table has no column that is known to hold its posts."""


@dataclass(frozen=True)
class Headings:
    """Where to look for a table's `text`, `context` and `annotator`, and how it is encoded.

    Attributes:
        imported: the columns that the model's dataset was imported with.
        chosen: those that the user names, which must be there, and any `encoding`. "" says that
            there is no such column.
    """

    imported: Mapping[str, str] = field(default_factory=dict)
    chosen: Mapping[str, str | None] = field(default_factory=dict)

    def find(self, columns: Iterable[str], where: str = "the posts") -> dict[str, str]:
        """Each role's column: as chosen, else as imported, else named for the role, else ""."""
        columns = list(columns)
        found = {
            role: name and find_column(columns, name, where)
            for role in POST_ROLES
            if (name := self.chosen.get(role)) is not None
        }
        for role in POST_ROLES:
            if role not in found:
                free = [column for column in columns if column not in found.values()]
                found[role] = self._usual(role, free)
        if not found["text"]:
            raise self._no_text(columns, where)
        return {role: found[role] for role in POST_ROLES}

    def text_names(self) -> list[str]:
        """The headings that a file with nothing but posts may have."""
        return list(filter(None, [self.chosen.get("text"), self.imported.get("text"), "text"]))

    def _usual(self, role: str, columns: list[str]) -> str:
        for name in filter(None, [self.imported.get(role), role]):
            with suppress(DissensusError):
                return find_column(columns, name, "")
            if len(alike := named(columns, [bare(name)])) == 1:
                return alike[0]
        if role != "text":  # "parent" may hold ids, and "user" the post's author
            return NO_COLUMN
        likely = [column for column in named_as("text", columns) if not is_vague(column)]
        is_context = named(likely, [self.imported.get("context", "context")])
        return likely[0] if len(likely) == 1 and not is_context else NO_COLUMN

    def _no_text(self, columns: list[str], where: str) -> NoTextColumn:
        heading, cause = self.imported.get("text", "text"), "No column is chosen for the text."
        try:
            find_column(columns, heading, where)
        except DissensusError as error:
            cause = str(error)
        return NoTextColumn(
            f'{cause} Name the column of posts (--text), or put them under the heading "{heading}".'
        )


PLAIN = Headings()


def read_post_tables(
    file: File, sheet: str | None = None, headings: Headings = PLAIN, warn: Warn = no_warning
) -> dict[str, pd.DataFrame]:
    """A file's tables by name. A row that can't be read is an error, never left out."""
    encoding, tables = headings.chosen.get("encoding"), []
    for part in unpack(load(file)):
        start = part.data[:LONGEST_HEADING].decode(errors="ignore")  # only to compare the heading
        separator = streams.list_separator(start, headings.text_names())
        tables += read_tables([part], Recipe(sheet=sheet, encoding=encoding, separator=separator))
    tables.sort(key=lambda table: table.name)
    for table in tables:
        if table.code_page and not encoding:
            warn(streams.read_as(table.name, table.code_page))
    names = distinct_names(table.name for table in tables)
    return {name: table.intact() for name, table in zip(names, tables, strict=True)}


def read_posts(
    file: File, sheet: str | None = None, headings: Headings = PLAIN, warn: Warn = no_warning
) -> pd.DataFrame:
    """A file as one table, which has a column of posts."""
    return stacked(read_post_tables(file, sheet, headings, warn), headings)


def stacked(tables: Mapping[str, pd.DataFrame], headings: Headings) -> pd.DataFrame:
    """The tables of an archive as one, with the headings that the first has for each role."""
    first: dict[str, str] = {}
    parts = []
    for name, table in tables.items():
        found = {role: column for role, column in headings.find(table, name).items() if column}
        first = found | first
        same = {column: first[role] for role, column in found.items() if first[role] not in table}
        parts.append(table.rename(columns=same))
    return pd.concat(parts, ignore_index=True)


def stream_posts(
    path: Path, sheet: str | None = None, headings: Headings = PLAIN, warn: Warn = no_warning
) -> Iterator[pd.DataFrame]:
    """`read_posts` in pieces. A large CSV, TSV, JSON Lines or Parquet file is never held whole."""
    pieces = None
    if path.is_file() and path.stat().st_size > READ_WHOLE_BYTES:
        pieces = streams.pieces_of(
            path, headings.chosen.get("encoding"), headings.text_names(), warn
        )
    if pieces is None:
        whole = read_posts(path, sheet, headings, warn)
        pieces = (whole.iloc[n : n + ROWS_A_PIECE] for n in range(0, len(whole), ROWS_A_PIECE))
    for piece in pieces:
        headings.find(piece, path.name)
        yield piece
