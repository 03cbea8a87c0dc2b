"""No command writes over one of its inputs, or over a read-only file."""

import os
from pathlib import Path

import pytest
import typer

from dissensus.cli.commands import app

LABELS = "item,annotator,label,text\n1,ann,yes,hello\n1,bo,no,hello\n"
# The run and the queue don't exist, so a refusal shows that nothing else was tried first.
WRITERS = {
    "import": "absent.csv --name d --save-mapping kept.json",
    "labels": "demo --out kept.csv",
    "plan": "demo --budget 5 --out kept.csv",
    "rounds": "demo --out kept.csv",
    "release": "demo --out kept.csv",
    "report": "demo --out kept.html",
    "predict": "run absent.csv --out kept.csv",
    "queue": "run absent.csv --name q --out kept.csv",
    "decisions": "queue --out kept.csv",
    "export": "run --out kept.zip",
}


@pytest.fixture(autouse=True)
def own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own.csv").write_text(LABELS)
    return Path("own.csv")


def test_every_command_with_an_output_is_tested_here():
    commands = typer.main.get_command(app).commands
    writing = {
        name
        for name, command in commands.items()
        if {"out", "save_mapping"} & {each.name for each in command.params}
    }
    assert writing == set(WRITERS)


@pytest.mark.parametrize("command", WRITERS)
def test_a_read_only_file_is_refused_before_any_work(command, cli):
    *arguments, out = WRITERS[command].split()
    Path(out).write_text("precious")
    Path(out).chmod(0o444)
    assert "read-only" in cli.error(command, *arguments, out)
    assert Path(out).read_text() == "precious"


@pytest.mark.parametrize("out", ["own.csv", "folder/../own.csv", "soft.csv", "hard.csv"])
def test_an_input_is_known_under_any_name(out, own, cli, workspace):
    Path("folder").mkdir()
    Path("soft.csv").symlink_to(own)
    Path("hard.csv").hardlink_to(own)
    for read, written in ((own, out), (out, own.resolve())):
        assert "being read" in cli.error("import", read, "--name", "d", "--save-mapping", written)
        assert "being read" in cli.error("predict", "run", read, "--out", written)
    assert own.read_text() == LABELS
    assert workspace.datasets.names() == ["demo"]


@pytest.mark.parametrize("option", ["--annotators", "--items", "--ratings", "--mapping"])
def test_a_side_file_is_an_input(option, own, cli):
    error = cli.error("import", "other.csv", "--name", "d", option, own, "--save-mapping", own)
    assert "being read" in error


def test_a_stored_dataset_is_an_input(own, cli, home):
    cli.text("import", own, "--name", "d")
    [stored] = home.glob("datasets/*/1/items.parquet")
    assert "stored in" in cli.error("labels", "d", "--out", stored)


def test_only_an_ordinary_file_is_replaced(own, cli):
    os.mkfifo("pipe.csv")
    assert "not an ordinary file" in cli.error("labels", "demo", "--out", "pipe.csv")
    Path("old.json").write_text("last week's")
    cli.text("import", own, "--name", "d", "--save-mapping", "old.json")
    assert '"format": 1' in Path("old.json").read_text()
