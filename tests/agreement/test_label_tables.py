import pandas as pd
import pytest
from scipy import stats

from dissensus.agreement.annotator_release import annotator_release
from dissensus.agreement.label_tables import group_table, majority_table, worth_another_label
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
    people = small.annotators.assign(town=["Ely", *["York"] * 19])
    release = annotator_release(small.replace(annotators=people), ["age", "town"])
    rows = release.labels

    def records(table):
        return sorted(tuple(own["item"] + own["label"]) for _, own in table.groupby("annotator"))

    assert records(rows) == records(small.annotations)
    assert list(rows) == ["item", "annotator", "label", "text", "context", "age", "town"]
    assert not rows["annotator"].isin(small.annotators.index).any()
    assert (set(rows["town"]), rows["age"].nunique()) == ({"York", "(other)"}, 3)
    assert (release.unique, release.unique_without["town"]) == (1, 0)
    pair = small.replace(annotators=people.assign(town=["Ely", "Hull", *["York"] * 18]))
    assert "but 2 share theirs" in annotator_release(pair, ["town"]).describe()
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


def test_a_release_keeps_a_skewed_trait_and_names_one_that_sets_people_apart(small):
    people = small.annotators.assign(score=[1] * 15 + [2, 3, 4, 5, 5], town=[None, *["York"] * 19])
    release = annotator_release(small.replace(annotators=people), ["score", "town"])
    assert set(release.labels["score"]) == {"under 2", "2 and over"}
    assert '"town" can set under 5 people apart' in release.describe()
