import pandas as pd
import pytest
from scipy import stats

from dissensus.publish.label_tables import group_table, majority_table, worth_another_label
from dissensus.publish.release import annotator_release
from tests.helpers import from_rows


def test_a_tie_has_no_majority_and_keeps_its_votes():
    table = majority_table(from_rows("1,0 / 1,1"))
    assert table["majority"].fillna("-").tolist() == ["1", "-"]
    assert table[["firmness", "votes_0", "votes_1"]].to_numpy().tolist() == [
        ["firm", 0, 2],
        ["tied", 1, 1],
    ]


def test_a_groups_majority_needs_two_votes_and_small_groups_are_left_out():
    dataset = from_rows("1,1 / 1,- / 0,- / 1,- / 0,- / 0,0", traits={"side": list("xxxxxy")})
    table = group_table(dataset, "side").reset_index()
    assert table[["group", "votes", "share_1"]].to_numpy().tolist() == [["x", 5, 0.6], ["x", 1, 1]]
    assert table["majority"].isna().tolist() == [False, True]


def test_an_early_tie_is_worth_more_than_a_settled_split_or_a_clear_majority():
    table = worth_another_label(from_rows(" / ".join(["1,1,1", "1,0,0", *["1,1,-", "1,0,-"] * 3])))
    assert list(table.index) == ["i002", "i001", "i000"]
    expected = stats.beta(2, 2).expect(lambda share: max(1 - 2 * share, 0))
    assert table["worth"].iloc[0] == pytest.approx(expected, abs=0.015)


def test_a_release_keeps_each_persons_labels_together_and_nothing_that_names_them(small):
    people = small.annotators.assign(town=["Ely"] * 5 + ["York"] * 15)
    people = people.assign(age=[60, *[20.5] * 4, *range(21, 25), *range(31, 37), *range(61, 66)])
    release = annotator_release(small.replace(annotators=people), ["age", "town"])
    rows = release.labels

    def records(table):
        return sorted(tuple(own["item"] + own["label"]) for _, own in table.groupby("annotator"))

    assert records(rows) == records(small.annotations)
    assert list(rows) == ["item", "annotator", "label", "text", "context", "age", "town"]
    assert not rows["annotator"].isin(small.annotators.index).any()
    assert set(rows["town"]) == {"Ely", "York"}
    assert set(rows["age"]) == {"under 24", "24 to under 36", "36 and over"}
    assert (release.unique, release.unique_without["town"]) == (1, 0)
    pair = small.replace(annotators=people.assign(side=list("xxxyy") + list("xyy") * 5))
    assert "but 5 share theirs" in str(annotator_release(pair, ["town", "side"]).risk)
    assert not annotator_release(small).labels["label"].equals(rows["label"])


@pytest.mark.parametrize("ending", [".csv", ".parquet", ".jsonl"])
def test_the_commands_write_each_format(cli, tmp_path, ending):
    out = tmp_path / f"out{ending}"
    read = {".csv": pd.read_csv, ".parquet": pd.read_parquet}.get(
        ending, lambda p: pd.read_json(p, lines=True)
    )
    assert cli.json("labels", "demo", "--form", "soft", "--out", out) == {"rows": 1500}
    assert read(out).filter(like="share_").sum(axis=1).tolist() == pytest.approx([1] * 1500)
    assert cli.json("labels", "demo", "--by", "age", "--out", out)["rows"] == len(read(out))
    released = cli.json("release", "demo", "--traits", "", "--out", out)
    assert (released, len(read(out))) == ({"rows": 18000, "unique_profiles": 0}, 18000)


def test_labels_and_releases_follow_the_view(cli, workspace, tmp_path):
    dataset = from_rows("1,1,0 / 0,1,0 / 0,0,1")
    workspace.datasets.save("d", dataset.replace(items=dataset.items.assign(batch=list("xxy"))))
    view = "--where", "batch=x", "--exclude", "a002", "--out", (out := tmp_path / "out.csv")

    def majorities(*options):
        cli.json("labels", "d", *options)
        return pd.read_csv(out, dtype=str)["majority"].fillna("-").tolist()

    assert majorities("--out", out) == ["0", "1", "0"]
    assert majorities(*view) == ["-", "1"]
    assert majorities(*view, "--ties", "positive") == ["1", "1"]
    cli.json("release", "d", *view)
    rows = pd.read_csv(out)
    assert (set(rows["item"]), rows["annotator"].nunique()) == ({"i000", "i001"}, 2)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1] * 15 + [2, 3, 4, 5, 5], {"1": 15, "2 and over": 5}),
        (
            [10**7 + n for n in range(20)],
            {"under 10000007": 7, "10000007 to under 10000013": 6, "10000013 and over": 7},
        ),
        (list("aabbcd" + "x" * 14), {"x": 14, "(small groups)": 6}),
        (list("ab" + "x" * 8 + "y" * 10), {"y": 10, "x + (small groups)": 10}),
        ([None, *"x" * 8, *"y" * 11], {"y": 11, "x + (small groups)": 9}),
        ([None] * 5 + ["x"] * 15, {"-": 5, "x": 15}),
        ([None] * 5 + ["a"] + ["x"] * 14, {"(missing) + (small groups)": 6, "x": 14}),
        ([float("nan")] * 20, {"-": 20}),
    ],
)
def test_no_trait_of_a_release_sets_under_five_people_apart(small, values, expected):
    release = annotator_release(small.replace(annotators=small.annotators[[]].assign(t=values)))
    people = release.labels.drop_duplicates("annotator")
    assert people["t"].fillna("-").value_counts().to_dict() == expected
    assert release.rare == 0
