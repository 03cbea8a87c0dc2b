"""Store a little of everything, from the demo: `python -m tests.released.record FOLDER`.

Run it once for each new format. A folder that has been released is never written again.
"""

import json
import os
import shutil
import sys
import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

from dissensus import (
    Policy,
    QueueSettings,
    Recipe,
    SavedClustering,
    Scale,
    Selection,
    Settings,
    Splitting,
    Workspace,
    cluster_annotators,
    read_judges,
)
from dissensus.data.rounds import RoundOrder
from dissensus.importing.demo.simulation import demo_dataset
from dissensus.models.catalog import MODELS
from tests.helpers import write_encoder
from tests.released.interface import read_json_keys, read_signatures
from tests.released.readings import POSTS, read_import, read_workspace

NAME = "Démo / part"
RECIPE = Recipe(
    encoding="utf-8",
    layout="long",
    item="post",
    annotator="who",
    label="said",
    text="",
    missing={"said": ["?"]},
    rename={"lo": "low"},
    order=["low", "middle", "hi"],
    traits="age",
    bins={"age": [30.0]},
    pseudonym_key="not a secret",
)


def store_datasets(workspace):
    demo = demo_dataset()
    part = demo.only_items(demo.items.index[:150])
    labels = part.annotations
    points = (labels["label"] == "offensive") * 2 + labels.index % 2
    graded = part.replace(
        annotations=labels.assign(label=points.astype("str")).iloc[2:],
        abstentions=labels.head(2).assign(label="unsure"),
        scale=Scale("ordinal", tuple("01234")),
        task="severity",
    )
    workspace.datasets.save(NAME, part, graded)
    selection = Selection(exclude=part.annotators.index[:1])
    clusters = cluster_annotators(selection.apply(part), k=2)
    workspace.clusterings.save(part, SavedClustering.of("camps", clusters, {1: "Most"}, selection))
    return part


def store_rounds(workspace, part):
    """Labels that a second round superseded, and then an exclusion."""
    rows = part.annotations.head(120)
    earlier = rows.assign(label="fine", round="1")
    order = RoundOrder("round", ("1", "2"))
    rounds = part.replace(annotations=rows.assign(round="2"), rounds=order, superseded=earlier)
    workspace.datasets.save("rounds", rounds)
    workspace.datasets.exclude("rounds", rows["annotator"].head(1), "A simulated reason")


def store_room(workspace, part):
    """Confidential votes, as a room leaves them when they are kept."""
    workspace.datasets.save(
        "room", part.only_items(part.items.index[:3]).replace(confidential=True)
    )


def store_runs(workspace, part, scratch):
    """Runs on a tiny encoder are trained elsewhere and loaded, so that they bring it along."""
    encoder = write_encoder(scratch / "encoder", [*part.items["text"], *POSTS["text"]], width=8)
    elsewhere = Workspace(shutil.copytree(workspace.path, scratch / "elsewhere"))
    camps = workspace.clusterings.get(part, "camps")

    def train(name, model, task=None, splitting=None, **more):
        settings = Settings(model=model, encoder=encoder, epochs=2, **more)
        elsewhere.runs.start(name, NAME, settings, task=task, splitting=splitting).wait()
        elsewhere.runs.export(name, scratch / name)
        workspace.runs.load(scratch / name)

    for model in MODELS:
        train(model, model, clustering=camps, trait="targeted online")
    train("ordinal", "pooled", task="severity")
    train("tuned", "multi-task", splitting=Splitting("k-fold", folds=2), fine_tune=True)
    for path in workspace.path.rglob("*.json"):  # where the encoder was is nobody else's concern
        path.write_text(path.read_text().replace(str(scratch.resolve()), "/elsewhere"))
    workspace.runs.start("from the hub", NAME, Settings(model="majority")).wait()


def store_judges(workspace, part):
    for judge in read_judges(part):
        workspace.runs.save_judge(judge.name, NAME, judge)


def store_reviews(workspace):
    run = workspace.runs.get("pooled")
    workspace.policies.save(
        run, "strict", Policy("offensive", allow_below=0.1, remove_from=0.6, review_from=0.2)
    )
    workspace.queues.create("new posts", run, POSTS.assign(id=["007", "7"])).wait()
    queue = workspace.queues.create("held out", run)
    first, second, third = queue.posts.index[:3]
    queue.decide(first, "simulated reviewer", "fine", note="=1+1, verbatim")
    queue.escalate(second, "simulated reviewer")
    queue.decide(third, "simulated reviewer", "offensive")
    queue.reopen(third, "simulated reviewer")
    workspace.queues.add_to_dataset(queue.name)

    workspace.policies.save(run, "chosen", run.choose_policy(max_missed=0.5).policy)
    settings = QueueSettings(
        "strict", guidelines="Be fair.", reasons=["slur"], sample=1, second_opinions=1
    )
    standing = workspace.queues.create("standing", run, POSTS.head(1), settings=settings).wait()
    workspace.queues.configure(standing.name, replace(settings, policy="chosen"))
    workspace.queues.add(standing.name, POSTS.assign(views=["1", "2"])).wait()
    standing.decide(1, "simulated first", "offensive", reason="slur")
    standing.decide(1, "simulated second", "fine")
    standing.decide(1, "simulated third", "fine", was="escalated")


def main(folder):
    def note(name, reading):
        (folder / f"{name}.json").write_text(json.dumps(reading, indent=1) + "\n")

    folder.mkdir()
    with tempfile.TemporaryDirectory() as name, chdir(name):
        scratch = Path(name)
        os.environ["DISSENSUS_HOME"] = str(scratch / "workspace")
        workspace = Workspace()
        part = store_datasets(workspace)
        store_rounds(workspace, part)
        store_room(workspace, part)
        store_runs(workspace, part, scratch)
        store_judges(workspace, part)
        store_reviews(workspace)
        shutil.rmtree(scratch / "encoder")
        workspace.runs.export("pooled", folder / "exported-run.zip")
        (folder / "mapping.json").write_text(RECIPE.to_json())
        note("stored", read_workspace(workspace))
        note("imported", read_import(RECIPE, scratch))
        shutil.rmtree(workspace.path / "embeddings")
        shutil.make_archive(folder / "workspace", "xztar", workspace.path)
        POSTS.to_csv("posts.csv", index=False)
        note("signatures", read_signatures())
        note("json-keys", read_json_keys())


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
