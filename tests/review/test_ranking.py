import numpy as np
import pandas as pd
import pytest

from dissensus import DissensusError, Policy, Scale
from dissensus.agreement.violations import flagged_labels
from dissensus.bias.terms import term_errors
from dissensus.evaluation.held_out import HeldOut
from dissensus.findings.policy import misses_finding, policy_findings, violation_note
from dissensus.findings.review import (
    error_note,
    routing_finding,
)
from dissensus.models.prediction import PoolPrediction, Prediction
from dissensus.review.jury import Jury
from dissensus.review.queue import QueueFilter, assess
from dissensus.review.routing import Routing
from dissensus.review.scoring import score_posts
from tests.helpers import Table, from_rows, held_out_from, random_held_out, read

BINARY = Scale("binary", ("ok", "hate"))


def pool_of(shares, votes, label):
    """A binary prediction by a model without an item effect."""
    split, familiar = votes / votes.sum(axis=1, keepdims=True), np.zeros(len(label), bool)
    unsure = shares.prod(axis=1), shares.min(axis=1)
    return PoolPrediction(shares, votes, label, label, split, *unsure, familiar)


def posts_with(harms, flags):
    """Ten voters, of whom so many are predicted to flag each post."""
    harms, flags = np.array(harms), np.array(flags)
    label = (flags > 5).astype(int)
    votes = np.c_[10 - flags, flags]
    pool = pool_of(np.c_[1 - harms, harms], votes, label)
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
            "softmax": -baseline.prediction.pool.shares.max(axis=1),
            "doubt": model.prediction.pool.doubt,
        }
    )
    uncertainty, softmax, doubt = (
        table.nlargest(round(200 * budget), by)["wrong"].sum() / table["wrong"].sum()
        for by in ("uncertainty", "softmax", "doubt")
    )
    caught = [uncertainty, softmax, budget, doubt]
    routing = Routing.of(model, baseline)
    at = routing.at(budget)
    assert at.caught.tolist() == pytest.approx(caught)
    assert routing.curves().iloc[round(100 * budget)].tolist() == pytest.approx(caught)
    assert at.interval[0] <= uncertainty <= at.interval[1]
    assert at.doubt_interval[0] <= doubt <= at.doubt_interval[1]


def test_catching_every_error_or_none_is_certain_only_if_every_post_is_reviewed():
    wrong, order = np.arange(300) < 31, np.arange(300)
    routing = Routing(wrong, wrong, order[::-1], order, order)
    at = routing.at(0.5)
    assert at.interval == pytest.approx((0, 0.110), abs=0.001)
    assert "31 errors (likely 89% to 100%)." in str(routing_finding(routing, at))
    assert "100% of the model's 31 errors. " in str(routing_finding(routing, routing.at(1)))


def test_planted_errors_among_the_uncertain_are_all_caught():
    rows = " / ".join([",".join("0" * 99 + "1")] * 3)
    harms = np.r_[[0.55] * 10, [0.01] * 89, 0.99]
    model, blind = held_out_with(rows, harms), held_out_with(rows, np.linspace(0, 0.4, 100))
    routing = Routing.of(model, blind)
    sentence = str(routing_finding(routing, routing.at(0.1)))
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
    assert "of which it removes 1 and allows 1" in tried.describe()
    assert "flagged 1 of the 1" in str(misses_finding(held_out, ("1",)))
    assert [each.items for each in policy_findings(tried)[1:3]] == [["i000"], ["i002"]]


@pytest.mark.parametrize(("ties", "mistakes"), [("drop", 0), ("positive", 1)])
def test_errors_and_their_notes_follow_the_tie_rule(ties, mistakes):
    dataset = from_rows("0,0,1 / 1,0,1").with_ties(ties)
    dataset = dataset.replace(items=dataset.items.assign(text="post"))
    harms = np.array([[0.35] * 2, [0.1] * 2, [0.9] * 2])
    held_out = held_out_from(dataset, np.stack([1 - harms, harms], axis=-1))
    assert held_out.wrong.sum() == mistakes
    assert len(Policy("1", allow_below=0.4).tried_on(held_out).missed_violations) == mistakes
    assert term_errors([held_out], ["post"]).items["false negatives"].sum() == mistakes
    misses = misses_finding(held_out, ("1",))
    assert misses.figures["missed"] == mistakes
    assert str(misses).startswith("Most") == (ties == "drop")
    assert ("never" in error_note(dataset)) == (ties == "drop")
    assert ("most of" in violation_note(dataset, ["1"])) == (ties == "drop")


class TableByText(Table):
    """For posts that come without their ids: the second word of each is its id."""

    def probabilities(self, posts):
        return super().probabilities(posts.set_axis(posts["text"].str.split().str[1]))


def on_five_points(labels, annotators):
    """Posts on which all the annotators give the same label."""
    dataset = from_rows(" / ".join([",".join(labels)] * annotators), order="1,2,3,4,5")
    return dataset.replace(items=dataset.items.assign(text="post " + dataset.items.index))


@pytest.mark.parametrize(("by_vote", "labels"), [(False, "52"), (True, "25")])
def test_everything_rests_on_one_predicted_majority(by_vote, labels):
    # Two voters lean one way and the third is sure of the other: the vote and the sum differ.
    leaning_low = [[0, 0.55, 0, 0, 0.45]] * 2 + [[0, 0, 0, 0, 1]]
    leaning_high = [[0, 0.45, 0, 0, 0.55]] * 2 + [[0, 1, 0, 0, 0]]
    chances, expected = np.array([leaning_low, leaning_high] * 8), np.array(list(labels * 8))
    actual = np.array(list("2255" * 4))
    dataset, flagged = on_five_points(actual, annotators=3), ["4", "5"]
    model = TableByText(dataset, chances, by_vote)
    held_out, posts = held_out_from(dataset, chances, by_vote), dataset.items

    assert score_posts(model, posts)["prediction"].tolist() == list(expected)
    queue = assess(held_out.prediction.pool, dataset.scale, flagged)
    assert queue["prediction"].tolist() == list(expected)
    jury = Jury(model, pd.Series("all", dataset.annotators.index), {"all": 3})
    verdicts = [jury.verdict(text) for text in posts["text"]]
    assert [verdict.pool_label for verdict in verdicts] == list(expected)
    assert [verdict.label for verdict in verdicts] == list(expected)
    assert Routing.of(held_out, held_out).wrong.tolist() == list(expected != actual)
    errors = term_errors([held_out], ["post"], flagged).items == 1
    assert errors["false positives"].tolist() == list((expected == "5") & (actual == "2"))
    assert errors["false negatives"].tolist() == list((expected == "2") & (actual == "5"))
    agrees_with_harm = queue["prediction"].isin(flagged) == (queue["harm"] > 0.5)
    assert agrees_with_harm.tolist() == [not by_vote] * len(posts)


def test_a_perfect_vote_has_no_errors_when_its_plurality_is_on_the_smaller_side():
    dataset = from_rows("1 / 1 / 1 / 4 / 4 / 5 / 5", order="1,2,3,4,5")
    dataset = dataset.replace(items=dataset.items.assign(text="post"))
    perfect = held_out_from(dataset, np.eye(5)[dataset.codes.label][None])
    assert not perfect.wrong.any()
    assert term_errors([perfect], ["post"], ["4", "5"]).items["false negatives"].item() == 0


def test_an_aggregated_label_is_the_truth_where_there_are_no_votes():
    dataset = read("text,label\nhello,no\ngo away,yes\n", layout="aggregated").dataset
    shares, label = np.array([[0.1, 0.9]] * 2), np.ones(2, int)
    pool = pool_of(shares, shares, label)
    held_out = HeldOut(dataset, Prediction(pool, None))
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
