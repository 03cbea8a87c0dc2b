"""What a release promises, as plain values that a later one can be compared with."""

import json
from dataclasses import asdict
from inspect import isfunction, signature
from pathlib import Path

import pandas as pd
import typer

import dissensus
from dissensus.cli import app
from dissensus.workspace.clusterings import Clusterings
from dissensus.workspace.datasets import Datasets
from dissensus.workspace.policies import Policies
from dissensus.workspace.queue import Queue
from dissensus.workspace.queues import Queues
from dissensus.workspace.run import Run
from dissensus.workspace.runs import Runs

POSTS = pd.DataFrame({"text": ["what a lovely day", "get lost, you idiot"]})


def rows(table):
    return json.loads(table.to_json(orient="records", date_format="iso"))


def read_run(run):
    """A run on an encoder from the hub would need the network to predict."""
    reading = {"scores": rows(pd.DataFrame([run.evaluate()]))}
    if Path(run.encoder.name).is_dir():
        annotator = run.held_out().dataset.annotators.index[0]
        reading["predictions"] = rows(run.predict(POSTS.assign(annotator=[annotator, None])))
    if run.spec.settings.model.startswith("aware-"):
        reading["traits"] = rows(run.rationales().traits.reset_index())
    return reading


def read_dataset(workspace, dataset):
    return {
        "fingerprint": dataset.replace().fingerprint,  # worked out again, from what was read
        "clusterings": [asdict(each) for each in workspace.clusterings.all(dataset)],
        "runs": [run.name for run in workspace.runs.on(dataset)],
    }


def read_workspace(workspace):
    datasets, runs = workspace.datasets, workspace.runs.all()
    return {
        "datasets": {
            f"{name}, {version}, {task}": read_dataset(
                workspace, datasets.load(name, task, version)
            )
            for name in datasets.names()
            for version in datasets.versions(name)
            for task in datasets.info(name, version).task_names
        },
        "runs": {run.name: read_run(run) for run in runs},
        "policies": {
            name: asdict(policy)
            for run in runs
            for name, policy in workspace.policies.all(run).items()
        },
        "queues": {
            queue.name: [rows(queue.posts.head(3)), rows(queue.decisions()), rows(queue.history())]
            for queue in workspace.queues.all()
        },
    }


def arguments(function):
    """Each argument's place; those that can only be named have none."""
    parameters = enumerate(signature(function).parameters.values())
    return {each.name: None if each.kind == each.KEYWORD_ONLY else n for n, each in parameters}


def read_interface():
    """The arguments of everything in the manual's table of the API, and each command's options."""
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    public = {name: getattr(dissensus, name) for name in dissensus.__all__}
    del public["DissensusError"]  # which takes what any exception does
    for owner in (Datasets, Clusterings, Runs, Run, Policies, Queues, Queue):
        public |= {
            f"{owner.__name__}.{name}": method
            for name, method in vars(owner).items()
            if isfunction(method) and f"`{name}`" in manual
        }
    return {
        "python": {name: arguments(public[name]) for name in sorted(public)},
        "commands": {
            name: [option for parameter in command.params for option in parameter.opts]
            for name, command in typer.main.get_command(app).commands.items()
        },
    }
