"""Anonymous votes: what needs only the votes works, and the rest says that it needs annotators."""

import re

import krippendorff
import numpy as np
import pandas as pd
import pytest
from starlette.testclient import TestClient

import dissensus
from dissensus import DissensusError, Selection, Settings, measure_agreement
from dissensus.cli.commands import COMMANDS
from dissensus.data.dataset import ANONYMOUS
from dissensus.models.catalog import MODELS
from dissensus.publish import label_tables
from dissensus.review.annotating import with_decisions
from dissensus.review.queue import SIGNALS
from tests.helpers import anonymised, as_matrix, from_rows, random_dataset
from tests.test_pages import everything_said, open_page

INDIVIDUAL = ["individual_f1", "individual_error", "individual_macro_f1", "flag_everything_f1"]


def without_fleiss(text):
    """His kappa needs no annotators. Any other does."""
    return re.sub(r"Fleiss\S* kappa", "", text)


@pytest.fixture(scope="session")
def votes(small):
    items = small.items
    terms = np.resize([" the nurse", " a teenager", " the banker"], len(items))
    return anonymised(small.replace(items=items.assign(text=items["text"] + terms)))


@pytest.mark.parametrize("kind", ["binary", "nominal", "ordinal"])
def test_what_needs_only_votes_is_as_with_annotators(kind):
    named = random_dataset(0, kind)
    votes = anonymised(named)
    result, known = measure_agreement(votes), measure_agreement(named)
    level = "ordinal" if kind == "ordinal" else "nominal"
    expected = krippendorff.alpha(as_matrix(named), level_of_measurement=level)
    assert result.alpha.value == pytest.approx(expected)
    assert (result.alpha, result.overruled) == (known.alpha, known.overruled)
    assert result.annotators.empty
    assert dissensus.judge_release(votes, result).left_out == [ANONYMOUS]
    for table in (label_tables.majority_table, label_tables.worth_another_label):
        pd.testing.assert_frame_equal(table(votes), table(named))


@pytest.mark.parametrize(
    "analysis",
    [
        dissensus.read_annotators,
        dissensus.cluster_annotators,
        Selection(exclude="1").apply,
        Selection(most_active=3).apply,
        Selection(where={"annotator": ["1"]}).apply,
        *(Settings(model=m).check_against for m in MODELS if m not in ("pooled", "majority")),
    ],
)
def test_what_needs_annotators_says_so(analysis):
    with pytest.raises(DissensusError, match=ANONYMOUS):
        analysis(anonymised(random_dataset(0)))


def test_the_health_check_counts_no_annotators():
    health = dissensus.check_health(anonymised(random_dataset(0)))
    assert health.per_annotator.empty
    assert health.analyses["supported"].tolist()[:4] == ["yes", "no", "no", "no"]
    assert set(health.analyses["why"][1:4]) == {ANONYMOUS}


def test_decisions_become_anonymous_votes_once_each():
    def decided(*rows):
        table = pd.DataFrame(rows, columns=["item", "reviewer", "label"], dtype="str")
        return table.assign(text="post", context=None)

    before = anonymised(from_rows(" / ".join(["0,1"] * 11)))
    before = before.replace(items=before.items.assign(text="post"))
    queues = {"q": decided(("i000", "ann", "1"), ("i001", "ann", "0"), ("new", "bo", "1"))}
    after = with_decisions(before, "q", queues, [before])
    assert after.anonymous
    assert not after.annotations["annotator"].str.contains("ann|bo").any()
    assert after.votes().to_numpy().tolist() == [[11, 1], [1, 11], [0, 1]]
    assert with_decisions(after, "q", queues, [after]).fingerprint == after.fingerprint
    assert with_decisions(after, "q", {"q": decided()}, [after]).votes().equals(before.votes())

    queues["r"] = decided(("i000", "ann", "0"), ("i001", "bo", "0"))
    again = with_decisions(after, "r", queues, [after])
    assert again.votes().to_numpy().tolist() == [[12, 0], [2, 11], [0, 1]]


@pytest.mark.slow
def test_the_default_model_learns_the_split_and_nothing_from_the_numbering(train, small):
    votes = anonymised(small)
    rows, turned = votes.annotations, {f"vote {n}": f"vote {11 - n}" for n in range(1, 11)}
    backwards = votes.replace(annotations=rows.assign(annotator=rows["annotator"].map(turned)))
    run, other, named = (train(dataset=each) for each in (votes, backwards, small))
    shares = [each.held_out().prediction.pool.shares for each in (run, other)]
    assert shares[0] == pytest.approx(shares[1], abs=0.02)
    assert run.evaluate().soft_distance < 1.1 * named.evaluate().soft_distance

    comparison = dissensus.compare_runs([run])
    assert comparison.main_metric == "soft_distance"
    assert comparison.scores["soft_distance"].idxmin() == run.name
    assert comparison.scores[INDIVIDUAL].isna().all(axis=None)
    posts = pd.DataFrame({"text": small.items["text"].iloc[0], "annotator": ["vote 1", "x", None]})
    assert run.predict(posts)["probability"].nunique() == 1


@pytest.mark.slow
def test_a_votes_number_is_not_taken_for_an_annotator_with_that_id(train, votes):
    run = train(dataset=votes.replace(anonymous=False))
    fresh = votes.replace(items=votes.items.assign(text=votes.items["text"] + " again"))
    held_out = run.results_on(fresh).held_out
    pool, individual = held_out.prediction
    assert individual.probabilities == pytest.approx(pool.shares[fresh.codes.item])


@pytest.mark.slow
def test_every_command(cli, workspace, votes, tiny_encoder, inline_jobs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("dissensus.workspace.workspace.default_encoder", lambda _: tiny_encoder)
    workspace.datasets.save("v", votes)
    votes.items[["text"]].head(5).to_csv("posts.csv")
    pd.DataFrame(
        [["1", "nurse", 1, 2]], columns=["annotator", "group", "warmth", "competence"]
    ).to_csv("ratings.csv", index=False)
    used = set()

    def words(line):
        used.add(line.split()[0])
        return line.split() + (["--encoder", tiny_encoder] if line.startswith("train") else [])

    def run(line):
        return cli.json(*words(line))

    assert run("list")["datasets"][1]["annotators"] is None
    assert "anonymous" in cli.text("list")
    agreement = run("agreement v")
    assert (agreement["annotators"], agreement["chance_kappa"]) == ([], None)
    assert agreement["alpha_interval"][0] < agreement["alpha"] < agreement["alpha_interval"][1]
    for form in ("majority", "soft", "relabel"):
        assert run(f"labels v --form {form} --out labels.csv")["rows"] == 400
    assert agreement["coefficients"]["fleiss_kappa"]["value"] > 0
    assert run("plan v --budget 50")["new_annotators"]
    assert "annotators.parquet" not in run("release v --out bundle")["files"]
    workspace.datasets.save("half", votes.only_items(votes.items.index[::2]))
    assert run("rounds v --against half")["annotators"] == []
    workspace.datasets.delete("half")
    scores = run("train v --name r")
    assert scores["annotators"] == []
    assert scores["uncertainty"]
    assert scores["annotations"] == sum(row["labels"] for row in scores["calibration"]["bins"])
    assert [scores[name] for name in INDIVIDUAL] == [None] * 4
    run("train v --name m --model majority")
    assert run("predict r posts.csv --out scored.csv")["rows"] == 5
    assert run("routing r")["policy"]
    served = []
    monkeypatch.setattr("uvicorn.run", lambda api, **how: served.append(api))
    cli.text(*words("api r"))
    with TestClient(served[0], "http://127.0.0.1", client=("127.0.0.1", 1)) as client:
        [post] = client.post("/v1/score", json={"posts": [{"text": "insult"}]}).json()["posts"]
    assert post["prediction"] in votes.scale.labels
    assert run("highlight r insult")["words"]
    votes.items[[]].assign(bot="fine").to_csv("answers.csv")
    [judge] = run("audit v answers.csv")["judges"]
    assert (judge["can_replace"], judge["basis"], judge["kappa"]) == (None, "anonymous", 0)
    run("queue r --name q")
    queue = workspace.queues.get("q")
    queue.decide(1, "ann", votes.scale.positive)
    for line in (
        "agreement v",
        "evaluate r",
        "compare r m",
        "bias v --run r --ratings ratings.csv",
    ):
        said = cli.text(*words(line))
        assert ANONYMOUS in said or line.startswith("compare")
        assert not {"kappa", "individual_f1", "nan"} & set(without_fleiss(said).split()), line
    for line in (
        "agreement v --by age",
        "agreement v --exclude 1",
        "cluster v",
        "clean v",
        "plan v --budget 5 --by age",
        "labels v --by age --out labels.csv",
        "release v --out release.csv",
        "train v --name x --model multi-task",
        "train v --name x --split annotators",
        "evaluate r --by age",
        "rationales r",
    ):
        assert ANONYMOUS in cli.error(*words(line)), line

    run("report v --out report.html")
    report = re.sub(r"(?s)<script.*?</script>", "", (tmp_path / "report.html").read_text())
    report = without_fleiss(report)
    assert "Alpha is 0." in report
    assert report.count(ANONYMOUS) >= 4
    assert not [
        said for said in ("kappa", "10 simulated annotators", "Individual F1") if said in report
    ]

    assert run("decisions q --add")["version"] == 2
    assert (
        workspace.datasets.load("v").describe()
        == "4,001 anonymous votes (4,000 of them simulated) on 400 items"
    )
    run("export r --out r.dissensus")
    cli.text(*words("delete run r"))
    run("load r.dissensus")
    assert run("evaluate r") == scores
    no_dataset = {"serve", "prepare", "import", "corpora", "resume"}
    assert used | no_dataset == set(COMMANDS)


@pytest.mark.slow
def test_every_page(workspace, votes, tiny_encoder, inline_jobs, monkeypatch):
    monkeypatch.setattr("dissensus.workspace.workspace.default_encoder", lambda _: tiny_encoder)
    workspace.datasets.save("odd", votes)
    run = workspace.runs.start("r", "odd", Settings(encoder=tiny_encoder)).wait()
    workspace.queues.create("q", run)
    for page in ("data", "agreement", "clusters", "models", "review", "jury", "rationales", "bias"):
        said = without_fleiss(everything_said(page))
        assert "These votes are anonymous" in said, page
        for wrong in (" nan", "kappa", "10 annotators", "vote 1", "Save a clu", "annotator file"):
            assert wrong not in said, page
    [shown] = [box.options for box in open_page("review").selectbox if box.label == "Show"]
    assert SIGNALS["fine_but_uncertain"] in shown
    assert SIGNALS["minority_flags"] not in shown
