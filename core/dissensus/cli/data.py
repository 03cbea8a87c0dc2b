"""`dissensus list` and `delete`."""

from typing import Annotated, Literal

import pandas as pd
from typer import Argument

from dissensus.cli.options import Json
from dissensus.cli.output import print_json, print_table, records, say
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
) -> None:
    """Delete a dataset with all its versions, a run, or a queue with its decisions."""
    workspace = Workspace()
    getattr(workspace, f"{kind}s").delete(name)
    say(f'Deleted the {kind} "{name}".')
