"""What was stored with a release, or written against it, works with this one."""

import json
import tarfile
from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pytest

from dissensus import (
    QueueSettings,
    Recipe,
    SavedClustering,
    Settings,
    Workspace,
    cluster_annotators,
)
from dissensus.workspace.home import FORMAT
from tests.released.interface import read_json_keys, read_signatures
from tests.released.readings import POSTS, read_import, read_queue, read_run, read_workspace

HERE = Path(__file__).parent


@pytest.fixture(params=range(1, FORMAT + 1))
def release(request):
    return HERE / f"format-{request.param}"


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text())


def leaves(value, path=""):
    """Nested dicts and lists as one flat dict."""
    if not isinstance(value, dict | list | tuple):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, part in parts for at, leaf in leaves(part, f"{path}/{key}").items()}


def assert_holds(now, then):
    """A later release may add to what it gives, but not change or drop any of it."""
    now, then = leaves(now), leaves(then)
    assert {path: now.get(path, "absent") for path in then} == pytest.approx(then, abs=1e-4)


def unpack(release, home):
    with tarfile.open(release / "workspace.tar.xz") as archive:
        archive.extractall(home, filter="data")
    return Workspace(home)


@pytest.mark.slow
def test_a_workspace_opens_whole(release, home, inline_jobs):
    workspace = unpack(release, home)
    assert_holds(read_workspace(workspace), recorded(release, "stored"))
    queue = workspace.queues.get("new posts")
    queue.decide(queue.posts.index[0], "me", "fine")
    assert queue.decisions()["id"].tolist() == ["007"]
    workspace.queues.configure(queue.name, QueueSettings("strict", sample=1))
    workspace.queues.add(
        queue.name, pd.DataFrame({"text": POSTS["text"], "id": ["007", "8"]})
    ).wait()
    assert queue.ranked().sort_index()["id"].tolist() == ["007", "7", "8"]
    workspace.queues.configure("held out", QueueSettings())  # which migrates it on the disk
    now = read_queue(workspace.queues.get("held out"))
    assert_holds(now, recorded(release, "stored")["queues"]["held out"])


def test_an_exported_run_loads_with_its_dataset_and_predicts_the_same(release, workspace):
    run = workspace.runs.load(release / "exported-run.zip")
    assert_holds(read_run(run), recorded(release, "stored")["runs"][run.name])
    assert len(workspace.datasets.load(run.spec.dataset).items) == 150


def test_a_saved_mapping_imports_the_same(release, tmp_path):
    recipe = Recipe.from_json((release / "mapping.json").read_text())
    assert_holds(read_import(recipe, tmp_path), recorded(release, "imported"))


def test_every_argument_and_option_stays_and_no_new_one_is_required(release):
    now, then = read_signatures(), recorded(release, "signatures")
    assert_holds(now, then)
    added = [(name, key) for name in then for key in now[name].keys() - then[name].keys()]
    assert [(name, key) for name, key in added if now[name][key].endswith("required")] == []


@pytest.mark.slow
def test_every_json_key_stays(release, home, tmp_path, monkeypatch):
    unpack(release, home)
    monkeypatch.chdir(tmp_path)
    POSTS.to_csv("posts.csv", index=False)
    now = read_json_keys()
    for command, keys in recorded(release, "json-keys").items():
        assert set(keys.split()) - set(now[command].split()) == set(), command


def test_settings_and_clusterings_come_back_from_their_fields(small):
    camps = SavedClustering.of("camps", cluster_annotators(small, k=2))
    settings = Settings(model="cluster-ensemble", clustering=camps)
    assert Settings.from_json(json.loads(json.dumps(asdict(settings)))) == settings
    assert SavedClustering.from_json(asdict(camps)) == camps
