"""Arguments that several commands share."""

import csv
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from dissensus.data import DissensusError, Selection, Ties, View
from dissensus.data.files import check_output
from dissensus.workspace.home import Home, default_path

DatasetName = Annotated[str, Argument(metavar="DATASET", help="A dataset's name, or demo.")]
RunName = Annotated[str, Argument(metavar="RUN", help="A run's name.")]
Task = Annotated[str | None, Option(help="Which of the dataset's tasks; by default the first.")]
Version = Annotated[int | None, Option(help="Which of its versions; by default the newest.")]
Where = Annotated[list[str] | None, Option(metavar="COLUMN=VALUE,…", help="Keep only these.")]
Exclude = Annotated[str | None, Option(metavar="ANNOTATOR,…", help="Leave these out.")]
TieRule = Annotated[Ties, Option(help="Leave tied items out, or count them positive.")]
Seed = Annotated[int, Option(min=0, help="For everything random.")]
Out = Annotated[Path, Option(help="A .csv, .tsv, .parquet or .jsonl file to write.")]
Safe = Annotated[bool, Option("--spreadsheet-safe", help="Disarm formulas in cells.")]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="Work on Ray at this HOST:PORT.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]


def check_out(out: Path | None, *inputs: str | Path | None) -> None:
    """Every command with an output calls this first. What the workspace stores is an input too."""
    if out:
        check_output(out, *inputs, *Home(default_path()).stored)


def split_list(values: str | None) -> tuple[str, ...] | None:
    """`a,b` as its parts. A part that holds a comma goes in double quotes."""
    if values is None:
        return None
    parts = next(csv.reader([" ".join(values.splitlines())], skipinitialspace=True), [])
    return tuple(part.strip() for part in parts if part.strip())


def split_pairs(
    pairs: list[str] | None, parse: Callable[[str], Any] = str.strip
) -> dict[str, Any] | None:
    """Repeated `name=value` options as a dictionary."""
    for pair in pairs or ():
        if "=" not in pair[1:]:
            raise DissensusError(f'"{pair}" should look like NAME=VALUE.')
    halves = [pair.rsplit("=", 1) for pair in dict.fromkeys(pairs or ())]
    for name, times in Counter(name.strip() for name, _ in halves).items():
        if times > 1:
            raise DissensusError(f'"{name}" is given more than one value.')
    return {name.strip(): parse(value) for name, value in halves} or None


def view_of(
    dataset: str,
    task: str | None,
    version: int | None,
    where: list[str] | None,
    exclude: str | None,
    ties: Ties = "drop",
    most_active: int | None = None,
) -> View:
    """The view that these options describe."""
    selection = Selection(
        where=split_pairs(where, split_list) or {},
        exclude=split_list(exclude) or (),
        most_active=most_active,
    )
    return View(dataset, version=version, task=task, selection=selection, ties=ties)
