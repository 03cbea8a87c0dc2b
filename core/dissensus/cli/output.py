"""Results go to stdout; progress and warnings go to stderr."""

import re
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

from dissensus.data.files import to_json
from dissensus.data.wording import number
from dissensus.findings.record import Sentence
from dissensus.models.progress import FINE_TUNING, Progress, Step, time_left

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: Sentence = "") -> None:
    """Print a line. Users' text can't steer the terminal."""
    print(_printable(str(text)))


def warn(text: Sentence) -> None:
    """Print a warning."""
    print(f"Warning: {_printable(str(text))}", file=sys.stderr)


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
        shown.add_column(Text(_printable(str(name))), justify=justify, overflow="fold")
    for row in table.itertuples(index=False):
        cells = (number(cell, 3) if isinstance(cell, float) else str(cell) for cell in row)
        shown.add_row(*(Text(_printable(cell)) for cell in cells))
    Console(width=None if sys.stdout.isatty() else 160).print(shown)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal, elsewhere a line for each stage; and a line for each tuned epoch."""
    console = Console(stderr=True)
    columns = bars.SpinnerColumn(), bars.TextColumn("{task.description}"), bars.BarColumn()
    with bars.Progress(
        *columns,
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
                print(f"{step.stage}…", file=sys.stderr)
            if step.stage.endswith(FINE_TUNING) and step.curve and step.curve != last.curve:
                train, validation = step.curve[-1]
                checked = "" if validation is None else f", validation {validation:.4f}"
                line = f"Epoch {len(step.curve)}: loss {train:.4f}{checked}. {left}"
                print(line.strip(), file=sys.stderr)
            total = step.total or 1e9
            bar.update(task, description=step.stage, completed=step.done, total=total, left=left)
            last = step

        yield show


def _printable(text: str) -> str:
    return CONTROL.sub("\ufffd", text)
