"""`dissensus export` and `load`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dissensus.cli.options import Json, RunName
from dissensus.cli.output import print_json, say
from dissensus.workspace.workspace import Workspace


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
