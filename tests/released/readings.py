"""What a release promises, as plain values that a later one can be compared with."""

import json
from dataclasses import asdict
from pathlib import Path

import pandas as pd

import dissensus

POSTS = pd.DataFrame({"text": ["what a lovely day", "get lost, you idiot"]})


def rows(table):
    return json.loads(table.to_json(orient="records", date_format="iso"))


def read_run(run):
    """A run on an encoder from the hub would need the network to predict."""
    reading = {"scores": rows(pd.DataFrame([run.evaluate()]))}
    if run.spec.judge:
        audit = dissensus.audit_judges(run.held_out().dataset, [run.judge])
        reading["audit"] = rows(audit.table().reset_index())
    if run.reads_text and Path(run.encoder.name).is_dir():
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


def read_queue(queue):
    return [rows(queue.posts.head(3)), rows(queue.decisions()), rows(queue.history())]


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
        "exclusions": {
            name: [asdict(each) for each in datasets.info(name).exclusions]
            for name in datasets.names()
        },
        "runs": {run.name: read_run(run) for run in runs},
        "policies": {
            name: asdict(policy)
            for run in runs
            for name, policy in workspace.policies.all(run).items()
        },
        "settings": {queue.name: asdict(queue.settings) for queue in workspace.queues.all()},
        "queues": {queue.name: read_queue(queue) for queue in workspace.queues.all()},
    }


def read_import(recipe, folder):
    """A later import must give the same people the same pseudonyms."""
    (path := folder / "labels.csv").write_text("post,who,said,age\n1,ann,lo,20\n1,bo,hi,50\n")
    dataset = dissensus.import_files(path, recipe=recipe).dataset
    return {"recipe": asdict(recipe), "labels": rows(dataset.annotations)}
