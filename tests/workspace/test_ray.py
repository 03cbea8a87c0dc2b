import errno
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from ipaddress import ip_address
from pathlib import Path

import pandas as pd
import psutil
import pytest

from dissensus import DissensusError, Settings, Splitting
from dissensus.importing import posts
from dissensus.jobs.ray.address import prepare_for
from dissensus.models.card import RESUME
from dissensus.review.policy import Policy
from dissensus.workspace.status import Job
from tests import ray_node

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture
def node(monkeypatch):
    """The address and the process of a Ray instance, to which this process is connected."""
    for name, value in (ray_node.SETTINGS | {"RAY_NUM_REDIS_GET_RETRIES": "5"}).items():
        monkeypatch.setenv(name, value)
    with (
        tempfile.TemporaryDirectory() as folder,  # `tmp_path` is too long for Ray's sockets
        subprocess.Popen(
            [sys.executable, "-m", "tests.ray_node", folder],
            cwd=ROOT,
            env=os.environ | {"TMPDIR": folder},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process,
    ):
        address = process.stdout.readline().strip()
        prepare_for(address)
        from dissensus.jobs.ray.cluster import connected

        with connected(address):  # once, since each connection starts workers of its own
            yield address, psutil.Process(process.pid)


def stored(run):
    files = (path for path in (run.folder / "fits").rglob("*") if path.is_file())
    return {str(path.relative_to(run.folder)): path.read_bytes() for path in files}


def assert_same_files(one, other):
    one, other = stored(one), stored(other)
    assert any(name.endswith("weights.safetensors") for name in one)
    assert [name for name in one | other if one.get(name) != other.get(name)] == []


def test_ray_gives_what_this_machine_gives(
    node, subtests, workspace, small, tiny_encoder, inline_jobs, cli, tmp_path, monkeypatch
):
    """One test, so that the suite starts one instance."""
    address, process = node
    runs, encoder = workspace.runs, shutil.copytree(tiny_encoder, tmp_path / "encoder")
    workspace.datasets.save("small", small.only_items(small.items.index[:150]))

    def forget_the_vectors():
        shutil.rmtree(workspace.path / "embeddings")

    with subtests.test("folds and seeds"):
        train = "train", "small", "--encoder", encoder, "--folds", 2, "--repeats", 2, "--epochs", 3
        here = cli.json(*train, "--name", "here")
        forget_the_vectors()
        there = cli.json(*train, "--name", "there", "--ray", address)
        assert there["individual_f1"] == here["individual_f1"]
        assert_same_files(runs.get("here"), runs.get("there"))
        assert address not in (runs.get("there").folder / "spec.json").read_text()

    with subtests.test("members, interrupted and resumed"):
        settings = Settings(
            model="group-ensemble",
            trait="targeted online",
            encoder=str(encoder),
            fine_tune=True,
            learning_rate=2e-3,
            epochs=2,
        )
        whole, report, stages = runs.start("whole", "small", settings).wait(), Job.report, set()

        def interrupt(job, status):
            if status.state == "running" and any(job.folder.rglob(RESUME)):
                raise OSError(errno.EIO, "Interrupted")
            stages.add(status.message)
            report(job, status)

        with monkeypatch.context() as patch:
            patch.setattr(Job, "report", interrupt)
            patch.setattr("dissensus.jobs.worker.POLL_SECONDS", 0)
            broken = runs.start("broken", "small", settings, ray=address)
        assert broken.status().message == "It couldn't read or write its files: Interrupted."
        assert f"Training on Ray, in {len(whole.card().network.tuned) + 1} tasks" in stages
        shutil.copytree(broken.folder, aside := tmp_path / "aside")
        assert_same_files(whole, runs.resume("broken", ray=address).wait())
        shutil.rmtree(broken.folder)
        aside.replace(broken.folder)
        assert_same_files(whole, runs.resume("broken").wait())

    table = pd.DataFrame({"id": [f"{n:03}" for n in range(100)], "annotator": "nobody"})
    table["text"] = (small.items["text"].to_numpy()[:100] + " " + table["id"]).mask(
        table.index.isin([*range(10), 33]), ""
    )
    table.loc[::3, "annotator"] = small.annotators.index[0]

    with subtests.test("predictions, in order"):
        table.to_csv(source := tmp_path / "posts.csv", index=False)
        monkeypatch.setattr(posts, "ROWS_A_PIECE", 10)
        for out, more in (("here.csv", ()), ("there.csv", ("--ray", address))):
            printed = cli.json("predict", "here", source, "--out", tmp_path / out, *more)
            assert printed == {"rows": 100}
        assert (tmp_path / "there.csv").read_text() == (tmp_path / "here.csv").read_text()
        how = {"aim": "f1", "policy": Policy(["offensive"])}
        expected = whole.predict(table[::-1], **how)
        pd.testing.assert_frame_equal(
            whole.predict(table[::-1], ray=address, **how), expected, check_exact=True
        )

    with subtests.test("an endless table is read only a little ahead"):
        read = []
        endless = (read.append(n) or table.tail(2) for n in range(10**9))
        scored = runs.get("here").predict_pieces(endless, ray=address)
        assert next(scored)["id"].tolist() == ["098", "099"]
        assert len(read) <= 8
        scored.close()

    with subtests.test("a worker's error"):
        (encoder / "model.safetensors").write_bytes(b"damaged")
        said = cli.error("predict", "here", source, "--out", tmp_path / "no.csv", "--ray", address)
        assert "Error: On a Ray worker: The encoder in" in said
        assert not (tmp_path / "no.csv").exists()

    with subtests.test("loopback only"):
        family = [process, *process.children(recursive=True)]
        ends = [
            ip_address(end.ip)
            for connection in psutil.net_connections()
            if connection.pid in {member.pid for member in family}
            for end in filter(None, (connection.laddr, connection.raddr))
        ]
        assert ends
        assert [ip for ip in ends if not (getattr(ip, "ipv4_mapped", None) or ip).is_loopback] == []


def test_a_bad_address_is_refused_before_anything_is_stored(
    train, workspace, cli, closed_port, tmp_path
):
    run = train("majority")
    (source := tmp_path / "posts.csv").write_text("text\nhello\n")
    for command in (
        ("train", run.spec.dataset, "--name", "r"),
        ("predict", run.name, source, "--out", tmp_path / "out.csv"),
    ):
        assert f"Can't reach Ray at {closed_port}" in cli.error(*command, "--ray", closed_port)
        for address in ("", "auto", f"ray://{closed_port}", "127.0.0.1:port"):
            assert "should be the HOST:PORT" in cli.error(*command, "--ray", address)
    assert [each.name for each in workspace.runs.all()] == [run.name]


def test_without_the_extra_it_says_what_to_install(workspace, closed_port, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(DissensusError, match=r"dissensus\[ray\]"):
        workspace.runs.start("r", "demo", splitting=Splitting("k-fold"), ray=closed_port)


def test_neither_ray_nor_torch_is_imported_unasked():
    script = "import sys, dissensus.cli.commands as cli, dissensus.jobs.worker;"
    script += "list(cli.LazyCommands().values());"
    script += "print(bool({'ray', 'torch'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_a_worker_with_another_release_refuses_to_work(monkeypatch):
    for name, value in ray_node.SETTINGS.items():
        monkeypatch.setenv(name, value)
    from dissensus.jobs.ray.cluster import Setup, worker_folder

    with (
        pytest.raises(DissensusError, match=r"has dissensus .* Install 0\.0\.1"),
        worker_folder(Setup(1, {"dissensus": "0.0.1"})),
    ):
        pytest.fail("it began")
