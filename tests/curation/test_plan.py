import numpy as np
import pandas as pd
import pytest

from dissensus import Dataset, DissensusError, Scale, Selection, majority_labels, plan_labels
from dissensus.agreement import allocation
from dissensus.agreement.sample_size import _sizes_to_settle, raters_needed
from dissensus.findings.plan import plan_findings
from tests.helpers import anonymised, from_rows, random_dataset, slider

BINARY = Scale("binary", ("0", "1"))


@pytest.fixture(autouse=True)
def fewer_draws(monkeypatch):
    monkeypatch.setattr(allocation, "CELLS", 400_000)


def votes_on(shares, each, rng, pool=40):
    """`each` labels for every item, drawn with its own share of 1s."""
    item = np.repeat(np.arange(len(shares)), each)
    annotator = (item + np.tile(np.arange(each), len(shares))) % pool
    label = (rng.random(len(item)) < shares[item]).astype(int)
    return pd.DataFrame({"item": item, "annotator": annotator, "label": label}).astype("str")


def fill_in(path, labels):
    sheet = pd.read_csv(path, dtype="str")
    sheet.iloc[:, 2] = np.random.default_rng(0).choice(list(labels), len(sheet))
    sheet.to_csv(path, index=False)


@pytest.mark.parametrize("kind", ["binary", "nominal", "ordinal", "slider"])
def test_a_sheet_keeps_the_budget_and_gives_nobody_an_item_twice(kind):
    dataset = (
        slider(30) if kind == "slider" else random_dataset(0, kind, annotators=20, density=0.2)
    )
    plan = plan_labels(dataset, 60)
    assert 55 <= len(plan.sheet) == plan.items["new_labels"].sum() <= 60
    together = pd.concat([dataset.annotations, plan.sheet])
    assert not together.duplicated(["item", "annotator"]).any()
    assert plan.sheet.equals(plan_labels(dataset, 60).sheet)
    assert bool(plan.newcomers) == (kind == "slider")  # where everyone has labelled everything
    assert " nan" not in " ".join(map(str, plan_findings(plan)))


def test_labels_outside_the_view_and_abstentions_count_as_seen():
    whole = random_dataset(0, annotators=12, density=0.6)
    rows = whole.annotations.assign(batch=np.resize(["a", "b", "c"], len(whole.annotations)))
    whole = whole.replace(
        annotations=rows[rows["batch"] != "c"], abstentions=rows[rows["batch"] == "c"]
    )
    part = Selection(where={"batch": ["a"]}, exclude=["0"]).apply(whole)
    sheet = plan_labels(part, 80, whole=whole).sheet
    assert len(sheet) > 40
    assert sheet.merge(rows, on=["item", "annotator"]).empty
    assert "0" not in set(sheet["annotator"])


@pytest.mark.slow
def test_a_surely_split_item_gets_nothing_and_an_early_tie_comes_first():
    columns = ["1" * 6 + "0" * 6, "10" + "-" * 10, *["1111" + "-" * 8, "0000" + "-" * 8] * 4]
    dataset = from_rows(" / ".join(",".join(row) for row in zip(*columns, strict=True)))
    assert list(plan_labels(dataset, 1).items.index) == ["i001"]
    plan = plan_labels(dataset, 500)
    assert list(plan.split) == ["i000"]
    assert "i000" not in plan.items.index
    assert "unspent" in str(plan_findings(plan)[1])


@pytest.mark.slow
def test_epics_ties_are_settled_rather_than_made(epic):
    plan = plan_labels(epic, 2000)
    assert plan.forecast.at["tied", "now"] == 233
    assert plan.forecast.at["tied", "high"] < 68
    assert np.ptp(plan.sheet["annotator"].value_counts()) <= 2


@pytest.mark.slow
def test_the_forecast_holds_against_planted_truth_and_beats_one_more_each():
    held, lead = [], []
    for seed in range(25):
        rng = np.random.default_rng(seed)
        shares = rng.beta(0.8, 1.6, 400)
        dataset = Dataset(votes_on(shares, 4, rng), BINARY)

        def right(sheet, dataset=dataset, shares=shares, rng=rng):
            labels = (rng.random(len(sheet)) < shares[sheet["item"].astype(int)]).astype(int)
            rows = pd.concat([dataset.annotations, sheet.assign(label=labels.astype("str"))])
            majority = majority_labels(Dataset(rows, BINARY))
            return (majority == np.where(shares[majority.index.astype(int)] > 0.5, "1", "0")).sum()

        plan = plan_labels(dataset, 300)
        gained = right(plan.sheet) - right(plan.sheet.head(0))
        held.append(
            plan.forecast.at["gained", "low"] <= gained <= plan.forecast.at["gained", "high"]
        )
        uniform = pd.DataFrame({"item": dataset.items.index[:300], "annotator": "new"})
        lead.append(right(plan.sheet) - right(uniform))
    assert np.mean(held) >= 0.88
    assert np.mean(lead) > 5


def test_the_reliability_is_the_correlation_of_two_panels():
    rng = np.random.default_rng(0)
    shares = rng.beta(1, 2, 4000)
    plan = plan_labels(Dataset(votes_on(shares, 3, rng), BINARY), 1, reliability=0.7)
    panels = rng.binomial(8, shares, (2, len(shares)))
    assert plan.reliability.at[8, "value"] == pytest.approx(np.corrcoef(panels)[0, 1], abs=0.03)
    assert plan.raters_needed == (plan.reliability["value"] >= 0.7).idxmax()
    assert (raters_needed(0.5, 0.8), raters_needed(-0.1, 0.8)) == (4, None)


@pytest.mark.slow
def test_recruiting_as_advised_settles_the_question():
    def pool(sizes, seed):
        rng, people = np.random.default_rng(seed), sum(sizes)
        chance = rng.uniform(0.2, 0.6, 60) + rng.normal(0, 0.08, (people, 1))
        rows = " / ".join(",".join(map(str, r * 1)) for r in rng.random(chance.shape) < chance)
        return from_rows(rows, traits={"side": np.repeat(["few", "many"], sizes)})

    first = plan_labels(pool([3, 100], 0), 1, by="side")
    more = first.recruiting.at["few", "recruit"]
    assert f'recruit {more} more from "few"' in str(plan_findings(first)[-1])
    later = [plan_labels(pool([3 + more, 100], n), 1, by="side").recruiting for n in range(1, 6)]
    widths = [table.at["few", "high"] - table.at["few", "low"] for table in later]
    assert np.mean(widths) == pytest.approx(0.1, abs=0.02)


@pytest.mark.slow
def test_a_filled_sheet_is_the_next_round(cli, tmp_path):
    rng, sheet = np.random.default_rng(0), tmp_path / "sheet.csv"
    rows = votes_on(rng.beta(1, 1, 100), 4, rng).set_axis(["post_id", "coder", "rude"], axis=1)
    rows.assign(tweet="A tweet, number " + rows["post_id"]).to_csv(tmp_path / "d.csv", index=False)
    cli.text("import", tmp_path / "d.csv", "--name", "d")
    plan = cli.json("plan", "d", "--budget", 40, "--out", sheet)
    assert plan["reliability"][0].keys() >= {"raters", "value"}
    assert (plan["labels"], plan["items"]) == (40, pd.read_csv(sheet)["item"].nunique())
    fill_in(sheet, "01")
    added = cli.json("import", sheet, "--name", "d", "--append")["added"]
    assert added == {"items": 0, "annotators": 0, "annotations": 40}
    changes = pd.DataFrame(cli.json("rounds", "d")["changes"])["change"]
    tied = plan["forecast"]["tied"]
    assert (changes == "tie broken").sum() == tied["now"] - tied["value"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "options", "task", "labels"),
    [
        ("lewidi-2025/CSC_*", ["--ordinal"], None, "123456"),
        ("attitudes/*", ["--ordinal", "--label", "intent,racist"], "racist", "12345"),
        ("goemotions/*", [], "anger", "01"),
        ("popquorn/*", ["--positive", "3,4,5", "--pseudonyms"], None, "12345"),
        ("convabuse/*", [], None, ["-1", "0", "1"]),
    ],
)
def test_a_sheet_joins_its_own_task_and_items(
    cli, workspace, corpora, tmp_path, files, options, task, labels
):
    cli.text(
        "import",
        *corpora.glob(files),
        "--name",
        "d",
        *options,
        "--save-mapping",
        tmp_path / "m.json",
    )
    sheet, chosen = tmp_path / "sheet.csv", ["--task", task] if task else []
    wanted = cli.json("plan", "d", "--budget", 30, "--out", sheet, *chosen)["labels"]
    fill_in(sheet, labels)
    added = cli.json("import", sheet, "--name", "d", "--append")["added"]
    assert added == {"items": 0, "annotators": 0, "annotations": wanted}
    before, after = (workspace.datasets.load("d", task, version) for version in (1, 2))
    assert (len(after.annotations) - len(before.annotations), after.scale) == (wanted, before.scale)
    again = "import", sheet, "--name", "d", "--append", "--mapping", tmp_path / "m.json"
    assert cli.json(*again)["version"] == 2


@pytest.mark.slow
def test_a_sheet_of_anonymous_votes_and_one_with_a_changed_id(cli, workspace, tmp_path):
    votes, sheet = anonymised(random_dataset(0, density=0.4)), tmp_path / "sheet.csv"
    workspace.datasets.save("d", votes)
    cli.text("plan", "d", "--budget", 10, "--out", sheet)
    fill_in(sheet, "01")
    assert cli.json("import", sheet, "--name", "d", "--append")["added"]["annotations"] == 10
    pd.read_csv(sheet).assign(item="1E+05").to_csv(sheet, index=False)
    assert "dataset lacks" in cli.error("import", sheet, "--name", "d", "--append")


@pytest.mark.parametrize(("sizes", "rest"), [([6], 12), ([30], 8), ([3, 3], 0), ([4], 500)])
def test_the_rest_grows_too_if_that_is_what_it_takes(sizes, rest):
    needed, others = _sizes_to_settle(np.array(sizes), rest, np.full(len(sizes), 0.12), 0.1)
    outside = needed.sum() + others - needed
    assert (2 * 1.96 * 0.12 * np.sqrt(1 / needed + 1 / outside) <= 0.1).all()
    assert needed.max() < 60


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 0}, "budget"),
        ({"reliability": 80}, "between 0 and 1"),
        ({"by": "x"}, "No trait"),
    ],
)
def test_bad_choices_are_refused(options, message):
    with pytest.raises(DissensusError, match=message):
        plan_labels(random_dataset(0), **{"budget": 5} | options)


@pytest.mark.parametrize(("low", "doubtful"), [(-6, True), (0, True), (1, False)])
def test_a_gain_that_could_be_none_leads_with_that(low, doubtful):
    plan = plan_labels(random_dataset(0, annotators=20, density=0.2), 60)
    plan.forecast.loc["gained", ["value", "low", "high"]] = 5, low, 16
    said = str(plan_findings(plan)[0])
    assert said.startswith("These labels may not be worth buying" if doubtful else "Ask for")
    assert f"5 more posts ({low} to 16)" in said
