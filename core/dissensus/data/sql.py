"""In-memory DuckDB, set up the one way that this project uses it."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


def connect() -> "DuckDBPyConnection":
    """A private database that never downloads an extension."""
    import duckdb  # here, so that a machine that only trains doesn't need it

    return duckdb.connect(
        config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    )


def identifier(name: str) -> str:
    """A user's column name, quoted so that it stays a name."""
    return '"' + name.replace('"', '""') + '"'
