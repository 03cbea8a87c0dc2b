"""A saved judge goes wherever a trained run does, or says why it can't."""

import numpy as np
import pandas as pd
import pytest

from dissensus import DissensusError, Policy, View, compare_runs, read_judges
from dissensus.agreement.violations import actual_harm
from dissensus.evaluation.calibration import calibration
from dissensus.review.policy import actions_by_answer
from dissensus.workspace.report import report_html
from tests.helpers import write_encoder

SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
POSTS = pd.DataFrame({"text": ["what a lovely day", "get lost, you horrible idiot"]})


@pytest.fixture
def scored(small, workspace):
    """The small simulation, with a noisy score that is always too low."""
    noise = np.random.default_rng(0).normal(0, 0.15, len(small.items))
    score = (actual_harm(small, ["offensive"]) + noise).clip(0, 1) / 2
    dataset = small.replace(items=small.items.assign(vendor_score=score))
    workspace.datasets.save("scored", dataset)
    return dataset


@pytest.fixture
def judge_run(workspace, scored):
    return workspace.runs.save_judge("vendor", "scored", read_judges(scored)[0])


def test_a_policy_uses_corrected_chances_and_calibration_the_stated_ones(judge_run, workspace):
    run = workspace.runs.get("vendor")
    tried = Policy("offensive").tried_on(run.held_out())
    assert tried.posts["harm"].mean() == pytest.approx(tried.posts["flagged_by"].mean(), abs=0.02)
    assert calibration(run.held_out()).error > 0.1
    stretches = actions_by_answer(Policy("offensive"), run.conversion).set_index("action")
    removed = run.judge.answers["score"] >= stretches.at["remove", "low"]
    assert (removed == (tried.posts["action"] == "remove")).mean() > 0.95
    assert run.fitness().found.share > 0.8
    caught = run.routing().at(0.2).caught
    assert caught["The model's doubt"] > 0.4
    assert np.isnan(caught["Softmax confidence"])
    assert len(workspace.queues.create("all", run).posts) == 400


def test_what_needs_new_text_or_voters_says_why(judge_run, workspace, scored):
    asks = [
        lambda: judge_run.predict(POSTS),
        lambda: judge_run.highlight("hello"),
        lambda: judge_run.evaluate(scored),
        lambda: workspace.queues.create("new", judge_run, POSTS),
        judge_run.rationales,
        judge_run.uncertainties,
    ]
    for ask in asks:
        with pytest.raises(DissensusError, match="is an outside judge"):
            ask()


@pytest.mark.slow
def test_it_is_compared_with_a_trained_run_on_that_runs_test_posts(judge_run, train, scored):
    trained = train("majority", scored)
    comparison = compare_runs([judge_run, trained])
    assert set(comparison.scores["items"]) == {len(trained.held_out().dataset.items)}
    assert (
        comparison.scores.at["majority", "individual_error"] == trained.evaluate().individual_error
    )
    assert compare_runs([judge_run]).scores.index.tolist() == ["vendor", "most frequent label"]


def test_it_moves_as_a_file_and_outlives_its_dataset(judge_run, workspace, tmp_path):
    workspace.runs.export("vendor", tmp_path / "run")
    copy = workspace.runs.load(tmp_path / "run")
    workspace.datasets.delete("scored")
    assert copy.judge.answers.equals(judge_run.judge.answers)
    assert copy.fitness() == judge_run.fitness()


@pytest.mark.slow
def test_the_commands(cli, workspace, scored, tmp_path):
    scored.items[["vendor_score"]].assign(never="Fine.").to_csv(tmp_path / "answers.csv")
    document = cli.json("audit", "scored", tmp_path / "answers.csv", "--name", "try")
    score, never = document["judges"]
    assert (score["can_replace"], never["can_replace"], never["kappa"]) == (True, False, 0)
    assert document["runs"] == ["try vendor_score", "try never"]
    [again] = cli.json("audit", "scored", "--judges", "try vendor_score")["judges"]
    assert again["kappa"] == cli.json("audit", "scored")["judges"][0]["kappa"] == score["kappa"]
    asked = "--judges", "try vendor_score", "--trained-on-items"
    assert cli.json("audit", "scored", *asked)["judges"][0]["can_replace"] is None
    assert "same answer" in cli.text("audit", "scored", tmp_path / "answers.csv")
    assert "nan" not in cli.text("evaluate", "try never", "--by", "age").split()
    assert cli.json("compare", *document["runs"])["items"]
    assert cli.json("routing", "try vendor_score", "--save", "usual")["caught"]["softmax"] is None
    assert "already a run" in cli.error("audit", "scored", "--name", "try never")
    assert "Did you mean" in cli.error("audit", "scored", "--judges", "vendor_scor")
    assert "margin" in cli.error("audit", "scored", "--margin", "2")


@pytest.mark.slow
def test_the_report_has_the_audit_and_names_no_annotator(workspace, judge_run, scored):
    [person] = read_judges(scored, names=["sim-01"])
    workspace.runs.save_judge(person.name, "scored", person)
    page = report_html(workspace, View("scored"))
    assert "can stand in for one of several" in page
    assert not [name for name in scored.annotators.index if name in page]


@pytest.mark.slow
def test_a_folder_is_run_and_a_plain_encoder_refused(workspace, scored, inline_jobs, tmp_path):
    import torch
    from transformers import AutoModelForSequenceClassification, pipeline

    encoder = write_encoder(tmp_path / "encoder", [*scored.items["text"], *POSTS["text"]])
    with pytest.raises(DissensusError, match="isn't a text classifier"):
        workspace.runs.start_classifier("c", "scored", encoder)
    torch.manual_seed(0)
    names = {0: "threat", 1: "toxic", 2: "spam"}
    AutoModelForSequenceClassification.from_pretrained(
        encoder, id2label=names, problem_type="multi_label_classification"
    ).save_pretrained(encoder)
    with pytest.raises(DissensusError, match="Say which label"):
        workspace.runs.start_classifier("c", "scored", encoder)
    run = workspace.runs.start_classifier("c", "scored", encoder, labels={"toxic": "offensive"})
    texts = scored.items["text"].head(20)
    theirs = pipeline("text-classification", encoder, top_k=None)(texts.tolist())
    toxic = [each["score"] for post in theirs for each in post if each["label"] == "toxic"]
    assert run.wait().judge.answers["score"].head(20).tolist() == pytest.approx(toxic, abs=1e-5)
    workspace.runs.export("c", tmp_path / "run")
    assert workspace.runs.load(tmp_path / "run").predict(POSTS).equals(run.predict(POSTS))


@pytest.mark.slow
def test_a_classifier_from_the_hub_runs_from_end_to_end(cli, workspace):
    demo = workspace.datasets.load("demo")
    workspace.datasets.save("part", demo.only_items(demo.items.index[:150]))
    meanings = "--map", "negative=offensive", "--map", "positive=fine"
    document = cli.json("audit", "part", "--classifier", SENTIMENT, "--name", "sst", *meanings)
    [judge] = document["judges"]
    assert (judge["kind"], judge["answered"]) == ("probabilities", 150)
    assert judge["kappa"] > 0.1
    predicted = workspace.runs.get("sst").predict(POSTS)
    assert predicted["prediction"].tolist() == ["fine", "offensive"]
