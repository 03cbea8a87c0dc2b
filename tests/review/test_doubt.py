"""Uncertainty, doubt and unfamiliar posts, from a prediction to what a reviewer reads."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dissensus import DissensusError, Policy, Scale
from dissensus.evaluation.held_out import HeldOut
from dissensus.findings.review import (
    post_findings,
    progress_finding,
    routing_finding,
    split_finding,
)
from dissensus.models.prediction import PoolPrediction, Prediction
from dissensus.review.queue import QueueFilter, assess
from dissensus.review.routing import Routing
from tests.helpers import from_rows

BINARY = Scale("binary", ("0", "1"))
THAI = "สวัสดีครับ วันนี้อากาศดีมาก"


def pool_of(harms, uncertainty, doubt, unfamiliar=False):
    """As from a model with an item effect, whose measures don't follow from its shares."""
    harms, *rest = np.broadcast_arrays(harms, uncertainty, doubt, unfamiliar)
    shares, label = np.c_[1 - harms, harms], (harms > 0.5).astype(int)
    return PoolPrediction(shares, shares, label, label, shares, *rest)


def held_out_of(labels, pool):
    dataset = from_rows(" / ".join([",".join(labels)] * 3))
    return HeldOut(dataset.replace(items=dataset.items.assign(text="post")), Prediction(pool, None))


def test_a_queue_ranks_by_either_measure_and_finds_the_unfamiliar():
    pool = pool_of([0.45, 0.45, 0.1], [0.24, 0.02, 0.09], [0.2, 0.45, 0.01], [False, False, True])
    posts = assess(pool, BINARY, ["1"]).rename_axis("post")
    posts = posts.assign(text="a", context="b", action="review")
    assert QueueFilter("uncertainty").of(posts).tolist() == [0, 2, 1]
    assert QueueFilter("doubt").of(posts).tolist() == [1, 0, 2]
    assert QueueFilter(signal="unfamiliar").of(posts).tolist() == [2]
    assert "only guess at 1 post" in str(progress_finding(posts, pd.Series()))
    assert "guess" not in str(progress_finding(posts, pd.Series({2: "decided"})))


@pytest.mark.parametrize(
    ("scale", "uncertainty", "doubt", "item_effect", "words"),
    [
        (BINARY, 0.24, 0.4, True, "really split on posts like it, and"),
        (BINARY, 0.2, 0.05, True, "really split on posts like it, but"),
        (BINARY, 0.03, 0.45, True, "mostly agree, but the model can't tell"),
        (BINARY, 0.1, 0.05, True, "mostly agree, and the model is fairly sure"),
        (BINARY, 0.24, 0.4, False, "can't say which"),
        (Scale("ordinal", "12345"), 0.1, 0.05, True, "really split"),
    ],
)
def test_a_post_says_whether_people_split_or_the_model_cannot_tell(
    scale, uncertainty, doubt, item_effect, words
):
    post = pd.Series({"uncertainty": uncertainty, "doubt": doubt})
    assert words in str(split_finding(post, scale, item_effect))


@pytest.mark.parametrize(
    ("harm", "uncertainty", "doubt", "words"),
    [
        (0.48, 0.24, 0.4, 'About 5 in 10 annotators would label it "1".'),
        (0.02, 0.01, 0.01, 'Under 1 in 10 annotators would label it "1".'),
        (0.48, 0.03, 0.45, 'The chance that an annotator would label it "1" is about 5 in 10.'),
    ],
)
def test_harm_is_a_share_of_people_only_where_they_would_split_so(harm, uncertainty, doubt, words):
    post = assess(pool_of([harm], uncertainty, doubt), BINARY, ["1"]).iloc[0]
    assert str(post_findings(post, BINARY, ["1"])[1]) == words


def test_a_policy_reads_the_models_uncertainty_and_reviews_whatever_is_unfamiliar():
    unfamiliar = [False, True, True, False, False]
    pool = pool_of([0.01, 0.01, 0.99, 0.25, 0.25], [0, 0, 0, 0.02, 0.18], 0.1, unfamiliar)
    policy = Policy("1", review_from=0.15)
    tried = policy.tried_on(held_out_of("00100", pool))
    assert tried.posts["action"].tolist() == ["allow", "review", "review", "allow", "review"]
    assert "sends 3 to review (60%). That includes 2 unlike" in tried.describe()
    assert "any post unlike those that the model learnt from" in policy.describe()


def test_doubt_catches_the_errors_that_disagreement_misses():
    wrong = np.arange(100) < 10
    model = held_out_of("1" * 10 + "0" * 90, pool_of(0.4, 0.2 * ~wrong, 0.4 * wrong))
    baseline = replace(model, prediction=Prediction(pool_of(0.4 * ~wrong, 0, 0), None))
    routing = Routing.of(model, baseline)
    assert routing.at(0.1).caught.tolist() == [0, 0, 0.1, 1]
    finding = routing_finding(routing, routing.at(0.1))
    assert finding.verdict == "found"
    assert "least sure of catches 100%" in str(finding)
    assert "disagree on most catches 0%" in str(finding)


@pytest.mark.slow
def test_the_commands_write_doubt_and_name_what_is_unfamiliar_or_cut(
    train, small, workspace, cli, tmp_path, monkeypatch
):
    for module in ("readers.streams", "posts"):
        monkeypatch.setattr(f"dissensus.importing.{module}.ROWS_A_PIECE", 2)
    run, endless = train(), "a fine day. " * 2000
    workspace.policies.save(run, "lax", Policy("offensive", allow_below=1, remove_from=1))
    known = small.items.drop(run.held_out().dataset.items.index).head(2)
    others = pd.DataFrame({"text": [THAI, endless, None, endless], "context": "Hello"})
    pd.concat([others, known]).to_csv(posts := tmp_path / "posts.csv", index=False)

    out = tmp_path / "out.parquet"
    code, _, said = cli.run("predict", run.name, posts, "--out", out, "--policy=lax")
    assert code == 0, said
    scored = pd.read_parquet(out).loc[[0, 2, 4, 5]]
    assert scored["unfamiliar"].tolist() == [True, pd.NA, False, False]
    assert scored["action"].dropna().tolist() == ["review", "allow", "allow"]
    assert "Cut 2 posts at 20,000 characters" in said
    assert "can only guess at" in said
    with pytest.warns(UserWarning, match="Cut 2 posts"):
        assert run.predict(others)["doubt"][0] == pytest.approx(scored["doubt"][0], abs=1e-5)

    _, _, said = cli.run("queue", run.name, posts, "--name=q", "--order=doubt", "--out", out)
    ranked = pd.read_parquet(out).set_index("text")
    assert "Cut 2 posts" in said
    assert ranked["doubt"].is_monotonic_decreasing
    assert ranked.at[THAI, "unfamiliar"]
    assert workspace.queues.get("q").spec.item_effect
    with pytest.raises(DissensusError, match='Did you mean "doubt"'):
        workspace.queues.create("other", run, order="dout")

    workspace.runs.export(run.name, tmp_path / "run.zip")
    workspace.runs.delete(run.name)
    assert workspace.runs.load(tmp_path / "run.zip").predict(others[:1])["unfamiliar"].item()
