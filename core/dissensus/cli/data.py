"""`dissensus list` and `delete`."""

from typing import Annotated, Literal

import pandas as pd
from typer import Argument

from dissensus.cli.options import Json
from dissensus.cli.output import print_json, print_table, say
from dissensus.workspace.workspace import Workspace


def list_(json: Json = False) -> None:
    """List the datasets and runs in the workspace."""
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
    if json:
        print_json({"datasets": datasets.reset_index().to_dict("records"), "runs": runs})
        return
    say(f"Workspace: {workspace.path}")
    print_table(datasets)
    if runs:
        print_table(pd.DataFrame(runs).set_index("run"))


def delete(
    kind: Annotated[Literal["dataset", "run"], Argument(help="What to delete.")],
    name: Annotated[str, Argument(help="Its name.")],
) -> None:
    """Delete a dataset with all its versions, or a run."""
    workspace = Workspace()
    (workspace.datasets if kind == "dataset" else workspace.runs).delete(name)
    say(f'Deleted the {kind} "{name}".')
