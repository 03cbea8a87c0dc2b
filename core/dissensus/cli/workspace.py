"""`dissensus list`, `delete`, `export` and `load`."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
from typer import Argument, Option

from dissensus.cli.options import Json, RunName
from dissensus.cli.output import print_json, print_table, records, say
from dissensus.data.errors import DissensusError
from dissensus.data.wording import count
from dissensus.workspace.workspace import Workspace


def list_(json: Json = False) -> None:
    """List the datasets, runs and review queues in the workspace."""
    workspace = Workspace()
    datasets = workspace.datasets.table()
    runs = [
        {
            "run": run.name,
            "dataset": run.spec.dataset,
            "model": run.spec.settings.model,
            "state": run.status().state,
        }
        for run in workspace.runs.all()
    ]
    queues = [
        {"queue": queue.name, "run": queue.spec.run, "state": queue.status().state}
        for queue in workspace.queues.all()
    ]
    if json:
        print_json({"datasets": records(datasets), "runs": runs, "queues": queues})
        return
    say(f"Workspace: {workspace.path}")
    print_table(datasets)
    for key, rows in {"run": runs, "queue": queues}.items():
        if rows:
            print_table(pd.DataFrame(rows).set_index(key))


def delete(
    kind: Annotated[Literal["dataset", "run", "queue"], Argument(help="What to delete.")],
    name: Annotated[str, Argument(help="Its name.")],
    with_copies: Annotated[
        bool, Option("--with-copies", help="Delete a dataset's runs and queues too.")
    ] = False,
) -> None:
    """Delete a dataset with all its versions, a run, or a queue with its decisions."""
    workspace = Workspace()
    if kind != "dataset":
        if with_copies:
            raise DissensusError("--with-copies is for deleting a dataset.")
        (workspace.runs if kind == "run" else workspace.queues).delete(name)
        say(f'Deleted the {kind} "{name}".')
        return
    copies = workspace.copies_of(name)
    only_copies_left = any(copies) and name not in workspace.datasets.names()
    if not (with_copies and only_copies_left):
        workspace.datasets.delete(name)
        say(f'Deleted the dataset "{name}".')
    if with_copies:
        workspace.delete_copies(name)
        runs, queues = count(len(copies.runs), "run"), count(len(copies.queues), "queue")
        say(f"Deleted its {runs} and {queues}.")
    elif any(copies):
        command = shlex.join(["dissensus", "delete", "dataset", name, "--with-copies"])
        say(f"{copies.describe()} To delete those too: {command}")


def export(
    name: RunName,
    out: Annotated[Path, Option(help="The file to write, such as run.dissensus.")],
    json: Json = False,
) -> None:
    """Write a run as one file. It holds the dataset too: texts, labels and annotators' traits."""
    Workspace().runs.export(name, out)
    if json:
        print_json({"bytes": out.stat().st_size})
    else:
        say(f"Wrote {out} ({out.stat().st_size / 1e6:,.1f} MB), which holds the run's data too.")


def load(
    file: Annotated[Path, Argument(help="A file from `dissensus export`.")],
    name: Annotated[
        str | None, Option(help="What to call the run; by default its own name.")
    ] = None,
    json: Json = False,
) -> None:
    """Store a run that was exported, with its dataset."""
    run = Workspace().runs.load(file, name)
    if json:
        print_json({"run": run.name, "dataset": run.spec.dataset})
    else:
        say(f'Loaded the run "{run.name}", trained on "{run.spec.dataset}".')
