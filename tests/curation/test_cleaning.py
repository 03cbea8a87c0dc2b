import json

import numpy as np
import pandas as pd
import pytest

from dissensus import (
    DissensusError,
    from_frame,
    measure_agreement,
    measure_exclusion,
    read_annotators,
    screen_annotators,
)
from dissensus.findings.cleaning import exclusion_findings, exclusion_warnings, reasons
from tests.helpers import from_rows, read

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def crowd(rate=0.4):
    """Eight careful workers, one who clicks 0, one who guesses, and one who races. Ten are gold."""
    rng = np.random.default_rng(0)
    truth = (rng.random(100) < rate).astype(int)
    truth[:10] = np.arange(10) % 2 if rate > 0.1 else 0
    work = {f"w{n}": truth ^ (rng.random(100) < 0.05) for n in range(8)}
    work |= {"clicker": np.r_[np.zeros(99, int), 1], "guesser": 1 - truth, "racer": truth}
    rows = pd.DataFrame(work).melt(var_name="worker", value_name="label", ignore_index=False)
    rows = rows.rename_axis("task").reset_index()
    seconds = rng.lognormal(2.5, 0.4, len(rows)) / np.where(rows["worker"] == "racer", 8, 1)
    gold = pd.Series(truth[rows["task"]]).where(rows["task"] < 10)
    return rows.assign(seconds=seconds.round(1), gold=gold)


def test_each_planted_fault_is_flagged_and_nobody_else():
    screening = screen_annotators(from_frame(crowd()))
    assert (screening.gold, screening.time) == ("gold", "seconds")
    assert screening.flagged("straight-lining") == ["clicker"]
    assert screening.flagged("gold") == ["clicker", "guesser"]
    assert screening.flagged("speed") == ["racer"]
    assert screening.flagged() == ["clicker", "guesser", "racer"]
    assert reasons(screening)["guesser"] == "0 of 10 gold posts right"


def test_seldom_giving_a_rare_label_is_not_straight_lining():
    rows = crowd(rate=0.02)
    screening = screen_annotators(from_frame(rows[~rows["worker"].isin(["guesser", "clicker"])]))
    assert (screening.annotators["usual_share"] >= 0.95).any()
    assert screening.flagged("straight-lining") == []


def test_popquorns_rater_with_one_answer_on_49_of_50_is_flagged(popquorn):
    assert "80" in screen_annotators(popquorn).flagged("straight-lining")
    assert read_annotators(popquorn).at["80", "reading"] == "nearly always the same label"


def test_an_answer_for_every_item_is_not_taken_for_gold_unasked():
    rows = crowd()
    dataset = from_frame(rows.assign(gold=rows.groupby("task")["label"].transform("median")))
    screening = screen_annotators(dataset)
    assert (screening.gold, screening.unused_gold) == (None, ["gold"])
    assert "guesser" in screen_annotators(dataset, gold="Gold").flagged("gold")
    with pytest.raises(DissensusError, match="needs a column of gold answers"):
        screening.flagged("gold")


def test_a_gold_answer_that_most_reject_counts_against_nobody():
    rows = crowd()
    rows["gold"] = rows["gold"].mask(rows["task"] < 5, 1 - rows["gold"])
    screening = screen_annotators(from_frame(rows))
    assert list(screening.disputed_gold) == list("01234")
    assert screening.annotators.loc["racer", ["gold_items", "gold_right"]].tolist() == [5, 5]


def test_gold_answers_follow_a_cut_and_times_their_unit():
    rows = crowd().rename(columns={"seconds": "time_ms"})
    rows[["label", "gold"]] = 1 + 2 * rows[["label", "gold"]]
    rows.loc[rows["task"] == 50, "label"] = 2
    screening = screen_annotators(
        from_frame(rows.assign(time_ms=rows["time_ms"] * 1000), positive=3)
    )
    assert screening.flagged("gold") == ["clicker", "guesser"]
    assert 8 < screening.annotators.at["w0", "seconds"] < 16


@pytest.mark.parametrize("platform", ["mturk", "crowdflower", "toloka", "label-studio"])
def test_platforms_times_and_gold_answers_reach_the_checks(platform):
    rows, start = crowd(), pd.Timestamp("2026-03-24 17:00")
    task, worker, label, seconds = (rows[name] for name in rows.columns[:4])
    gold, end = rows["gold"].astype("Int64"), start + pd.to_timedelta(seconds.round(), "s")
    text = "This is the text of post number " + task.astype("str")
    if platform == "label-studio":

        def answer(row):
            result = {"from_name": "rude", "value": {"choices": [str(row.label)]}}
            return {"completed_by": row.worker, "lead_time": row.seconds, "result": [result]}

        tasks = [
            {"id": n, "data": {"text": text[n]}, "annotations": list(map(answer, own.itertuples()))}
            for n, own in rows.groupby("task")
        ]
        content = json.dumps(tasks)
    else:
        columns = {
            "mturk": {"HITId": task, "WorkerId": worker, "WorkTimeInSeconds": seconds}
            | {"Input.text": text, "Input.gold": gold, "Answer.rude": label},
            "crowdflower": {"_unit_id": task, "_worker_id": worker, "_started_at": start}
            | {"_created_at": end, "text": text, "rude": label, "rude_gold": gold},
            "toloka": {"INPUT:text": text, "OUTPUT:rude": label, "GOLDEN:rude": gold}
            | {"ASSIGNMENT:worker_id": worker, "ASSIGNMENT:started": start}
            | {"ASSIGNMENT:submitted": end},
        }
        content = pd.DataFrame(columns[platform]).to_csv(index=False)
    [dataset] = read(content).tasks
    screening = screen_annotators(dataset)
    assert screening.flagged("speed") == ["racer"]
    assert platform == "label-studio" or screening.flagged("gold") == ["clicker", "guesser"]


@pytest.mark.slow
def test_dropping_popquorns_ten_lowest_kappas_changes_the_verdict_and_who_is_heard(popquorn):
    effect = measure_exclusion(popquorn, measure_agreement(popquorn).least_represented)
    said = " ".join(map(str, exclusion_warnings(effect)))
    assert said.startswith("The advice changes")
    assert '4 are "Black or African American" (race; 13% of all annotators)' in said


@pytest.mark.slow
def test_excluding_a_whole_group_is_warned_of():
    dataset = from_rows("1,1 / 1,0 / 0,0 / 0,1 / 0,0", traits={"side": list("xxyyy")})

    def said(*excluded):
        return " ".join(map(str, exclusion_findings(measure_exclusion(dataset, excluded))))

    assert 'removes everyone in "x" (side)' in said("a000", "a001")
    assert "removes everyone" not in said("a000")
    assert "no post has two labels" in said("a000", "a001", "a002", "a003")


@pytest.mark.slow
def test_a_saved_exclusion_keeps_its_reason_and_outlasts_the_next_export(cli, workspace, tmp_path):
    rows, path = crowd(), tmp_path / "labels.csv"
    rows[rows["task"] < 80].to_csv(path, index=False)
    cli.text("import", path, "--name", "d")
    preview = cli.json("clean", "d", "--rule", "speed", "--exclude", "w0")
    assert (preview["excluded"], preview["saved"]) == (["racer", "w0"], None)
    assert [preview["effect"][side]["labels"] for side in ("before", "after")] == [880, 720]
    assert "--reason" in cli.error("clean", "d", "--exclude", "w0", "--save")
    assert 'names "racer"' in cli.error(
        *["clean", "d", "--rule", "speed", "--save", "--reason", "racer."]
    )
    assert cli.json("clean", "d", "--rule", "speed", "--save")["saved"]["version"] == 2
    assert "newest" in cli.error("clean", "d", "--rule", "all", "--save", "--version", 1)
    rows.to_csv(path, index=False)
    assert "stay excluded" in str(cli.json("import", path, "--name", "d", "--append")["warnings"])
    sizes = [len(workspace.datasets.load("d", version=n).annotations) for n in (1, 2, 3)]
    [record] = workspace.datasets.info("d").exclusions
    assert sizes == [880, 800, 1000]
    assert (record.version, record.annotators, record.labels) == (2, ["racer"], {"label": 80})
    cli.text("release", "d", "--out", tmp_path / "out")
    card = (tmp_path / "out" / "README.md").read_text()
    assert "1 annotator and their 80 labels for this reason: They answered implausibly" in card
    assert "racer" not in card


def test_someone_outside_the_other_filters_can_be_excluded(cli, workspace):
    dataset = from_rows("1,1,0 / 0,1,0 / -,-,1")
    workspace.datasets.save("d", dataset.replace(items=dataset.items.assign(batch=list("xxy"))))
    effect = cli.json("agreement", "d", "--where", "batch=x", "--exclude", "a002")["exclusion"]
    assert effect["before"]["labels"] == effect["after"]["labels"] == 4


def test_a_comma_in_a_time_may_separate_thousands():
    rows = crowd()
    rows["time_ms"] = (rows.pop("seconds") * 1000).map("{:,.0f}".format)
    assert screen_annotators(from_frame(rows)).flagged("speed") == ["racer"]


def test_an_exclusion_is_from_every_task_and_leaves_the_demo_alone(workspace):
    first = from_rows("1,1 / 1,0 / 0,0")
    second = from_rows("1,1 / 1,0").replace(task="other")
    workspace.datasets.save("d", first, second)
    workspace.datasets.exclude("d", ["a001", "a002"], "A test")
    assert [list(workspace.datasets.load("d", t).annotators.index) for t in (None, "other")] == [
        ["a000"]
    ] * 2
    with pytest.raises(DissensusError, match="no labels"):
        workspace.datasets.exclude("d", ["a000"], "A test")
    assert workspace.datasets.exclude("demo", ["sim-01"], "A test").name == "demo cleaned"


def test_saving_says_where_the_excluded_remain(cli):
    saving = ["--save", "--reason", "A test", "--exclude"]
    assert "The demo itself keeps them." in cli.text("clean", "demo", *saving, "sim-01")
    assert "Earlier versions keep them." in cli.text("clean", "demo cleaned", *saving, "sim-02")
