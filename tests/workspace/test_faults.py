"""Whatever goes wrong, nothing saved is lost and nothing half-written appears."""

import json
import re
import resource
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from dissensus import DissensusError, Policy, SavedClustering, Settings, cluster_annotators
from dissensus.data.files import read_tensors, write_json, write_tensors, writing
from dissensus.publish.table_files import write_table
from dissensus.workspace.status import Job, Status
from tests.helpers import long_table, random_dataset
from tests.read_only import read_only

KILLED_AS_IT_FLUSHES = """
import os, signal, sys
from dissensus.cli import main
os.fsync = lambda file: os.kill(os.getpid(), signal.SIGKILL)
main(sys.argv[1:])
"""


def killed(*arguments):
    ended = subprocess.run([sys.executable, "-c", KILLED_AS_IT_FLUSHES, *map(str, arguments)])
    assert ended.returncode == -signal.SIGKILL


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: path.read_bytes() for path in files if not path.name.endswith(("-wal", "-shm"))}


@contextmanager
def full_disk(room):
    """The system itself refuses to let any file grow past this many bytes."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.mark.slow
def test_a_killed_import_or_export_leaves_what_was_there(train, workspace, small, cli, tmp_path):
    run, out = train("majority"), tmp_path / "run.dissensus"
    long_table(random_dataset(0)).to_csv(tmp_path / "labels.csv", index=False)
    out.write_text("last week's")
    importing = "import", tmp_path / "labels.csv", "--name", run.spec.dataset, "--new-version"
    killed(*importing)
    killed("export", run.name, "--out", out)
    assert workspace.datasets.load(run.spec.dataset).fingerprint == small.fingerprint
    assert out.read_text() == "last week's"
    cli.text(*importing)
    assert workspace.datasets.versions(run.spec.dataset) == [1, 2]


@pytest.mark.slow
def test_a_run_killed_in_training_resumes_and_outlives_its_dataset(
    workspace, small, tiny_encoder, request
):
    workspace.datasets.save("small", small)
    run = workspace.runs.start("r", "small", Settings(encoder=tiny_encoder))
    while run.status().active and run.status().message != "Training":
        time.sleep(0.02)
    psutil.Process(json.loads((run.folder / "process.json").read_text())["pid"]).kill()
    with pytest.raises(DissensusError, match="ended unexpectedly"):
        run.wait()
    assert not (run.folder / "fits").exists()

    request.getfixturevalue("inline_jobs")
    report = Job.report

    def deleting_meanwhile(job, status):
        if status.message == "Training" and "small" in workspace.datasets.names():
            workspace.datasets.delete("small")
        report(job, status)

    request.getfixturevalue("monkeypatch").setattr(Job, "report", deleting_meanwhile)
    assert workspace.runs.resume("r").wait().evaluate().majority_f1 > 0.55
    assert workspace.datasets.names() == ["demo"]


@pytest.mark.slow
def test_a_full_disk_is_named_and_changes_nothing(train, workspace, small, tmp_path):
    run = train("majority")
    queue = workspace.queues.create("q", run)
    queue.decide(1, "ann", "fine")
    before = contents(tmp_path)
    for write in (
        lambda: workspace.datasets.save("more", small),
        lambda: workspace.runs.start("more", run.spec.dataset),
        lambda: workspace.runs.export(run.name, tmp_path / "run.dissensus"),
        lambda: workspace.queues.create("more", run),
        lambda: workspace.policies.save(run, "more", Policy(["offensive"])),
        lambda: write_table(small.annotations, tmp_path / "labels.parquet"),
        lambda: queue.decide(2, "ann", "fine"),
    ):
        with pytest.raises(DissensusError, match=r"too large|disk"), full_disk(50):
            write()
    assert contents(tmp_path) == before


@pytest.mark.slow
@pytest.mark.parametrize("room", [5_000, 30_000])
def test_a_run_that_fills_the_disk_says_so_and_resumes(
    workspace, small, tiny_encoder, inline_jobs, room
):
    workspace.datasets.save("small", small)
    with pytest.raises(DissensusError, match="too large"), full_disk(room):
        workspace.runs.start("r", "small", Settings(encoder=tiny_encoder, epochs=3)).wait()
    assert workspace.runs.resume("r").wait().evaluate().majority_f1 > 0.55


def test_a_job_with_no_room_even_to_report_blames_the_disk(tmp_path, monkeypatch):
    job = Job(tmp_path)
    job.prepare()
    (tmp_path / "launcher.json").unlink()
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=0))
    assert "The disk is full" in job.status().message


@pytest.mark.slow
def test_any_damaged_file_gives_a_message_and_hides_nothing_else(train, workspace, small):
    name = train("majority").name
    workspace.queues.create("q", workspace.runs.get(name)).decide(1, "ann", "fine")
    workspace.policies.save(workspace.runs.get(name), "p", Policy(["offensive"]))
    workspace.datasets.save("other", random_dataset(0))

    def use_everything():
        run = workspace.runs.get(name)
        return (
            workspace.datasets.load(name).annotations["label"].tolist(),
            run.predict(small.items.head(3), policy=workspace.policies.get(run, "p")).to_dict(),
            run.routing().wrong.tolist(),
            workspace.queues.get("q").decisions().to_csv(),
        )

    sound, refused = use_everything(), 0
    for path, content in contents(workspace.path).items():
        if "other" in str(path.relative_to(workspace.path)) or path.name == "workspace.json":
            continue
        middle = len(content) // 2
        damaged = [content[:middle]]
        if path.suffix == ".safetensors":
            damaged.append(content[:-2] + bytes([content[-2] ^ 64]) + content[-1:])
        for each in damaged:
            path.write_bytes(each)
            try:
                assert use_everything() == sound, path
            except DissensusError:
                refused += 1
            assert "other" in workspace.datasets.names()
        path.write_bytes(content)
    assert refused >= 15


@pytest.mark.slow
def test_the_command_and_another_writer_at_once_each_get_a_version(workspace, tmp_path):
    long_table(random_dataset(0)).to_csv(tmp_path / "labels.csv", index=False)
    arguments = "import", tmp_path / "labels.csv", "--name", "both", "--new-version"
    command, mine = subprocess.Popen([sys.executable, "-m", "dissensus", *arguments]), []
    while command.poll() is None:
        dataset = random_dataset(len(mine) + 1)
        mine.append((workspace.datasets.save("both", dataset, new_version=True).version, dataset))
    assert command.returncode == 0
    assert workspace.datasets.versions("both") == list(range(1, len(mine) + 2))
    for version, dataset in mine:
        assert (
            workspace.datasets.info("both", version).tasks[0]["fingerprint"] == dataset.fingerprint
        )


def test_no_byte_of_stored_arrays_can_change_unnoticed(tmp_path):
    write_tensors(path := tmp_path / "arrays", {"x": np.arange(5.0)})
    assert read_tensors(path)["x"].tolist() == [0, 1, 2, 3, 4]
    content = path.read_bytes()
    for place, byte in enumerate(content):
        path.write_bytes(content[:place] + bytes([byte ^ 1]) + content[place + 1 :])
        with pytest.raises(DissensusError, match="arrays is damaged"):
            read_tensors(path)


@pytest.mark.slow
def test_a_read_only_workspace_is_read_and_refuses_each_change(
    train, workspace, small, cli, tiny_encoder, tmp_path, monkeypatch
):
    run = train("majority")
    name, queues, posts = run.name, workspace.queues, small.items.head(3)
    queue = queues.create("q", run)
    queue.decide(1, "ann", "fine")
    queues.create("stuck", run).job.report(Status("failed"))
    queues.create("busy", run).job.prepare()
    Job(train("majority").folder).report(Status("failed"))
    workspace.policies.save(run, "p", Policy(["offensive"]))
    workspace.clusterings.save(small, SavedClustering.of("c", cluster_annotators(small, k=2)))
    workspace.runs.export(name, tmp_path / "run.zip")
    monkeypatch.chdir(tmp_path)
    long_table(small).to_csv("labels.csv", index=False)
    posts.to_csv("posts.csv")
    changes = f"""
        import labels.csv --name new
        import labels.csv --name {name} --new-version
        cluster {name} -k 2 --save new
        clean {name} --lowest-kappa 1 --save --reason careless
        train {name} --name new --encoder {tiny_encoder}
        resume '{name} 2'
        load run.zip
        routing {name} --save new
        queue {name} --name new
        queue {name} posts.csv --name new
        queue {name} posts.csv --name q --append
        decisions q --add
        delete queue q
        delete queue busy
        delete run {name}
        delete dataset {name} --yes
    """
    for lock in workspace.path.glob("r*.lock"):
        lock.unlink()
    before = contents(workspace.path)
    with read_only(workspace.path):
        for line in changes.strip().splitlines():
            error = cli.error(*shlex.split(line)).splitlines()[-1]
            assert re.match(r"Error: Can't .*(Permission denied|readonly database)", error), line
        for change in (
            lambda: workspace.policies.save(run, "new", Policy(["offensive"])),
            lambda: workspace.policies.delete(run, "p"),
            lambda: workspace.clusterings.delete(small, "c"),
            lambda: workspace.clusterings.start_job(small, small, "lean"),
            lambda: workspace.runs.start("new", name),
            lambda: workspace.runs.resume(f"{name} 2"),
            lambda: queues.create("new", run),
            lambda: queues.add("q", posts),
            lambda: queues.add_to_dataset("q"),
            lambda: queues.resume("stuck"),
            lambda: queues.drop_file("stuck"),
            lambda: queues.get("busy").cancel(),
            lambda: queue.decide(2, "ann", "fine"),
        ):
            with pytest.raises(DissensusError, match=r"Permission denied|readonly database"):
                change()
        assert cli.json("predict", name, "posts.csv", "--out", "scored.csv") == {"rows": 3}
        assert cli.json("export", name, "--out", "again.zip")["bytes"]
        assert cli.json("decisions", "q")["decided"] == 1
    assert contents(workspace.path) == before


STOPPED_AS_IT_WRITES = """
import os, sys
from pathlib import Path
from dissensus.cli import _stopping_cleanly
from dissensus.data import files
with _stopping_cleanly(), getattr(files, sys.argv[1])(Path(sys.argv[2])) as draft:
    draft.write_bytes(b"half") if isinstance(draft, Path) else draft.write(b"half")
    os.kill(os.getpid(), int(sys.argv[3]))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("way", "number", "left"),
    [
        ("writing", signal.SIGTERM, 0),
        ("writing", signal.SIGKILL, 1),
        ("spooling", signal.SIGKILL, 0),
    ],
)
def test_a_killed_writer_leaves_nothing_that_lasts(way, number, left, tmp_path):
    out = tmp_path / "out.csv"
    ended = subprocess.run([sys.executable, "-c", STOPPED_AS_IT_WRITES, way, out, str(+number)])
    assert ended.returncode in (-number, 128 + number)
    assert len(list(tmp_path.iterdir())) == left
    with writing(out) as under_way:
        under_way.write_text("whole")
        write_json(tmp_path / "next.json", 1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["next.json", "out.csv"]


def test_list_names_what_is_too_damaged_to_list(workspace, cli):
    for name in ("sound", "broken"):
        workspace.datasets.save(name, random_dataset(0))
    [manifest] = workspace.path.glob("datasets/broken_*/1/dataset.json")
    folders = [manifest.parents[1], workspace.path / "runs/r", workspace.path / "reviews/q"]
    for path in (manifest, folders[1] / "spec.json", folders[2] / "queue.json"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("{")
    code, out, err = cli.run("list")
    assert (code, "sound" in out) == (0, True)
    assert all(f"{folder} is damaged" in err for folder in folders)
    assert cli.json("list")["damaged"] == [
        {"kind": kind, "folder": str(folder)}
        for kind, folder in zip(("dataset", "run", "queue"), folders, strict=True)
    ]
