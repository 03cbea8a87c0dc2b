"""A file of new posts to score."""

import pandas as pd

from dissensus.errors import DissensusError
from dissensus.importing.names import find_column
from dissensus.importing.readers import read_tables
from dissensus.importing.recipe import Recipe
from dissensus.importing.source import File


def read_posts(file: File, sheet: str | None = None) -> pd.DataFrame:
    """A table with a `text` column. A row that can't be read is an error, never left out."""
    tables = read_tables([file], Recipe(sheet=sheet))
    for table in tables:
        if table.damage:
            raise DissensusError(table.damage[0])
        find_column(table.frame.columns, "text", table.name)
    return pd.concat([table.frame for table in tables], ignore_index=True)
