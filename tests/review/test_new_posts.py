"""New posts are read with the headings that the run's dataset was imported with."""

import zipfile
from pathlib import Path

import pandas as pd
import pytest

from dissensus import Workspace
from dissensus.importing import posts
from dissensus.importing.posts import Headings, NoTextColumn, stream_posts
from tests.helpers import long_table

OWN = {"text": "said", "context": "before", "annotator": "who"}
NO_CONTEXT = "these posts come without it"
POSTS = pd.DataFrame(
    {
        "text": ["insult insult, you are", "friendly words już był"],
        "context": ["friendly friendly", "insult insult"],
        "annotator": ["sim-01", "sim-02"],
    }
)


@pytest.fixture
def run(cli, workspace, small, tiny_encoder, inline_jobs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = long_table(small)[["item", "label", *OWN]].head(1000)
    table.rename(columns=OWN).to_csv("labels.csv", index=False)
    roles = [part for role, name in OWN.items() for part in (f"--{role}", name)]
    cli.text("import", "labels.csv", "--name", "d", *roles)
    cli.text("train", "d", "--name", "r", "--encoder", tiny_encoder, "--epochs", 2)
    return workspace.runs.get("r")


def predicted(cli, table, *options, encoding="utf-8"):
    """The probabilities, and the warnings."""
    table.to_csv("new.csv", index=False, encoding=encoding)
    code, _, warnings = cli.run("predict", "r", "new.csv", "--out", "out.csv", *options)
    assert code == 0, warnings
    return pytest.approx(pd.read_csv("out.csv")["probability"].tolist(), abs=1e-6), warnings


@pytest.mark.slow
def test_predict_reads_the_imported_headings_or_those_named(run, cli, workspace, tmp_path):
    expected = run.predict(POSTS)["probability"].tolist()
    own, odd = POSTS.rename(columns=OWN), POSTS.set_axis(["a", "b", "c"], axis=1)
    scores, warnings = predicted(cli, own)
    assert scores == expected
    assert NO_CONTEXT not in warnings
    assert list(pd.read_csv("out.csv"))[:3] == list(own)
    assert predicted(cli, odd, "--text", "a", "--context", "b", "--annotator", "c")[0] == expected
    assert predicted(cli, own, "--annotator", "")[0] != expected
    assert "--text" in cli.error("predict", "r", "new.csv", "--out", "x.csv", "--text", "")
    typo = cli.error("predict", "r", "new.csv", "--out", "x.csv", "--context", "befor")
    assert 'Did you mean "before"' in typo

    predicted(cli, own, "--encoding", "cp1250", encoding="cp1250")
    assert pd.read_csv("out.csv")["said"].equals(own["said"])

    workspace.runs.export("r", "run.zip")
    elsewhere = Workspace(tmp_path / "elsewhere")
    loaded = elsewhere.runs.load("run.zip")
    assert elsewhere.datasets.info("d").recipe == workspace.datasets.info("d").recipe
    elsewhere.datasets.delete("d")
    assert loaded.predict(own)["probability"].tolist() == pytest.approx(expected)


@pytest.mark.slow
def test_a_model_that_reads_context_warns_when_it_gets_none(run, cli, train, small):
    for table, remedy in [
        (POSTS[["text"]], 'Add a column "before"'),
        (POSTS.assign(context=""), 'The column "context" is empty'),
        (POSTS.rename(columns={"context": "parent_text"}), 'If "parent_text" holds it'),
    ]:
        warnings = " ".join(predicted(cli, table)[1].split())
        assert warnings.count(NO_CONTEXT) == 1
        assert remedy in warnings
    assert NO_CONTEXT in " ".join(cli.run("queue", "r", "new.csv", "--name", "q")[2].split())
    with pytest.warns(UserWarning, match=NO_CONTEXT):
        run.predict(POSTS[["text"]])
    without = train(dataset=small.replace(items=small.items.drop(columns="context")), epochs=1)
    cli.capsys.readouterr()
    warnings = cli.run("predict", without.name, "new.csv", "--out", "out.csv")[2]
    assert NO_CONTEXT not in " ".join(warnings.split())


@pytest.mark.slow
def test_a_queue_reads_them_too_and_passes_the_recipe_on(run, cli, workspace):
    expected = run.predict(POSTS.drop(columns="annotator"))["uncertainty"].tolist()
    POSTS.rename(columns=OWN).to_csv("own.csv", index=False)
    POSTS.set_axis(["a", "b", "c"], axis=1).to_csv("odd.csv", index=False)
    cli.text("queue", "r", "own.csv", "--name", "own")
    cli.text("queue", "r", "odd.csv", "--name", "odd", "--text", "a", "--context", "b")
    for name in ("own", "odd"):
        queue = workspace.queues.get(name)
        assert queue.posts["context"].tolist() == POSTS["context"].tolist()
        assert queue.posts["uncertainty"].tolist() == pytest.approx(expected, abs=1e-6)
    queue.decide(queue.posts.index[0], "me", "fine")
    info = workspace.queues.add_to_dataset("odd")
    assert info.recipe == workspace.datasets.info("d", 1).recipe
    assert POSTS["text"][0] in workspace.datasets.load("d").items["text"].tolist()
    assert "none is given" in cli.error("queue", "r", "--name", "q", "--text", "a")


@pytest.mark.parametrize(
    ("imported", "columns", "found"),
    [
        ({}, "id,Text,Context", "Text,Context,"),
        ({}, "id,tweet,user,parent", "tweet,,"),
        (OWN, "SAID,Before,who", "SAID,Before,who"),
        (OWN, "text,context,annotator", "text,context,annotator"),
        ({"text": "Input.body"}, "id,body", "body,,"),
        ({"text": "reply", "context": "text"}, "text,reply", "reply,text,"),
    ],
)
def test_which_columns_are_read(imported, columns, found):
    assert ",".join(Headings(imported).find(columns.split(",")).values()) == found


@pytest.mark.parametrize("columns", [["post"], ["tweet", "comment"], ["id", "score"]])
def test_a_doubtful_text_column_is_not_guessed(columns):
    with pytest.raises(NoTextColumn, match='heading "reply"'):
        Headings({"text": "reply", "context": "post"}).find(columns)


@pytest.mark.parametrize("whole_bytes", [0, 10**6])
def test_a_list_of_posts_keeps_its_commas_and_its_letters(whole_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(posts, "READ_WHOLE_BYTES", whole_bytes)
    path, texts = Path(tmp_path, "posts.csv"), ["tak, już był", "nie, nie, nie"]
    for encoding in ("cp1250", "utf-8"):
        path.write_text("\n".join(["said", *texts]), encoding=encoding)
        [piece] = posts.stream_posts(path, headings=Headings(OWN, {"encoding": encoding}))
        assert piece["said"].tolist() == texts


@pytest.mark.parametrize("whole_bytes", [0, 10**6])
def test_a_guessed_code_page_is_always_reported(whole_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(posts, "READ_WHOLE_BYTES", whole_bytes)
    path, texts, warnings = tmp_path / "posts.csv", ["Un café très réussi, à Noël"] * 20, []
    path.write_text("\n".join(["said", *texts]), encoding="cp1252")
    headings = Headings(OWN | {"encoding": "cp1251"})
    [piece] = posts.stream_posts(path, headings=headings, warn=warnings.append)
    assert piece["said"].tolist() == texts
    assert "read as CP1252" in warnings[0]


def test_an_archive_may_hold_lists_of_posts_beside_tables(tmp_path):
    files = {"a/p.csv": "said\nno, no\n", "b/p.csv": "id,said\n1,yes\n", "q.csv": "text\nso, so\n"}
    with zipfile.ZipFile(tmp_path / "posts.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    table = posts.read_posts(tmp_path / "posts.zip", headings=Headings(OWN))
    assert table["said"].tolist() == ["no, no", "yes", "so, so"]


@pytest.mark.parametrize("index", [[0], range(8), ["p1", "p2"]], ids=["one", "numbers", "names"])
@pytest.mark.parametrize("columns", [["text"], ["text", "context"]])
@pytest.mark.parametrize("read_whole_bytes", [0, 10**6])
def test_an_index_from_pandas_does_not_hide_the_header(
    tmp_path, monkeypatch, index, columns, read_whole_bytes
):
    monkeypatch.setattr("dissensus.importing.posts.READ_WHOLE_BYTES", read_whole_bytes)
    posts = pd.DataFrame({name: [f"{name} of {row}" for row in index] for name in columns}, index)
    posts.to_csv(tmp_path / "posts.csv")
    found = pd.concat(stream_posts(tmp_path / "posts.csv"))
    assert list(found) == ["column 1", *columns]
    assert found["text"].tolist() == posts["text"].tolist()
