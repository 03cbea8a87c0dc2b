"""Files to tables. A file's format is told from its content, whatever it is called."""

import pandas as pd

from dissensus.errors import DissensusError
from dissensus.importing.columns import find_column
from dissensus.importing.readers.delimited import read_delimited
from dissensus.importing.readers.parquet import read_parquet
from dissensus.importing.readers.text import decode
from dissensus.importing.source import File, load
from dissensus.importing.table import Table


def read_table(file: File, *, encoding: str | None = None) -> Table:
    """The table in a file."""
    source = load(file)
    if source.data.startswith(b"PAR1"):
        return read_parquet(source)
    return read_delimited(source.name, *decode(source, encoding))


def read_posts(file: File) -> pd.DataFrame:
    """A table of posts to score, which must have a `text` column and lose no row."""
    table = read_table(file)
    if table.damage:
        raise DissensusError(table.damage[0])
    find_column(table.frame.columns, "text", table.name)
    return table.frame
