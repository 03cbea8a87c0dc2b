"""Arguments that several commands share."""

import csv
from typing import Annotated

from typer import Argument, Option

DatasetName = Annotated[str, Argument(metavar="DATASET", help="A dataset's name, or demo.")]
RunName = Annotated[str, Argument(metavar="RUN", help="A run's name.")]
Task = Annotated[str | None, Option(help="Which of the dataset's tasks; by default the first.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]


def split_list(values: str | None) -> tuple[str, ...] | None:
    """`a,b` as its parts. A part that holds a comma goes in double quotes."""
    if values is None:
        return None
    parts = next(csv.reader([" ".join(values.splitlines())], skipinitialspace=True), [])
    return tuple(part.strip() for part in parts if part.strip())
