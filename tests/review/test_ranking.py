import numpy as np
import pandas as pd
import pytest

from dissensus import DissensusError, Policy, Scale
from dissensus.agreement.violations import flagged_labels
from dissensus.evaluation.held_out import HeldOut
from dissensus.findings.review import misses_finding, routing_finding
from dissensus.models.prediction import PoolPrediction, Prediction
from dissensus.review.queue import QueueFilter, assess
from dissensus.review.routing import Routing
from tests.helpers import from_rows, held_out_from, random_held_out, read

BINARY = Scale("binary", ("ok", "hate"))


def posts_with(harms, flags):
    """Ten voters, of whom so many are predicted to flag each post."""
    harms, flags = np.array(harms), np.array(flags)
    label = (flags > 5).astype(int)
    pool = PoolPrediction(np.c_[1 - harms, harms], np.c_[10 - flags, flags], label, label)
    texts = [f"Post {number}%" for number in range(len(harms))]
    posts = assess(pool, BINARY, ["hate"]).assign(text=texts, context=None)
    return posts.astype({"context": "str"}).rename_axis("post")


def held_out_with(rows, harms):
    dataset, harms = from_rows(rows), np.array(harms)
    chances = np.stack([1 - harms, harms], axis=-1)[:, None]
    return held_out_from(dataset, chances.repeat(len(dataset.annotators), axis=1))


def test_a_post_that_everyone_would_flag_is_harmful_and_not_uncertain():
    posts = posts_with([0.99, 0.45, 0.02, 0.2], [10, 0, 0, 2])
    assert QueueFilter("harm").of(posts).tolist() == [0, 1, 3, 2]
    assert QueueFilter("uncertainty").of(posts).tolist() == [1, 3, 2, 0]
    assert QueueFilter(signal="fine_but_uncertain").of(posts).tolist() == [1]
    assert QueueFilter(signal="minority_flags").of(posts).tolist() == [3]
    assert QueueFilter(prediction="hate").of(posts).tolist() == [0]


def test_search_is_literal():
    posts = posts_with(np.linspace(0, 0.5, 30), [0] * 30)
    assert QueueFilter(words="pOsT 7%").of(posts).tolist() == [27, 17, 7]
    assert not len(QueueFilter(words="_ ' OR 1=1").of(posts))
    with pytest.raises(DissensusError, match="No order"):
        QueueFilter("harm; DROP TABLE posts")


def test_which_labels_are_violations():
    assert flagged_labels(BINARY) == ("hate",)
    assert flagged_labels(Scale("ordinal", "12345")) == ("4", "5")
    assert flagged_labels(Scale("nominal", "abc")) == ()
    assert flagged_labels(Scale("nominal", "abc"), ["c", "a"]) == ("a", "c")
    with pytest.raises(DissensusError, match="must not count"):
        flagged_labels(BINARY, BINARY.labels)


@pytest.mark.parametrize("kind", ["binary", "nominal", "ordinal"])
@pytest.mark.parametrize("budget", [0.1, 0.2, 1])
def test_errors_caught_match_a_plain_count(kind, budget):
    model, baseline = (random_held_out(kind, seed, items=200) for seed in (1, 2))
    table = pd.DataFrame(
        {
            "wrong": (model.majority >= 0) & (model.majority != model.prediction.pool.label),
            "uncertainty": model.uncertainty,
            "doubt": -baseline.prediction.pool.shares.max(axis=1),
        }
    )
    caught = [
        table.nlargest(round(200 * budget), by)["wrong"].sum() / table["wrong"].sum()
        for by in ("uncertainty", "doubt")
    ]
    routing = Routing.of(model, baseline)
    at = routing.at(budget)
    assert at.caught.tolist() == pytest.approx([*caught, budget])
    assert routing.curves().iloc[round(100 * budget)].tolist() == pytest.approx([*caught, budget])
    assert at.interval[0] <= caught[0] <= at.interval[1]


def test_planted_errors_among_the_uncertain_are_all_caught():
    rows = " / ".join([",".join("0" * 99 + "1")] * 3)
    harms = np.r_[[0.55] * 10, [0.01] * 89, 0.99]
    model, blind = held_out_with(rows, harms), held_out_with(rows, np.linspace(0, 0.4, 100))
    routing = Routing.of(model, blind)
    sentence = routing_finding(routing, routing.at(0.1))
    assert "catches 100% of the model's 10 errors" in sentence
    assert "catches 0% of them." in sentence
    with pytest.raises(DissensusError, match="gets 1 of 100"):
        Routing.of(blind, blind)


def test_a_policy_counts_its_mistakes_and_leaves_ties_out_of_them():
    held_out = held_out_with("0,1,1,0,1,0,1 / 0,1,1,0,0,1,1", [0.9, 0.9, 0.1, 0.1, 0.9, 0.1, 0.4])
    tried = Policy(["1"]).tried_on(held_out)
    assert tried.counts.to_numpy().tolist() == [[1, 1, 1], [1, 0, 0], [1, 1, 1]]
    assert tried.wrongful_removals.index.tolist() == ["i000"]
    assert tried.missed_violations.index.tolist() == ["i002"]
    assert "Missed violations: 1 of 3 violations (33%; 6% to 79%)" in tried.describe()
    assert "Wrongful removals: 1 of 2 removals" in tried.describe()
    assert "also removes 1 and allows 1" in tried.describe()
    assert "flagged 1 of the 1" in misses_finding(held_out, ("1",))


def test_an_aggregated_label_is_the_truth_where_there_are_no_votes():
    dataset = read("text,label\nhello,no\ngo away,yes\n", layout="aggregated").dataset
    shares, label = np.array([[0.1, 0.9]] * 2), np.ones(2, int)
    held_out = HeldOut(dataset, Prediction(PoolPrediction(shares, shares, label, label), None))
    assert Policy(["yes"]).tried_on(held_out).wrongful_removals["text"].tolist() == ["hello"]


def test_no_post_falls_between_a_policys_thresholds():
    harms = np.array([0.05, 0.25, 0.5, 0.85, 0.95])
    policy = Policy("hate", allow_below=0.3, remove_from=0.9, review_from=0.15)
    assert policy.flagged == ("hate",)
    actions = policy.apply(np.c_[1 - harms, harms], BINARY)["action"]
    assert actions.tolist() == ["allow", "review", "review", "review", "remove"]
    for low, high in ((0.8, 0.2), (0.2, 70), (np.nan, 1)):
        with pytest.raises(DissensusError, match="threshold"):
            Policy(["hate"], allow_below=low, remove_from=high)
    with pytest.raises(DissensusError, match=r"at most 0\.25"):
        Policy(["hate"], review_from=0.5).check_against(BINARY)
