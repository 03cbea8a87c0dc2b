import io

import numpy as np
import pandas as pd
import pytest

from dissensus import (
    DissensusError,
    Selection,
    compare_rounds,
    from_frame,
    make_bundle,
    measure_agreement,
)
from dissensus.data.rounds import in_order
from dissensus.findings.rounds import rounds_findings
from tests.helpers import anonymised, from_rows, random_dataset

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def one_round(name, truth, noise, rng, start=0, drifter=0.0):
    labels = truth[:, None] ^ (rng.random((len(truth), 6)) < noise)
    labels[:, 0] |= rng.random(len(truth)) < drifter
    grid = pd.DataFrame(labels * 1, np.arange(len(truth)) + start, list("abcdef"))
    rows = grid.melt(var_name="annotator", value_name="label", ignore_index=False)
    return rows.rename_axis("item").reset_index().assign(round=name)


def two_rounds(names=("1", "2"), noise=(0.25, 0.1), seed=0, **second):
    rng = np.random.default_rng(seed)
    truth = np.arange(120) % 2 == 0
    first = one_round(names[0], truth, noise[0], rng)
    return pd.concat([first, one_round(names[1], truth, noise[1], rng, **second)])


def read_all(rows, **options):
    return from_frame(rows, keep={"round": "*"}, **options)


def labels_in(rows):
    return rows.astype("str").set_index(["item", "annotator"])["label"].sort_index().to_dict()


@pytest.mark.parametrize(
    "names", [("r9", "r10"), ("pilot_1", "main"), ("pre_training", "post_training")]
)
def test_the_latest_round_counts_and_the_earlier_can_be_brought_back(names, workspace):
    rows = two_rounds(names)
    workspace.datasets.save("d", read_all(rows.sample(frac=1, random_state=0)))
    dataset = workspace.datasets.load("d")
    assert dataset.replace().fingerprint == read_all(rows).fingerprint
    earlier = Selection(where={"round": [names[0]]}).apply(dataset)
    assert labels_in(earlier.annotations) == labels_in(rows[rows["round"] == names[0]])
    assert labels_in(dataset.annotations) == labels_in(rows[rows["round"] == names[1]])


@pytest.mark.parametrize(
    "names",
    ["first second third fourth", "Jan Feb Mar", "pilot main final", "Dec-2025 Jan-2026", "1 2 10"],
)
def test_rounds_are_ordered_as_people_name_them(names):
    assert in_order(names.split()[::-1]) == tuple(names.split())


@pytest.mark.slow
def test_the_order_can_be_given_and_an_earlier_round_keeps_its_columns():
    rows = two_rounds(("spring", "autumn"))
    dataset = read_all(rows.assign(seconds=np.arange(len(rows))), round_order=["spring", "autumn"])
    assert set(dataset.annotations["round"]) == {"autumn"}
    spring = Selection(where={"round": ["spring"]}).apply(dataset)
    assert sorted(spring.annotations["seconds"].astype(int)) == list(range(720))
    earlier = make_bundle(dataset).files["label/earlier/train.parquet"]
    assert set(pd.read_parquet(io.BytesIO(earlier))["round"]) == {"spring"}


@pytest.mark.slow
def test_a_file_for_each_round_keeps_them_all_in_the_order_that_they_came(cli, workspace, tmp_path):
    rows, path = (
        pd.concat([two_rounds(("z", "y")), two_rounds(("x", "w"), seed=1)]),
        tmp_path / "r.csv",
    )
    for name, own in rows.groupby("round", sort=False):
        own.to_csv(path, index=False)
        cli.text(
            "import", path, "--name", "d", *([] if name == "z" else ["--append", "--same-items"])
        )
    dataset = workspace.datasets.load("d")
    for name, own in rows.groupby("round"):
        part = Selection(where={"round": [name]}).apply(dataset)
        assert labels_in(part.annotations) == labels_in(own)
    assert [each["round"] for each in cli.json("rounds", "d")["rounds"]] == ["round x", "round w"]


def test_one_corrected_label_does_not_hide_a_drift_on_new_items():
    rows, base = two_rounds(noise=(0.1, 0.1), start=200, drifter=0.6), from_rows("0 / 1")
    first = base.replace(annotations=rows[rows["round"] == "1"])
    rows.iloc[0, rows.columns.get_loc("label")] ^= 1
    result = compare_rounds(first, base.replace(annotations=rows))
    assert result.drifted.loc["a", ["changed", "basis"]].tolist() == [1, "others"]


def test_other_annotators_are_pointed_out():
    first = random_dataset(0)
    findings = rounds_findings(compare_rounds(first, Selection(exclude="0").apply(first)))
    assert "aren't the same (1 gone)" in str(findings[1])


@pytest.mark.slow
def test_earlier_rounds_follow_a_cut_and_an_exclusion():
    rows = two_rounds()
    rows["label"] = rows["label"] * 2 + (rows["item"] % 3 == 0)
    dataset = Selection(exclude="a").apply(read_all(rows, positive=[2, 3]))
    assert set(dataset.superseded["label"]) == {"0/1", "2/3"}
    assert compare_rounds(dataset).sizes["labels"].tolist() == [600, 600]


@pytest.mark.slow
def test_an_appended_round_supersedes_even_the_labels_that_it_repeats(cli, workspace, tmp_path):
    rows, path = two_rounds(), tmp_path / "labels.csv"
    rows.to_csv(path, index=False)
    cli.text("import", path, "--name", "d", "--keep", "round=*")
    third = rows[rows["round"] == "2"].assign(round="3")
    pd.concat([rows, third]).to_csv(path, index=False)
    cli.text("import", path, "--name", "d", "--append")
    assert set(workspace.datasets.load("d").annotations["round"]) == {"3"}
    result = cli.json("rounds", "d", "--values", "1,3")
    assert [each["labels"] for each in result["rounds"]] == [720, 720]
    assert cli.json("rounds", "d")["changes"] == []


@pytest.mark.slow
def test_a_planted_gain_in_agreement_and_a_drifting_annotator_are_found():
    rows = two_rounds(drifter=0.5)
    result = compare_rounds(read_all(rows))
    alphas = [measure_agreement(from_frame(own)).alpha.value for _, own in rows.groupby("round")]
    change = result.agreement.loc["all items"]
    assert change[["first", "second"]].tolist() == pytest.approx(alphas)
    assert 0 < change["low"] < change["change"] < change["high"]
    assert list(result.drifted.index) == ["a"]
    lead, _, drift = map(str, rounds_findings(result))
    assert lead.startswith("On the same 120 posts, people agree more in round 2 than in round 1")
    assert '"a" says "1" on 2' in drift


@pytest.mark.slow
def test_on_new_items_a_drift_is_measured_against_the_others():
    found = []
    for seed in range(20):
        rows = two_rounds(noise=(0.1, 0.1), seed=seed, start=200, drifter=0.6)
        result = compare_rounds(from_frame(rows), by="round")
        found += result.drifted["basis"].items()
    assert found.count(("a", "others")) == 20
    assert len(found) <= 23  # one person's drift isn't blamed on the other five
    assert (result.shared, len(result.changes)) == (0, 0)


@pytest.mark.slow
@pytest.mark.parametrize("start", [0, 200])
def test_rounds_that_differ_by_chance_seldom_raise_an_alarm(start):
    alarms = []
    for seed in range(40):
        rows = two_rounds(noise=(0.2, 0.2), seed=seed, start=start)
        base = from_rows("0 / 1")
        first, second = (base.replace(annotations=own) for _, own in rows.groupby("round"))
        change, *_, drift = rounds_findings(compare_rounds(first, second))
        alarms.append([change.verdict == "found", drift.verdict == "found"])
    assert (np.mean(alarms, axis=0) <= 0.125).all()


def test_the_flipped_items_are_those_in_both():
    first, second = from_rows("1,1,0,1 / 1,0,0,1 / 1,1,0,1"), from_rows("1,0,0 / 1,0,1")
    changes = compare_rounds(first, second).changes
    assert changes["change"].to_dict() == {"i001": "flipped", "i002": "now tied"}


@pytest.mark.parametrize("kind", ["binary", "nominal", "ordinal"])
def test_any_scale_and_anonymous_votes_get_words(kind):
    first, second = (random_dataset(seed, kind, annotators=5) for seed in (0, 1))
    for pair in [(first, second), (first, first), (anonymised(first), anonymised(second))]:
        result = compare_rounds(*pair)
        assert " nan" not in " ".join(map(str, rounds_findings(result)))
        assert result.plot().data


def test_what_cannot_be_compared_is_refused():
    with pytest.raises(DissensusError, match="different scales"):
        compare_rounds(from_rows("a,b / a,a"), from_rows("x,y / x,x"))
    with pytest.raises(DissensusError, match="named like a round"):
        compare_rounds(from_rows("a,b / a,a"))
