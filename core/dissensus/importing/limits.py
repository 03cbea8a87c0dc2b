"""How much an import may hold. Each limit is checked before the work that it guards."""

from dissensus.data import DissensusError

MOST_BYTES = 1_000_000_000
MOST_ANNOTATIONS = 5_000_000
MOST_LABELS = 500
MOST_TASKS = 200
MOST_FILES = 2_000
MOST_CELLS = 200_000_000
DEEPEST_JSON = 32


def check_bytes(size: int, name: str) -> None:
    """Refuse more data than an import may hold."""
    if size > MOST_BYTES:
        raise DissensusError(
            f"{name} comes to more than {MOST_BYTES / 1e9:g} GB unpacked, the limit for an import. "
            "Remove columns that you don't need, or import a sample of the items."
        )


def check_rows(rows: int, name: str) -> None:
    """Refuse more rows, or annotations, than a dataset may hold."""
    if rows > MOST_ANNOTATIONS:
        raise DissensusError(
            f"{name} holds more than {MOST_ANNOTATIONS:,} annotations, the limit for a dataset. "
            "Import a sample of the items."
        )


def check_cells(cells: int, name: str) -> None:
    """Refuse a grid too large to hold, however few of its cells are filled."""
    if cells > MOST_CELLS:
        raise DissensusError(
            f"{name} spans more than {MOST_CELLS:,} cells, the limit for an import. "
            "Delete the rows and columns that you don't need."
        )
