"""A queue that is fed through a policy, and the checks on it. Its run is an outside judge."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dissensus import DissensusError, Policy, QueueSettings, View, read_judges
from dissensus.findings.quality import breaches, guarantee_status, rate_findings
from dissensus.review.quality import live_rates
from dissensus.review.queue import QueueFilter
from dissensus.workspace import arrivals
from dissensus.workspace.report import report_html

LOW, MIDDLE, HIGH = 0.0, 0.5, 1.0


@pytest.fixture
def run(workspace, small, inline_jobs):
    dataset = small.replace(items=small.items.assign(vendor=small.vote_shares()["offensive"]))
    workspace.datasets.save("d", dataset)
    run = workspace.runs.save_judge("vendor", "d", read_judges(dataset, names=["vendor"])[0])
    workspace.policies.save(run, "p", Policy("offensive", max_missed=0.1, max_wrongful=0.1))
    return run


def posts(*scores, start=0):
    numbers = range(start, start + len(scores))
    return pd.DataFrame({"id": numbers, "text": [f"post {n}" for n in numbers], "vendor": scores})


def queue_of(workspace, run, table, **settings):
    settings = QueueSettings("p", **{"sample": 0, "second_opinions": None} | settings)
    return workspace.queues.create("inbox", run, table, settings=settings).wait()


def test_only_what_the_policy_sends_is_held_and_no_post_twice(workspace, run, cli, tmp_path):
    posts(LOW, MIDDLE, HIGH, "refused", 50).to_csv(file := tmp_path / "posts.csv", index=False)
    command = "queue", "vendor", file, "--name=inbox"
    added = cli.json(*command, "--policy=p", "--sample=0")["added"]
    assert added == {"allow": 1, "review": 3, "remove": 1, "held": 3, "repeats": 0}
    queue = workspace.queues.get("inbox")
    assert queue.posts["unfamiliar"].to_dict() == {2: False, 4: True, 5: True}

    later = pd.concat([posts(LOW, MIDDLE), posts(MIDDLE, start=9), posts(MIDDLE, start=9)])
    later.assign(views=7).rename(columns={"text": "comment"}).to_csv(file, index=False)
    assert "Left out 3 posts that the queue already had" in cli.text(*command, "--append")
    assert queue.posts.index.tolist() == [2, 4, 5, 6]
    everything = queue.ranked().sort_index()
    assert everything["action"].tolist()[:3] == ["allow", "review", "remove"]
    assert everything.loc[6, ["text", "views"]].tolist() == ["post 9", "7"]
    with pytest.raises(DissensusError, match="no post 1 to review"):
        queue.decide(1, "ann", "fine")
    with pytest.raises(DissensusError, match='must bring its answer, in a column "vendor"'):
        workspace.queues.add("inbox", later.drop(columns="vendor"))


def test_a_full_queue_refuses_a_file_whole(workspace, run, monkeypatch):
    queue = queue_of(workspace, run, posts(MIDDLE))
    monkeypatch.setattr(arrivals, "MOST_QUEUED", 2)
    with pytest.raises(DissensusError, match="Start a new queue"):
        workspace.queues.add("inbox", posts(LOW, LOW, start=1))
    assert queue.arrivals.count() == 1


def test_the_desk_can_go_by_a_column_but_the_sample_comes_in_any_order(workspace, run):
    queue = queue_of(workspace, run, posts(*[MIDDLE] * 4).assign(views=["9", "1,200", None, "30"]))
    assert queue.order(QueueFilter.by("views")).tolist() == [2, 4, 1, 3]
    workspace.queues.configure("inbox", replace(queue.settings, sample=0.3))
    workspace.queues.add("inbox", posts(*[MIDDLE, LOW] * 500, start=4))
    by_harm = queue.posts.loc[queue.order(QueueFilter("harm"))]
    allowed = np.flatnonzero(by_harm["action"] == "allow")
    assert 90 < len(allowed) < 210
    assert 0.35 < allowed.mean() / len(by_harm) < 0.75  # and not at the end


def test_which_decisions_get_a_second_opinion_and_both_labels_are_kept(workspace, run):
    table = posts(LOW, LOW, MIDDLE)
    queue = queue_of(workspace, run, table, sample=1, second_opinions=0, reasons=["slur"])
    for post, label in {1: "fine", 2: "offensive", 3: "fine"}.items():
        queue.decide(post, "ann", label)
    assert queue.log.standing()["state"].to_dict() == {1: "decided", 2: "proposed", 3: "proposed"}
    queue.decide(2, "bo", "fine")
    queue.decide(2, "cy", "offensive", was="escalated", reason="slur")
    row = queue.decisions().loc[2]
    assert row[["first_decision", "second_decision", "decision", "reason"]].tolist() == [
        "offensive", "fine", "offensive", "slur",
    ]  # fmt: skip
    assert queue.outcomes()["decision"].dropna().to_dict() == {1: "fine", 2: "offensive"}
    assert queue.oversight().reviewers.annotations["annotator"].tolist() == ["ann", "bo"]
    workspace.queues.add_to_dataset("inbox")
    assert workspace.datasets.load("d").votes().loc[f"{queue.tag} #2"].tolist() == [1, 2]
    with pytest.raises(DissensusError, match='No reason "spam"'):
        queue.decide(3, "bo", "fine", reason="spam")


@pytest.mark.slow
def test_a_broken_guarantee_is_told_and_reported(workspace, run, cli):
    queue = queue_of(workspace, run, posts(*[LOW] * 8, *[HIGH] * 8), sample=1)
    for post in queue.posts.index:
        queue.decide(post, "a name to withhold", "offensive" if post > 4 else "fine")
    live = cli.json("decisions", "inbox")["live"]
    rates = [live[name]["value"] for name in ("missed", "wrongful", "prevalence")]
    assert (rates, live["guarantee_broken"]) == (pytest.approx([4 / 12, 0, 12 / 16]), True)

    workspace.policies.save(run, "stricter", Policy("offensive", allow_below=0))
    workspace.queues.configure("inbox", replace(queue.settings, policy="stricter"))
    assert queue.oversight().recent.rates.posts.sum() == 0
    report = report_html(workspace, View("d"))
    for said in ("stricter", "misses about 33% of the violations", "received 16 posts"):
        assert said in report
    assert "a name to withhold" not in report


def simulated_rates(rng, missed_rate):
    """A team that decides the sample, and of the other reviews only the likeliest violations."""
    sizes = pd.Series({"allow": 8000, "review": 1500, "remove": 500})
    chances = {"allow": missed_rate, "review": 0.4, "remove": 0.92}
    table = pd.DataFrame({"action": sizes.index.repeat(sizes)})
    truth = rng.random(len(table)) < table["action"].map(chances)
    share = np.where(rng.random(len(table)) < 0.5, 0.02, 0.1)  # the settings changed
    sampled, review = rng.random(len(table)) < share, table["action"] == "review"
    decided = sampled | (review & (rng.random(len(table)) < 0.1 + 0.5 * truth))
    held = table.assign(
        weight=sampled / share, violation=truth.astype(float).where(decided), final=decided
    )
    by_action = truth.groupby(table["action"]).sum()
    actual = by_action["allow"] / truth.sum(), 1 - by_action["remove"] / 500, truth.mean()
    return live_rates(sizes, held[sampled | review]), actual


@pytest.mark.slow
def test_live_intervals_cover_the_truth_and_only_a_real_breach_warns():
    rng, policy = np.random.default_rng(0), Policy("offensive", max_missed=0.15, max_wrongful=0.1)
    trials = [simulated_rates(rng, 0.02) for _ in range(100)]
    for place, name in enumerate(["missed", "wrongful", "prevalence"]):
        value, low, high = np.array([getattr(rates, name) for rates, _ in trials]).T
        actual = np.array([truth[place] for _, truth in trials])
        assert np.mean((low <= actual) & (actual <= high)) >= 0.9
        assert value.mean() == pytest.approx(actual.mean(), abs=3 * value.std() / len(value) ** 0.5)
    assert sum(bool(breaches(rates, policy)) for rates, _ in trials) <= 5
    assert breaches(simulated_rates(rng, 0.1)[0], policy)


def test_a_filter_leaves_out_the_sample(workspace, run):
    queue = queue_of(workspace, run, posts(*[MIDDLE] * 40), sample=0.5)
    unsampled = queue.posts.index[~queue.posts["sampled"]].tolist()
    assert queue.order(QueueFilter(words="post")).tolist() == unsampled
    assert len(unsampled) < len(queue.order(QueueFilter())) == 40


def test_neither_reopening_nor_escalating_gets_round_a_second_opinion(workspace, run):
    queue = queue_of(workspace, run, posts(MIDDLE, MIDDLE, MIDDLE), second_opinions=1)
    queue.decide(1, "ann", "fine")
    queue.decide(1, "bo", "offensive")
    queue.reopen(1, "ann")
    for reviewer in ("bo", "ann"):
        queue.decide(1, reviewer, "fine")
    assert queue.oversight().reviewers.annotations["label"].tolist() == ["fine", "offensive"]

    queue.decide(2, "ann", "fine")
    assert queue.log.action(queue.skip(2, "bo")) == "skipped"  # and not the post's own state
    queue.escalate(2, "bo")
    with pytest.raises(DissensusError, match="needs someone else"):
        queue.decide(2, "ann", "fine", was="escalated")
    queue.escalate(3, "ann")
    queue.decide(3, "ann", "fine", was="escalated")
    assert queue.log.standing().at[3, "state"] == "proposed"


def test_first_opinions_alone_raise_no_warning(workspace, run):
    queue = queue_of(workspace, run, posts(*[LOW] * 4), sample=1, second_opinions=0)
    for reviewer, warns in {"ann": False, "bo": True}.items():
        for post in queue.posts.index:
            queue.decide(post, reviewer, "offensive")
        policy, rates, _ = queue.oversight().recent
        assert (rates.missed.value, bool(breaches(rates, policy))) == (1, warns)


@pytest.mark.slow
def test_the_report_has_a_policy_before_any_check_and_after_a_new_version(workspace, run):
    queue = queue_of(workspace, run, posts(MIDDLE))
    assert "at most 10% of the violations" in report_html(workspace, View("d"))
    queue.decide(1, "ann", "fine")
    workspace.queues.add_to_dataset("inbox")
    assert "test posts, this policy sends" in report_html(workspace, View("d"))


def rates_with(violation):
    """Nine posts for each action, all of them sampled."""
    actions = pd.Series(["allow", "review", "remove"] * 9)
    held = pd.DataFrame({"action": actions, "weight": 1.0, "violation": violation, "final": True})
    return live_rates(actions.value_counts(), held)


def test_rates_have_no_range_when_every_post_was_checked():
    violation = np.r_[[1.0] * 3, [0.0] * 24]
    said = list(map(str, rate_findings(rates_with(violation))))
    assert said[-1] == "Reviewers would flag about 11% of all 27 posts."
    assert not any("% to " in sentence for sentence in said)
    violation[-9:] = np.nan
    assert all("% to " in str(each) for each in rate_findings(rates_with(violation)))


def test_ceilings_in_the_same_state_share_a_sentence():
    policy = Policy("offensive", max_missed=0.2, max_wrongful=0.1)
    assert str(guarantee_status(rates_with(np.nan), policy)).startswith(
        "It is too early to tell if the policy keeps its ceilings of 20% on missed violations and "
        "10% on wrongful removals. The answer"
    )
