import pytest

from tests.corpora import COUNTS


@pytest.mark.slow
@pytest.mark.parametrize("pattern", COUNTS)
def test_public_corpora_import_with_no_options(cli, corpora, pattern):
    result = cli.json("import", *corpora.glob(pattern), "--name", "d")
    assert (result["items"], result["annotators"], result["annotations"]) == COUNTS[pattern]


def test_a_file_of_aggregated_labels_is_asked_about_and_then_imports(cli, corpora):
    arguments = "import", corpora / "gab-hate-corpus" / "aggregated_test.tsv", "--name", "d"
    assert '--layout "wide" or "aggregated"' in cli.error(*arguments)
    result = cli.json(*arguments, "--layout", "aggregated")
    assert (result["annotators"], result["tasks"]) == (0, ["hd", "cv", "vo"])
    assert "needs overlap" in cli.error("agreement", "d")


@pytest.mark.slow
def test_tasks_are_chosen_by_name(cli, corpora):
    cli.text("import", corpora / "goemotions" / "raters.csv", "--name", "d", "--label", "joy,grief")
    assert (
        cli.json("agreement", "d")["alpha"]
        != cli.json("agreement", "d", "--task", "grief")["alpha"]
    )
    assert 'Did you mean "joy"' in cli.error("agreement", "d", "--task", "Joy")


def test_a_mapping_replays_on_next_weeks_export(cli, workspace, tmp_path):
    week1, week2, mapping = (tmp_path / name for name in ("1.csv", "2.csv", "mapping.json"))
    week1.write_text("what,who,verdict\na,x,1\na,y,2\nb,x,2\nb,y,9\n")
    week2.write_text("what,who,verdict\na,x,1\na,y,1\nc,x,2\nc,z,1\n")
    assert "Answer with --annotator" in cli.error("import", week1, "--name", "d")
    options = (
        "--item",
        "what",
        "--annotator",
        "who",
        "--rename",
        "1=cat",
        "--rename",
        "2=dog",
        "--abstain",
        "9",
    )
    cli.text("import", week1, "--name", "d", *options, "--pseudonyms", "--save-mapping", mapping)
    cli.text("import", week2, "--name", "e", "--mapping", mapping, "--dry-run")
    assert workspace.datasets.names() == ["demo", "d"]
    cli.text("import", week2, "--name", "d", "--mapping", mapping, "--new-version")
    first, second = (workspace.datasets.load("d", version=number) for number in (1, 2))
    assert first.scale == second.scale
    assert set(first.annotators.index) < set(second.annotators.index)
    assert "x" not in second.annotators.index


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "not a mapping"),
        ('{"format": 2}', "newer Dissensus"),
        ('{"format": 1, "lable": "x"}', 'Did you mean "label"'),
        ('{"format": 1, "merge_below": "many"}', '"merge_below"'),
    ],
)
def test_a_bad_mapping_is_explained(cli, tmp_path, content, message):
    (tmp_path / "m.json").write_text(content)
    assert message in cli.error("import", "x.csv", "--name", "d", "--mapping", tmp_path / "m.json")


def test_a_mapping_does_not_replace_another_table(cli, tmp_path):
    own, other, mapping = (tmp_path / name for name in ("own.csv", "other.csv", "mapping.json"))
    for path in (own, other):
        path.write_text(labels := "item,annotator,label\na,x,1\na,y,0\n")
    command = "import", own, "--name", "d", "--dry-run", "--save-mapping"
    assert "isn't a mapping" in cli.error(*command, other)
    assert other.read_text() == labels
    assert cli.text(*command, mapping) == cli.text(*command, mapping)
