"""Arguments that several commands share."""

import csv
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qs

from typer import Argument, CallbackParam, Context, Option

from dissensus.cli.output import warn
from dissensus.data import DissensusError, Selection, Ties, View
from dissensus.data.files import check_output
from dissensus.findings.exports import set_aside_finding
from dissensus.workspace.home import Home, default_path
from dissensus.workspace.workspace import Workspace


def only_if_given(context: Context, option: CallbackParam, value: Any) -> Any:
    """As an option's callback: None for its default, which then overrules nothing."""
    source = context.get_parameter_source(str(option.name))
    return None if source is None or source.name == "DEFAULT" else value


DatasetName = Annotated[str, Argument(metavar="DATASET", help="A dataset's name, or demo.")]
RunName = Annotated[str, Argument(metavar="RUN", help="A run's name.")]
Task = Annotated[str | None, Option(help="Which of the dataset's tasks; by default the first.")]
Version = Annotated[int | None, Option(help="Which of its versions; by default the newest.")]
Where = Annotated[list[str] | None, Option(metavar="COLUMN=VALUE,…", help="Keep only these.")]
Exclude = Annotated[str | None, Option(metavar="ANNOTATOR,…", help="Leave these out.")]
MostActive = Annotated[int | None, Option(min=3, help="Keep only so many annotators, the busiest.")]
Link = Annotated[
    str | None,
    Option(
        "--view", metavar="LINK", help="Take the task, filters and run from a dashboard's link."
    ),
]
TieRule = Annotated[
    Ties | None,
    Option(help="Leave tied items out, or count them positive.", callback=only_if_given),
]
Seed = Annotated[int, Option(min=0, help="For everything random.")]
Out = Annotated[Path, Option(help="A .csv, .tsv, .parquet or .jsonl file to write.")]
Safe = Annotated[bool, Option("--spreadsheet-safe", help="Disarm formulas in cells.")]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="Work on Ray at this HOST:PORT.")]
Flag = Annotated[str | None, Option(metavar="LABEL,…", help="The labels that are violations.")]
Sheet = Annotated[str | None, Option(help="Which sheet of a workbook.")]
Text = Annotated[str | None, Option(metavar="COLUMN", help="The posts; by default as imported.")]
ReplyTo = Annotated[str | None, Option(metavar="COLUMN", help="What they reply to; '' for none.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="Of a text file, such as cp1250.")]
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
    ties: Ties | None = None,
    most_active: int | None = None,
    link: str | None = None,
) -> View:
    """The view that these options describe. They add to a link's view, or overrule it."""
    view = View(dataset) if link is None else _linked(link, dataset)
    view = replace(
        view,
        task=view.task if task is None else task,
        version=view.version if version is None else version,
        ties="drop" if ties else view.ties,  # so that an overruled one isn't said to be set aside
    )
    if view.describe():  # as on the pages, without what this task lacks
        view, aside = view.split_for(Workspace().datasets.load(dataset, view.task, view.version))
        if aside.describe():
            warn(set_aside_finding(aside))
    selection = Selection(
        where={**view.selection.where, **(split_pairs(where, split_list) or {})},
        exclude=[*view.selection.exclude, *(split_list(exclude) or ())],
        most_active=most_active or view.selection.most_active,
    )
    return replace(view, selection=selection, ties=ties or view.ties)


def trait_in(link: str | None) -> str | None:
    """The trait that was chosen on the page that a link is to, if any."""
    return _query(link or "").get("trait", [""])[-1] or None


def _query(link: str) -> dict[str, list[str]]:
    """Only a link's text is read; nothing is fetched."""
    return parse_qs(link.strip().partition("#")[0].split("?", 1)[-1], keep_blank_values=True)


def _linked(link: str, dataset: str) -> View:
    query = _query(link)
    if "dataset" not in query:
        raise DissensusError(
            "That link names no dataset. Copy the whole address of a dashboard page, in quotes."
        )
    view = View.from_query(query)
    if view.dataset != dataset:
        raise DissensusError(f'That link is to "{view.dataset}", not to "{dataset}".')
    return view
