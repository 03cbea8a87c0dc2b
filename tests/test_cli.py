import re
import socket
import subprocess
import sys
import warnings

import pandas as pd
import pytest

from dissensus import Workspace
from dissensus.cli import output
from dissensus.cli.commands import JOBS, LazyCommands
from dissensus.models.baselines import BASELINES
from dissensus.models.progress import Step
from tests.helpers import long_table, random_dataset

SCORES = {
    "majority_f1",
    "individual_f1",
    "individual_error",
    "soft_distance",
    "uncertainty_correlation",
}


@pytest.fixture
def csv(small, tmp_path):
    long_table(small).to_csv(tmp_path / "labels.csv", index=False)
    return tmp_path / "labels.csv"


@pytest.mark.slow
def test_from_a_csv_to_predictions(cli, inline_jobs, csv, small, tiny_encoder, tmp_path):
    imported = cli.json("import", csv, "--name", "mine", "--traits", "age,gender")
    assert {
        key: imported[key]
        for key in ("items", "annotators", "annotations", "labels", "traits", "warnings")
    } == {
        "items": 400,
        "annotators": 20,
        "annotations": 4000,
        "labels": ["fine", "offensive"],
        "traits": ["age", "gender"],
        "warnings": [],
    }
    agreement = cli.json("agreement", "mine", "--by", "gender", "--ties", "positive")
    assert {"alpha", "tied_items"} <= set(agreement)
    assert {"annotator", "kappa"} <= set(agreement["annotators"][0])
    assert {"group", "annotators", "mean_kappa"} <= set(agreement["groups"][0])
    assert 0 < agreement["anova"]["p"] < 1

    clusters = cli.json("cluster", "mine", "--method", "kpca", "-k", 3)
    assert (clusters["k"], set(clusters["clusters"].values())) == (3, {1, 2, 3})
    assert {"trait", "ari", "ami", "p"} <= set(clusters["traits"][0])

    trained = cli.json("train", "mine", "--name", "r", "--encoder", tiny_encoder)
    assert set(trained) >= SCORES
    assert cli.json("evaluate", "r") == trained
    assert cli.json("evaluate", "r", "--on", "mine")["items"] == trained["items"]

    posts, out = tmp_path / "posts.csv", tmp_path / "out.csv"
    people = [*small.annotators.index, "stranger", ""]
    given = pd.DataFrame({"id": "007", "text": "=sarcasm " * 6, "annotator": people})
    given.to_csv(posts, index=False)
    assert cli.json("predict", "r", posts, "--out", out) == {"rows": 22}
    scored = pd.read_csv(out, dtype={"id": str}, keep_default_na=False)
    assert scored[list(given)].equals(given)
    assert set(scored["prediction"]) == {"fine", "offensive"}
    assert scored["uncertainty"].nunique() == 1
    voters = Workspace().runs.get("r").card().voters
    workloads = voters.weights[voters.index(small.annotators.index)]
    pool = scored["probability"][:20] @ workloads / workloads.sum()
    assert scored["probability"].iloc[-1] == pytest.approx(pool, abs=1e-4)
    cli.text("predict", "r", posts, "--out", out, "--spreadsheet-safe")
    assert pd.read_csv(out)["text"].str.startswith("'=").all()

    cli.text("delete", "run", "r")
    assert cli.json("list")["runs"] == []


@pytest.mark.slow
@pytest.mark.parametrize("command", [("agreement", "demo", "--by", "age"), ("cluster", "demo")])
def test_the_demo_is_marked_as_simulated(cli, command):
    assert "simulated" in cli.text(*command)
    assert cli.json(*command)["simulated"] is True


def test_undefined_is_null(cli, tmp_path):
    (tmp_path / "same.csv").write_text("item,annotator,label\n1,a,x\n1,b,x\n")
    cli.text("import", tmp_path / "same.csv", "--name", "same")
    result = cli.json("agreement", "same")
    assert (result["alpha"], result["annotators"][0]["kappa"], result["anova"]["p"]) == (None,) * 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("import", "nowhere.csv", "--name", "d"), "Can't read nowhere.csv"),
        (("agreement", "demmo"), 'Did you mean "demo"'),
        (("agreement", "demo", "--by", "Age"), 'Did you mean "age"'),
        (("cluster", "demo", "-k", 61), "not 61"),
        (("cluster", "demo", "--method", "magic"), "Choose from: lean, alpha, kpca"),
        (("train", "demo", "--name", "r", "--model", "multitask"), 'Did you mean "multi-task"'),
        (
            ("train", "demo", "--name", "r", "--encoder", "./not/here/at/all"),
            "Can't load the encoder",
        ),
        (("train", "demo", "--name", "r", "--model", "group-ensemble"), "needs a trait"),
        (("train", "demo", "--name", "r", "--preset", "davanni"), 'Did you mean "davani"'),
        (("train", "demo", "--name", "r", "--batch-size", 4), "need --fine-tune"),
        (("train", "demo", "--name", "r", "--folds", 1), "at least 2 folds"),
        (("load", "nowhere.dissensus"), "no such file"),
        (("evaluate", "r"), 'No run "r"'),
    ],
)
def test_a_mistake_gets_one_message_and_stores_nothing(cli, home, arguments, message):
    error = cli.error(*arguments)
    assert message in error
    assert len(error.splitlines()) == 1
    assert not home.exists()


def test_a_port_in_use_is_reported(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in cli.error("serve", "--port", taken.getsockname()[1])


@pytest.mark.slow
def test_filters_and_a_saved_clustering(cli):
    filters = "--where", "kind=sarcasm,banter", "--exclude", "sim-35,sim-36"
    filtered = cli.json("agreement", "demo", "--ties", "positive", *filters)
    assert len(filtered["annotators"]) == 58
    assert 0 < filtered["flipped_by_exclusion"] < sum(filtered["release"]["items"].values()) < 500
    assert 'Did you mean "sarcasm"' in cli.error("agreement", "demo", "--where", "kind=sarcastic")

    cli.text("cluster", "demo", "-k", 2, "--save", "camps", "--names", "few,many", *filters)
    by_camp = cli.json("agreement", "demo", "--by", "camps")
    assert [group["group"] for group in by_camp["groups"]] == ["few", "many", "(missing)"]
    assert by_camp["anova"]["p"] is by_camp["gap"]["p"] is by_camp["rates"]["p"] is None
    assert "camps" not in [trait["trait"] for trait in by_camp["traits"]]
    assert "association_p" not in by_camp["cohesion"][0]
    assert "already names" in cli.error("cluster", "demo", "--save", "age")


@pytest.mark.slow
def test_folds_comparisons_and_another_machine(
    cli, workspace, inline_jobs, small, tiny_encoder, tmp_path, monkeypatch
):
    workspace.datasets.save("small", small)
    train = "train", "small", "--encoder", tiny_encoder, "--name"
    assert cli.json(*train, "a", "--fine-tune", "--estimate")["megabytes"] > 0
    first = cli.json(*train, "a", "--folds", 2)
    assert (first["fits"], first["items"]) == (2, 400)
    assert first["sd"]["individual_f1"] > 0
    assert [row["run"] for row in first["comparison"]][1:] == list(BASELINES)
    assert "±" in cli.text("evaluate", "a", "--by", "age")

    cli.text(*train, "b", "--folds", 2, "--model", "majority")
    assert "is better by more than chance" in cli.text("compare", "a", "b")
    cli.text(*train, "c", "--model", "majority")
    assert "different items" in cli.error("compare", "a", "c")

    cli.text("export", "a", "--out", tmp_path / "a.dissensus")
    monkeypatch.setenv("DISSENSUS_HOME", str(tmp_path / "laptop"))
    assert cli.json("load", tmp_path / "a.dissensus") == {"run": "a", "dataset": "small"}
    assert cli.json("evaluate", "a") == first


HOSTILE = "\x1b]0;title\x07\x9b2J\r\u202e[/bold]"


@pytest.mark.parametrize(
    "arguments",
    [
        ("agreement", HOSTILE),
        ("import", HOSTILE, "--name", "d"),
        ("delete", HOSTILE, "d"),
        ("list", HOSTILE),
        (HOSTILE,),
    ],
)
def test_an_error_cant_steer_the_terminal(cli, arguments):
    error = cli.error(*arguments)
    assert "[/bold]" in error
    assert error.replace("\n", "").isprintable()


def test_nor_can_anything_else_that_is_printed(cli, capsys, monkeypatch):
    def fail(self):
        raise RuntimeError(HOSTILE)

    monkeypatch.setattr(Workspace, "__init__", fail)
    code, _, traceback = cli.run("list")
    assert (code, "RuntimeError" in traceback) == (1, True)
    output.say(HOSTILE)
    output.warn(HOSTILE)
    output.print_json({HOSTILE: HOSTILE})
    output.print_table(pd.DataFrame({HOSTILE: [HOSTILE]}))
    with output.progress_bar() as progress:
        progress(Step(HOSTILE))
    printed = "".join([*capsys.readouterr(), traceback, warnings.formatwarning(HOSTILE, 0, "", 0)])
    assert printed.count("[/bold]") == 9
    assert printed.replace("\n", "").isprintable()

    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with output.progress_bar() as progress:
        progress(Step(HOSTILE))
    bar = capsys.readouterr().err
    assert "[/bold]" in bar
    assert "\x1b]" not in bar


@pytest.mark.slow
def test_of_many_groups_only_the_largest_are_printed(cli, workspace):
    dataset = random_dataset(0, items=20, annotators=100)
    towns = ["Zurich"] * 10 + [f"town {number}" for number in range(90)]
    workspace.datasets.save("d", dataset.replace(annotators=dataset.annotators.assign(town=towns)))
    arguments = "agreement", "d", "--by", "town", "--min-items", 2
    printed = cli.text(*arguments)
    assert printed.count("the 30 largest of 91 groups") == 2
    assert len(re.findall(r"^ +Zurich ", printed, re.MULTILINE)) == 3
    assert len(printed.splitlines()) < 150
    assert len(cli.json(*arguments)["groups"]) == 91


@pytest.mark.parametrize("columns", [40, 80])
def test_help_gives_each_commands_whole_line_under_its_job(cli, columns, monkeypatch):
    monkeypatch.setenv("COLUMNS", str(columns))
    page = cli.text("--help")
    assert max(map(len, page.splitlines())) <= columns
    sections = {part.partition(":")[0]: "".join(part.split()) for part in page.split("\n\n")}
    commands = LazyCommands()
    for job, names in JOBS.items():
        for name in names:
            assert "".join([name, *commands[name].help.splitlines()[0].split()]) in sections[job]


def in_a_new_process(script):
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)


@pytest.mark.slow
def test_help_and_version_import_no_other_command():
    ended = in_a_new_process("""
import contextlib, sys
from dissensus.cli import main
assert not {"typer", "pandas"} & set(sys.modules)
import dissensus.cli.serve
before = set(sys.modules)
for option in ("--help", "--version"):
    with contextlib.suppress(SystemExit):
        main([option])
print([name for name in set(sys.modules) - before if name.startswith(("dissensus", "pandas"))])
""")
    assert ended.stdout.splitlines()[-1:] == ["['dissensus.cli.commands']"], ended.stderr


@pytest.mark.parametrize("module", ["typer", "pandas"])
def test_ctrl_c_while_it_imports_ends_it_without_a_word(module):
    ended = in_a_new_process(f"""
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
class Interrupted:
    def find_spec(name, *where):
        if name == {module!r}:
            try:
                signal.raise_signal(signal.SIGINT)
            except KeyboardInterrupt as error:
                raise ImportError("as a compiled module does") from error
sys.meta_path.insert(0, Interrupted)
from dissensus.cli import main
main(["list"])
""")
    assert (ended.returncode, ended.stderr) == (130, "")
