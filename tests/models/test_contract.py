"""What every model in the catalog must do, frozen and fine-tuned; and one in scikit-learn too."""

from pathlib import Path

import numpy as np
import pytest

from dissensus import DissensusError, Scale, Splitting, Workspace
from dissensus.evaluation.comparison import compare_results
from dissensus.importing.demo.simulation import simulate
from dissensus.models import kinds
from dissensus.models.baselines import MAJORITY
from dissensus.models.catalog import MODELS, Entry
from dissensus.models.predictor import GivesRationales, Predictor, ReadsTraits
from dissensus.review.jury import Jury

TUNED = {"fine_tune": True, "epochs": 1, "batch_size": 64, "learning_rate": 3e-4}
CASES = [pytest.param(name, {}, id=name) for name in [*MODELS, "word-counts"]] + [
    pytest.param(name, TUNED, id=f"{name} fine-tuned")
    for name in ("pooled", "group-ensemble", "aware-hard")
]


@pytest.fixture(autouse=True)
def word_counts(monkeypatch):
    """As if its file were in `kinds/`, with its line in the catalog."""
    monkeypatch.setattr(kinds, "__path__", [*kinds.__path__, str(Path(__file__).parent)])
    monkeypatch.setitem(
        MODELS, "word-counts", Entry("word_counts:WordCounts", "Naive Bayes.", "ours")
    )


@pytest.mark.slow
@pytest.mark.parametrize(("name", "settings"), CASES)
def test_a_model_learns_the_camps_repeats_travels_and_never_sees_held_out_labels(
    name, settings, train, small, workspace, tmp_path
):
    run = train(name, **settings)
    held_out = run.held_out()
    posts, rows = held_out.dataset.items, held_out.dataset.annotations
    assert run.evaluate().majority_f1 > 0.55
    if name != "majority":
        camp = rows["annotator"].map(simulate(1, items=400, annotators=20, per_item=10).camps)
        aimed = rows["item"].map(posts["text"]).str.startswith(("generalisation", "veiled"))
        chance = held_out.answers.probabilities[:, 1]
        concerned = chance[aimed & camp.isin(["protective", "earnest"])].mean()
        assert concerned > 0.25 + chance[aimed & camp.isin(["easygoing", "courteous"])].mean()
        error = compare_results({name: run.results()}).scores["individual_error"]
        assert error[name] < error[MAJORITY] - 0.04

    check_the_protocol(run.model, MODELS[name], posts)
    check_the_one_majority(run, workspace, small)

    labels = small.annotations
    flipped = labels["label"].mask(labels["item"].isin(posts.index), "offensive")
    again = train(name, small.replace(annotations=labels.assign(label=flipped)), **settings)
    assert again.card() == run.card()
    assert np.array_equal(again.model.probabilities(posts), run.model.probabilities(posts))

    workspace.runs.export(run.name, tmp_path / "run.dissensus")
    loaded = Workspace(tmp_path / "laptop").runs.load(tmp_path / "run.dissensus")
    assert loaded.evaluate() == run.evaluate()
    assert np.allclose(loaded.model.probabilities(posts), run.model.probabilities(posts), atol=1e-4)


def check_the_protocol(model, entry, posts):
    assert isinstance(model, Predictor)
    assert isinstance(model, ReadsTraits) == entry.reads_traits
    assert isinstance(model, GivesRationales) == entry.gives_rationales
    probabilities = model.probabilities(posts)
    assert probabilities.shape == (len(posts), len(model.voters), len(model.scale))
    assert np.allclose(probabilities.sum(axis=-1), 1, atol=1e-5)


def check_the_one_majority(run, workspace, dataset):
    """`predict`, a queue of new posts, the bars, routing and the jury all mean the same by it."""
    held_out, labels = run.held_out(), np.array(dataset.scale.labels)
    posts, pool = held_out.dataset.items, held_out.prediction.pool
    majority = labels[pool.label].tolist()
    queue = workspace.queues.create("inbox", run, posts).wait()
    assert (
        run.predict(posts)["prediction"].tolist() == queue.posts["prediction"].tolist() == majority
    )
    assert (pool.split[range(len(posts)), pool.label] == pool.split.max(axis=1)).all()
    if not run.model.voters.by_vote:
        assert np.array_equal(queue.posts["harm"] > 0.5, pool.label)
    if len(run.model.voters) > 1:
        jury = Jury(run.model, dataset.groups("targeted online"), {"yes": 1})
        closest = np.argsort(-held_out.uncertainty)[:5]
        texts = posts[["text", "context"]].iloc[closest].itertuples(index=False)
        assert [jury.verdict(*post).pool_label for post in texts] == labels[
            pool.label[closest]
        ].tolist()


@pytest.mark.slow
def test_a_predictor_in_scikit_learn_is_routed_explained_and_reported(
    train, small, workspace, cli, tmp_path
):
    run = train("word-counts", splitting=Splitting("k-fold", folds=2))
    caught = cli.json("routing", run.name)["caught"]
    assert caught["uncertainty"] > caught["random"]
    assert (
        run.highlight("a friendly insult").pieces.nlargest(1, "prediction")["word"].item()
        == "insult"
    )
    assert cli.json("evaluate", run.name, "--by", "age")["uncertainty"]
    cli.text("report", run.spec.dataset, "--out", tmp_path / "report.html")
    assert "word-counts, trained on the CPU" in (tmp_path / "report.html").read_text()
    with pytest.raises(DissensusError, match="no encoder to fine-tune"):
        train("word-counts", fine_tune=True)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "by_vote"), [("pooled", False), ("cluster-ensemble", True)])
def test_on_an_ordinal_scale_a_model_adds_up_probabilities_unless_its_paper_votes(
    name, by_vote, train, small
):
    rows = small.annotations
    points = (rows["label"] == "offensive") * 3 + np.random.default_rng(0).integers(
        2, size=len(rows)
    )
    run = train(
        name, small.replace(annotations=rows.assign(label=points), scale=Scale("ordinal", "01234"))
    )
    pool = run.held_out().prediction.pool
    median = (pool.shares.cumsum(axis=1) >= 0.5).argmax(axis=1)
    wins_the_vote = pool.votes[range(len(median)), pool.label] == pool.votes.max(axis=1)
    assert (wins_the_vote.all(), (pool.label == median).all()) == (by_vote, not by_vote)
