import doctest
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
import typer

import dissensus
from dissensus.cli.commands import COMMANDS, app
from dissensus.findings.record import Finding
from dissensus.server.sign_in import SignIn
from tests.helpers import long_table

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a network, a cluster or GPUs. Their own tests use stand-ins; here they are only parsed.
ELSEWHERE = {"serve", "api", "prepare", "--ray", "--fine-tune"}


def examples(language):
    text = "".join(page.read_text() for page in PAGES)
    return re.findall(f"```{language}\n(.*?)```", text, re.S)


def commands():
    lines = re.findall(r"^(?:accelerate .* -m )?dissensus (.*)", "".join(examples("sh")), re.M)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.slow
def test_the_commands_run_in_the_order_of_the_manual(
    cli, small, tiny_encoder, inline_jobs, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    table = long_table(small)
    table.to_csv("labels.csv", index=False)
    table[["text"]].head(9).to_csv("new-posts.csv", index=False)
    scored = table.assign(label=table["label"].map({"fine": 1, "offensive": 2}) + table.index % 2)
    scored.head(2000).to_csv("week1.csv", index=False)
    scored.to_csv("week2.csv", index=False)
    for command in commands():
        if ELSEWHERE.isdisjoint(command):
            cli.text(*command, *(["--encoder", tiny_encoder] if command[0] == "train" else []))
    assert "action" in Path("scored.csv").read_text()
    assert Path("demo.html").is_file()
    assert {"mine", "posts"} <= set(dissensus.Workspace().datasets.names())


def test_every_command_in_an_example_takes_its_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [sign_in] = examples("toml")
    Path("sign-in.toml").write_text(sign_in)
    assert SignIn.read(Path("sign-in.toml")).host == "dissensus.example.org"
    for name, *arguments in commands():
        typer.main.get_command(app).commands[name].make_context(name, arguments)


@pytest.mark.slow
def test_the_python_example_runs(tiny_encoder, inline_jobs, capsys):
    [example] = [code for code in examples("python") if "Workspace()" in code]
    exec(example.replace("Settings(", f"Settings(encoder={tiny_encoder!r}, "), {})
    assert "post-" in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_five_lines_lead_from_a_frame_to_a_chart(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    long_table(small).to_csv("labels.csv", index=False)
    [example] = [code for code in examples("python") if "from_frame" in code]
    assert len(list(filter(None, example.splitlines()))) == 5
    monkeypatch.setattr("plotly.io.show", (shown := []).append)
    exec(example, {})
    assert sum(shown[0].data[0].y) == len(small.annotators)


def test_every_public_name_exists_and_is_documented():
    page = (ROOT / "docs" / "python.md").read_text()
    assert [
        name for name in dissensus.__all__ if f"`{getattr(dissensus, name).__name__}`" not in page
    ] == []


def test_every_command_is_documented():
    page = (ROOT / "docs" / "cli.md").read_text()
    assert [name for name in COMMANDS if f"`dissensus {name}" not in page] == []


def anchors(page):
    """The names that GitHub gives a page's headings."""
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)", page.read_text()):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def citations(text):
    """The first author and year of each work, as in "Gwet's (2014)" or "Lei et al. 2016"."""
    name = r"[A-Z][a-zö]+(?:[A-Z][a-z]+)?"
    others = rf"(?: et al\.|(?:, {name})* (?:&|and) {name})?"
    pattern = rf"\b({name}){others}(?:'s)? \(?((?:19|20)\d\d)\b"
    return set(re.findall(pattern, " ".join(text.split())))


def test_every_cited_work_is_in_the_references():
    works = re.findall(r"^\| (.*?) \|", (ROOT / "docs" / "references.md").read_text(), re.M)
    corpora = re.findall(r"^\|.*", (ROOT / "docs" / "benchmarks.md").read_text(), re.M)
    listed = citations("; ".join(works + corpora))
    files = [*PAGES, *(ROOT / "core").rglob("*.py")]
    cited = set().union(*(citations(file.read_text()) for file in files))
    assert {("Gwet", "2014"), ("Lo", "2023"), ("Calderon", "2025"), ("Lei", "2016")} <= cited
    assert cited - listed == set()


@pytest.mark.slow
def test_the_examples_in_docstrings_run(train, workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = {name: getattr(dissensus, name) for name in dissensus.__all__}
    given = {"pd": pd, "demo": workspace.datasets.load("demo"), "workspace": workspace}
    given["run"] = train("majority")
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for name, each in (public | {"Finding": Finding}).items():
        tests = doctest.DocTestFinder().find(each, globs=public | given | {name: each})
        assert any(test.examples for test in tests), f"{name} has no example"
        for test in tests:
            assert not runner.run(test).failed, test.name
