"""Making sure that what was written survives a power cut."""

import os
from pathlib import Path


def flush(path: Path) -> None:
    """Push a file, or every file in a folder, out to the disk."""
    for file in [path] if path.is_file() else filter(Path.is_file, path.rglob("*")):
        with file.open("rb+") as handle:
            os.fsync(handle.fileno())
