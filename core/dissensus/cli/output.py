"""Results go to stdout; progress and warnings go to stderr."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pandas as pd
from rich import box
from rich import progress as bars
from rich.console import Console
from rich.table import Table
from rich.text import Text

from dissensus.cli.terminal import note, printable
from dissensus.data.files import to_json
from dissensus.data.wording import number
from dissensus.findings.record import Sentence
from dissensus.models.progress import FINE_TUNING, Progress, Step, time_left

MOST_ROWS, MOST_GROUPS = 20, 30


def say(text: Sentence = "") -> None:
    """Print a line. Users' text can't steer the terminal."""
    print(printable(text))


def warn(text: Sentence) -> None:
    """Print a warning."""
    note(f"Warning: {text}")


def print_json(document: Mapping[str, Any]) -> None:
    """Print the one document of a `--json` call."""
    print(to_json(document))


def reply(json: bool, document: Mapping[str, Any], *lines: Sentence) -> None:
    """Print the document for a `--json` call, and otherwise the lines."""
    if json:
        print_json(document)
    else:
        say("\n".join(str(line) for line in lines if line))


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows with its index, for JSON."""
    return table.reset_index().to_dict("records")


def print_table(table: pd.DataFrame) -> None:
    """Print a table with its index."""
    table = table.reset_index()
    shown = Table(box=box.SIMPLE_HEAD)
    for name, column in table.items():
        justify: Any = "right" if pd.api.types.is_numeric_dtype(column) else "left"
        shown.add_column(Text(printable(name)), justify=justify, overflow="fold")
    for row in table.itertuples(index=False):
        cells = (number(cell, 3) if isinstance(cell, float) else str(cell) for cell in row)
        shown.add_row(*(Text(printable(cell)) for cell in cells))
    Console(width=None if sys.stdout.isatty() else 160).print(shown)


def print_first_rows(table: pd.DataFrame) -> None:
    """Print the top of a table that may be long, and nothing for an empty one."""
    if len(table):
        print_table(table.head(MOST_ROWS))
    if len(table) > MOST_ROWS:
        say(f"Those are the first {MOST_ROWS} of {len(table):,}; --json has them all.")


def print_largest_groups(table: pd.DataFrame) -> None:
    """Print a table of a trait's groups, or if they are many, those with the most `annotators`.

    The groups are the first level of its index.
    """
    sizes = table["annotators"].groupby(level=0, observed=True).max()
    print_table(table[table.index.isin(sizes.nlargest(MOST_GROUPS).index, level=0)])
    if len(sizes) > MOST_GROUPS:
        say(f"Those are the {MOST_GROUPS} largest of {len(sizes):,} groups; --json has them all.")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal, elsewhere a line for each stage; and a line for each tuned epoch."""
    console = Console(stderr=True)
    with bars.Progress(
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TextColumn("{task.fields[left]}"),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    ) as bar:
        task, last = bar.add_task("", left=""), Step("")

        def show(step: Step) -> None:
            nonlocal last
            left = time_left(step.seconds_left)
            if not console.is_terminal and step.stage != last.stage:
                note(f"{step.stage}…")
            if step.stage.endswith(FINE_TUNING) and step.curve and step.curve != last.curve:
                train, validation = step.curve[-1]
                checked = "" if validation is None else f", validation {validation:.4f}"
                line = f"Epoch {len(step.curve)}: loss {train:.4f}{checked}. {left}"
                note(line.strip())
            stage, total = printable(step.stage), step.total or 1e9
            bar.update(task, description=stage, completed=step.done, total=total, left=left)
            last = step

        yield show
