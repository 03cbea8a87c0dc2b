"""What Windows, a Mac, an ARM machine and a network share do differently, simulated."""

import io
import os
import sqlite3
import subprocess
import sys
import tarfile
import threading
import tomllib
from contextlib import closing
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import numpy as np
import pytest
from packaging.requirements import Requirement

from dissensus import DissensusError, Workspace
from dissensus.bias.studies import INSTALL, load_gpboost
from dissensus.cli import main, terminal
from dissensus.data import files
from dissensus.jobs.worker import perform
from dissensus.models.embeddings import EmbeddingCache
from dissensus.models.progress import Step
from dissensus.workspace import queue_file, status
from dissensus.workspace.status import Job, Status
from tests.helpers import long_table, random_dataset
from tests.read_only import read_only
from tests.test_pages import open_page

ROOT = Path(__file__).parents[1]
WINDOWS = SimpleNamespace(platform="win32", executable=sys.executable)


@pytest.fixture
def in_use(monkeypatch):
    """Makes a method of `Path` fail some times in a row, as Windows does on an open file."""
    monkeypatch.setattr(files, "TRIES", 5)
    monkeypatch.setattr(files, "PAUSE_SECONDS", 0)

    def in_use(method, times):
        usual, refusals = getattr(Path, method), [PermissionError(13, "Access is denied")] * times

        def refusing(*arguments, **options):
            if refusals:
                raise refusals.pop()
            return usual(*arguments, **options)

        monkeypatch.setattr(Path, method, refusing)

    return in_use


def test_a_file_in_use_is_waited_for(in_use, tmp_path):
    job = Job(tmp_path / "job")
    job.folder.mkdir()
    in_use("unlink", 4)
    job.prepare()
    in_use("replace", 4)
    job.report(Status("running", "Training"))
    in_use("read_text", 4)
    assert job.status().message == "Training"
    in_use("replace", 4)
    files.move_into_place(job.folder, tmp_path / "moved")
    in_use("replace", 4)
    files.remove_folder(tmp_path / "moved", tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_stays_in_use_is_named_and_not_called_damaged(in_use, tmp_path):
    files.write_json(path := tmp_path / "a.json", 1)
    in_use("replace", 5)
    with pytest.raises(DissensusError, match=r"Can't write .*a\.json: Access is denied"):
        files.write_json(path, 2)
    in_use("read_text", 5)
    with pytest.raises(DissensusError, match=r"Can't read .*a\.json: Access is denied"):
        files.read_json(path)
    assert (files.read_json(path), list(tmp_path.iterdir())) == (1, [path])


def test_a_job_goes_on_while_its_status_is_held_open(in_use, tmp_path):
    def work(progress):
        in_use("replace", 5)
        progress(Step("Training"))

    perform(job := Job(tmp_path), work, tmp_path / "line", "1")
    assert job.status().state == "done"


def test_on_windows_a_job_gets_its_own_console_and_logs_any_text(tmp_path, monkeypatch):
    monkeypatch.setattr(status, "sys", WINDOWS)
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    monkeypatch.setattr(subprocess, "CREATE_NO_WINDOW", 0x08000000, raising=False)
    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
    usual = subprocess.Popen

    def popen(command, creationflags, **options):
        assert creationflags == 0x08000200
        usual([sys.executable, "-c", "print('\\u65e5')"], **options).wait()
        return SimpleNamespace(pid=os.getpid(), wait=int)

    monkeypatch.setattr(subprocess, "Popen", popen)
    (job := Job(tmp_path)).start("train", tmp_path)
    assert job.log.read_text(encoding="utf-8").strip() == "日"


@pytest.mark.parametrize(("dictated", "shown"), [("", "日本".encode()), ("cp1252", rb"\u65e5")])
def test_any_text_can_be_piped_under_a_code_page(dictated, shown, workspace, monkeypatch):
    workspace.datasets.save("日本", random_dataset(0))
    monkeypatch.setenv("PYTHONIOENCODING", dictated)
    for stream, arguments, code in (("stdout", ["list"], 0), ("stderr", ["evaluate", "日本"], 1)):
        pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
        monkeypatch.setattr(sys, stream, pipe)
        with pytest.raises(SystemExit) as ended:
            main(arguments)
        assert ended.value.code == code
        assert shown in pipe.buffer.getvalue()


def test_on_windows_only_the_files_to_import_are_wildcards(tmp_path, monkeypatch, capsys):
    long_table(random_dataset(0)).to_csv(tmp_path / "labels.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("typer.core.os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    for arguments in (["import", "*.csv", "--name", "mine"], ["evaluate", "*.csv"]):
        monkeypatch.setattr(sys, "argv", ["dissensus", *arguments])
        with pytest.raises(SystemExit):
            main()
    out, err = capsys.readouterr()
    assert 'Imported "mine"' in out
    assert 'No run "*.csv"' in err


def test_a_command_to_copy_is_quoted_for_windows(monkeypatch):
    monkeypatch.setattr(terminal, "sys", WINDOWS)
    assert terminal.as_typed("--name", "my data") == '--name "my data"'


def test_a_damaged_cache_is_closed_before_it_is_deleted(tmp_path, monkeypatch):
    (path := tmp_path / "cache.sqlite").write_text("not a database" * 100)
    connect, unlink, opened = sqlite3.connect, Path.unlink, []

    def connecting(*arguments, **options):
        opened.append(connect(*arguments, **options))
        return opened[-1]

    def unlinking(path, **options):
        with pytest.raises(sqlite3.ProgrammingError, match="closed"):
            opened[0].cursor()
        unlink(path, **options)

    monkeypatch.setattr(sqlite3, "connect", connecting)
    monkeypatch.setattr(Path, "unlink", unlinking)
    EmbeddingCache(path).put(["a"], np.ones((1, 2)))
    assert list(EmbeddingCache(path).get(["a"])) == ["a"]
    assert journal_of(path) == "delete"


def journal_of(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA journal_mode").fetchone()[0]


@pytest.fixture
def old_queue(home):
    with tarfile.open(ROOT / "tests/released/format-1/workspace.tar.xz") as archive:
        archive.extractall(home, filter="data")
    return Workspace(home).queues.get("held out")


def test_an_old_queue_leaves_its_write_ahead_log_once_readers_have_gone(old_queue):
    path, before = old_queue.folder / "decisions.sqlite", len(old_queue.history())
    post = old_queue.posts.index.difference(old_queue.decisions().index)[0]
    assert journal_of(path) == "wal"
    reader = sqlite3.connect(path, check_same_thread=False)
    reader.execute("SELECT * FROM events").fetchall()
    threading.Timer(0.2, reader.close).start()
    old_queue.skip(post, "ann")
    assert (journal_of(path), len(old_queue.history())) == ("delete", before + 1)


def test_a_queue_that_was_migrated_with_its_log_leaves_it_too(old_queue):
    path = old_queue.folder / "decisions.sqlite"
    post = old_queue.posts.index.difference(old_queue.decisions().index)[0]
    old_queue.skip(post, "ann")
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode = WAL")
    old_queue.skip(post, "bo")
    assert journal_of(path) == "delete"


def test_an_old_queue_opens_where_nothing_can_be_written(old_queue, home):
    decisions, stored = old_queue.decisions(), sorted(home.rglob("*"))
    with read_only(home):
        queue = Workspace(home).queues.get("held out")
        assert len(decisions) and queue.decisions().equals(decisions)
        with pytest.raises(DissensusError, match="Can't use the queue"):
            queue.reopen(decisions.index[0], "ann")
    assert sorted(home.rglob("*")) == stored


@pytest.mark.skipif(os.name == "nt", reason="it passes off a local path as a share's")
def test_a_queue_opens_by_the_path_of_a_windows_share(tmp_path):
    with queue_file._connect(PureWindowsPath(f"/{tmp_path}/a b.sqlite"), "rwc") as database:
        database.execute("CREATE TABLE t (x)")
    assert (tmp_path / "a b.sqlite").exists()


@pytest.mark.parametrize(
    ("system", "machine", "has_wheel"),
    [
        ("linux", "x86_64", True),
        ("darwin", "arm64", True),
        ("darwin", "x86_64", True),
        ("win32", "AMD64", True),
        ("linux", "aarch64", False),
        ("win32", "ARM64", False),
    ],
)
def test_gpboost_is_required_only_where_it_has_a_wheel(system, machine, has_wheel):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    [gpboost] = [Requirement(line) for line in project["dependencies"] if "gpboost" in line]
    environment = {"sys_platform": system, "platform_machine": machine}
    assert gpboost.marker.evaluate(environment) == has_wheel
    assert gpboost.specifier.contains(INSTALL.partition("==")[2].replace('*"', "0"))


@pytest.mark.parametrize(("system", "remedy"), [("darwin", "brew install"), ("linux", "libgomp")])
def test_gpboost_that_wont_load_is_explained(system, remedy, tmp_path, monkeypatch):
    (tmp_path / "gpboost.py").write_text("raise OSError('no libgomp')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "gpboost", raising=False)
    monkeypatch.setattr("dissensus.bias.studies.sys", SimpleNamespace(platform=system))
    with pytest.raises(DissensusError, match=remedy):
        load_gpboost()


@pytest.mark.slow
def test_without_gpboost_all_but_the_regressions_is_given(cli, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "gpboost", None)
    monkeypatch.setattr("dissensus.workspace.workspace.default_encoder", lambda _: tiny_encoder)
    found = cli.json("bias", "demo")
    assert [INSTALL in line for line in found["findings"]].count(True) == 1
    assert found["effects"] == []
    assert found["terms"][0]["warmth"] is not None

    cli.text("report", "demo", "--most-active", 20, "--out", tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "GPBoost" in report and "proof of bias" in report

    page = open_page("bias", "demo")
    for tab, rest in {"Stereotypes": "not facts", "Annotators' ratings": "own views"}.items():
        page.session_state["bias:tab"] = tab
        page.run()
        assert not page.exception and not page.error
        assert [INSTALL in note.value.replace("\\", "") for note in page.info] == [True]
        said = [each.proto.body for each in (*page.get("html"), *page.markdown, *page.warning)]
        assert rest in " ".join(said)
