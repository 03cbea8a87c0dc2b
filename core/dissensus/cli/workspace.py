"""`dissensus list`, `delete`, `export` and `load`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
from typer import Argument, Option

from dissensus.cli.options import Json, RunName, check_out
from dissensus.cli.output import print_json, print_table, records, reply, say, warn
from dissensus.cli.terminal import as_typed
from dissensus.data import DEMO, DissensusError
from dissensus.data.wording import count
from dissensus.findings.health import anonymous_rows, datasets_in_words
from dissensus.findings.record import paragraph
from dissensus.workspace.datasets import Datasets
from dissensus.workspace.queues import Queues
from dissensus.workspace.runs import Runs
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
    stores: dict[str, Datasets | Runs | Queues] = {
        "dataset": workspace.datasets,
        "run": workspace.runs,
        "queue": workspace.queues,
    }
    damaged = [
        {"kind": kind, "folder": str(folder)}
        for kind, store in stores.items()
        for folder in store.unreadable()
    ]
    for each in damaged:
        warn(f"The {each['kind']} in {each['folder']} is damaged, so it isn't listed.")
    if json:
        counts = datasets["annotators"].astype(object).mask(anonymous_rows(datasets), None)
        datasets = datasets.assign(annotators=counts)
        print_json(
            {"datasets": records(datasets), "runs": runs, "queues": queues, "damaged": damaged}
        )
        return
    say(f"Workspace: {workspace.path}")
    print_table(datasets_in_words(datasets))
    for key, rows in {"run": runs, "queue": queues}.items():
        if rows:
            print_table(pd.DataFrame(rows).set_index(key))


def delete(
    kind: Annotated[Literal["dataset", "run", "queue"], Argument(help="What to delete.")],
    name: Annotated[str, Argument(help="Its name.")],
    with_copies: Annotated[
        bool, Option("--with-copies", help="Delete a dataset's runs and queues too.")
    ] = False,
    yes: Annotated[bool, Option("--yes", help="Don't ask before deleting a dataset.")] = False,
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
    runs, queues = count(len(copies.runs), "run"), count(len(copies.queues), "queue")
    if not yes and _at_a_terminal() and name != DEMO and name in workspace.datasets.names():
        also = f"Its {runs} and {queues} go too, with their decisions."
        say(
            paragraph(workspace.describe_deletion(name), also if with_copies else copies.describe())
        )
        if input("Delete it? [y/N] ").strip().lower() not in ("y", "yes"):
            raise DissensusError("Nothing was deleted.")
    if with_copies:
        workspace.delete_copies(name)
    if name in workspace.datasets.names() or not (with_copies and any(copies)):
        workspace.datasets.delete(name)
        say(f'Deleted the dataset "{name}".')
    if with_copies:
        say(f"Deleted its {runs} and {queues}.")
    elif any(copies):
        names = sorted({copy.spec.dataset for kind in copies for copy in kind})
        commands = (f"dissensus delete dataset {as_typed(n)} --with-copies" for n in names)
        say(f"{copies.describe()} To delete those too: {'; '.join(commands)}")


def export(
    name: RunName,
    out: Annotated[Path, Option(help="The file to write, such as run.dissensus.")],
    json: Json = False,
) -> None:
    """Write a run as one file. It holds the dataset too: texts, labels and annotators' traits."""
    check_out(out)
    Workspace().runs.export(name, out)
    done = f"Wrote {out} ({out.stat().st_size / 1e6:,.1f} MB), which holds the run's data too."
    reply(json, {"bytes": out.stat().st_size}, done)


def load(
    file: Annotated[Path, Argument(help="A file from `dissensus export`.")],
    name: Annotated[
        str | None, Option(help="What to call the run; by default its own name.")
    ] = None,
    json: Json = False,
) -> None:
    """Store a run that was exported, with its dataset."""
    run = Workspace().runs.load(file, name)
    done = f'Loaded the run "{run.name}", trained on "{run.spec.dataset}".'
    reply(json, {"run": run.name, "dataset": run.spec.dataset}, done)


def _at_a_terminal() -> bool:
    """Whether someone is there to answer. A script is never asked."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
