"""A file of new posts to score."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from dissensus.data import DissensusError
from dissensus.importing.names import find_column
from dissensus.importing.readers import read_tables
from dissensus.importing.readers.streams import ROWS_A_PIECE, pieces_of
from dissensus.importing.recipe import Recipe
from dissensus.importing.source import File

READ_WHOLE_BYTES = 5_000_000


def read_posts(file: File, sheet: str | None = None) -> pd.DataFrame:
    """A table with a `text` column. A row that can't be read is an error, never left out."""
    tables = read_tables([file], Recipe(sheet=sheet))
    return pd.concat([_with_text(t.intact(), t.name) for t in tables], ignore_index=True)


def stream_posts(path: Path, sheet: str | None = None) -> Iterator[pd.DataFrame]:
    """The same in pieces. A large CSV, TSV, JSON Lines or Parquet file is never held whole."""
    large = path.is_file() and path.stat().st_size > READ_WHOLE_BYTES
    if (pieces := pieces_of(path) if large else None) is None:
        whole = read_posts(path, sheet)
        pieces = (whole.iloc[n : n + ROWS_A_PIECE] for n in range(0, len(whole), ROWS_A_PIECE))
    for piece in pieces:
        yield _with_text(piece, path.name)


def _with_text(posts: pd.DataFrame, name: str) -> pd.DataFrame:
    try:
        find_column(posts.columns, "text", name)
    except DissensusError as error:
        raise DissensusError(f'{error} Put the posts under the heading "text".') from error
    return posts
