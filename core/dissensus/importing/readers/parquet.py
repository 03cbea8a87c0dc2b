"""Parquet, through DuckDB."""

import tempfile
from pathlib import Path

from dissensus.data.errors import DissensusError
from dissensus.data.sql import connect, identifier
from dissensus.importing.limits import check_bytes, check_cells, check_rows
from dissensus.importing.source import Source
from dissensus.importing.table import Table, distinct_names

PARQUET = b"PAR1"


def read_parquet(source: Source) -> Table:
    """The table in a Parquet file, each value as the text that a CSV would hold."""
    import duckdb

    with tempfile.TemporaryDirectory() as folder, connect() as database:
        path = Path(folder, "upload.parquet")  # a name of our own: DuckDB reads names as globs
        path.write_bytes(source.data)
        try:
            table = database.read_parquet(str(path), hive_partitioning=False)
            check_rows(len(table), source.name)
            check_cells(len(table) * len(table.columns), source.name)
            sizes = "SELECT total_uncompressed_size FROM parquet_metadata(?)"
            unpacked = database.execute(sizes, [str(path)]).fetchall()
            check_bytes(sum(size for (size,) in unpacked), source.name)
            casts = map(_as_text, table.columns, (kind.id for kind in table.types))
            frame = table.project(", ".join(casts)).to_arrow_table().to_pandas()
        except (duckdb.Error, UnicodeError) as error:
            raise DissensusError(f"{source.name} is a damaged Parquet file.") from error
    if frame.empty:
        raise DissensusError(f"{source.name} has no rows.")
    return Table(source.name, frame.set_axis(distinct_names(frame.columns), axis=1), "Parquet")


def _as_text(column: str, kind: str) -> str:
    name = identifier(column)
    if kind in ("list", "array", "struct", "map"):
        value = f"to_json({name})::VARCHAR"
    elif kind in ("float", "double"):  # whole numbers become floats when a column has gaps
        value = rf"regexp_replace(nullif({name}, 'nan')::VARCHAR, '\.0$', '')"
    else:
        value = f"{name}::VARCHAR"
    return f"coalesce({value}, '') AS {name}"
