import json

import pandas as pd
import pytest

from dissensus import DissensusError, SavedClustering, Workspace, cluster_annotators
from dissensus.publish.table_files import spreadsheet_safe
from tests.helpers import random_dataset, read


def test_a_dataset_comes_back_whole_after_a_restart(workspace, small):
    workspace.datasets.save("mine", small)
    assert (
        Workspace(workspace.path).datasets.load("mine").replace().fingerprint == small.fingerprint
    )


@pytest.mark.parametrize("name", ["../../up", "a/b", "split=x", "*", "名前", "=1+1", "CON"])
def test_a_name_stays_a_name(workspace, name):
    workspace.datasets.save(name, random_dataset(0))
    assert workspace.datasets.names() == ["demo", name]
    assert [path.name for path in workspace.path.parent.iterdir()] == ["home"]
    workspace.datasets.delete(name)
    assert workspace.datasets.names() == ["demo"]


def test_a_taken_name_needs_a_new_version_and_the_old_one_stays(workspace):
    first, second = random_dataset(0), random_dataset(1)
    workspace.datasets.save("d", first)
    with pytest.raises(DissensusError, match="already a dataset"):
        workspace.datasets.save("d", second)
    workspace.datasets.save("d", second, new_version=True)
    assert workspace.datasets.load("d").fingerprint == second.fingerprint
    assert workspace.datasets.load("d", version=1).fingerprint == first.fingerprint


def test_the_demo_cannot_be_replaced_or_deleted(workspace):
    with pytest.raises(DissensusError, match="built-in"):
        workspace.datasets.save("demo", random_dataset(0), new_version=True)
    with pytest.raises(DissensusError, match="built in"):
        workspace.datasets.delete("demo")


def test_someone_at_a_terminal_is_asked_before_a_dataset_goes(workspace, cli, monkeypatch):
    dataset = random_dataset(1)
    workspace.datasets.save("d", dataset)
    workspace.datasets.save("d", dataset, new_version=True)
    workspace.clusterings.save(dataset, SavedClustering.of("c", cluster_annotators(dataset, k=2)))
    monkeypatch.setattr("dissensus.cli.workspace._at_a_terminal", lambda: True)
    monkeypatch.setattr("builtins.input", lambda prompt: "")
    code, asked, _ = cli.run("delete", "dataset", "d")
    assert code != 0
    size = f"{len(dataset.annotations)} labels on {len(dataset.items)} items"
    assert f'"d" with its {size}, 1 earlier version and 1 saved clustering.' in asked
    assert workspace.datasets.versions("d") == [1, 2]
    cli.text("delete", "dataset", "d", "--yes")
    assert workspace.datasets.names() == ["demo"]


def test_a_failed_write_leaves_nothing(workspace, monkeypatch):
    def full(*args, **kwargs):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pd.DataFrame, "to_parquet", full)
    with pytest.raises(DissensusError, match="No space left"):
        workspace.datasets.save("d", random_dataset(0))
    assert [path.name for path in workspace.path.rglob("*") if path.is_file()] == ["workspace.json"]


def test_a_damaged_file_is_named(workspace):
    workspace.datasets.save("d", random_dataset(0))
    next(workspace.path.rglob("annotations-0.parquet")).write_bytes(b"oops")
    with pytest.raises(DissensusError, match=r"annotations-0\.parquet is damaged"):
        workspace.datasets.load("d")


def test_a_newer_format_is_refused_untouched(home):
    home.mkdir()
    (home / "workspace.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(DissensusError, match="Upgrade Dissensus"):
        Workspace(home)
    assert [path.name for path in home.iterdir()] == ["workspace.json"]


def test_downloads_disarm_formulas_but_not_numbers():
    safe = spreadsheet_safe(pd.DataFrame({"=h": ["=1+1", " @x", "-2+3", "-1", "a=b"], "n": -1.5}))
    assert safe["'=h"].tolist() == ["'=1+1", "' @x", "'-2+3", "-1", "a=b"]
    assert set(safe["n"]) == {-1.5}


def test_tasks_keep_their_own_labels_and_must_share_their_texts(workspace):
    rows = "text,rude,spam\nhello there,0,1\ngo away,1,1\nbuy now,unclear,0\n"
    tasks = read(rows, layout="aggregated", label=["rude", "spam"], abstain="unclear").tasks
    workspace.datasets.save("d", *tasks)
    for task in tasks:
        assert workspace.datasets.load("d", task.task).replace().fingerprint == task.fingerprint
    other = tasks[1].replace(items=tasks[1].items.assign(text="changed"))
    with pytest.raises(DissensusError, match="must agree about their items"):
        workspace.datasets.save("e", tasks[0], other)


def test_a_real_file_cannot_join_a_simulation(workspace, cli, tmp_path):
    workspace.datasets.save("d", random_dataset(0).replace(simulated=True))
    (tmp_path / "real.csv").write_text("item,annotator,label\n1,ann,0\n1,bo,1\n")
    assert "holds simulated" in cli.error(
        "import", tmp_path / "real.csv", "--name", "d", "--append"
    )
