import sqlite3
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from dissensus import DissensusError
from dissensus.workspace import decisions
from dissensus.workspace.decisions import (
    DECIDED,
    ESCALATED,
    PROPOSED,
    REOPENED,
    SKIPPED,
    WAITING,
    Decisions,
    Step,
)
from dissensus.workspace.home import Home
from dissensus.workspace.queue_file import QueueFile

ORDER = np.array([3, 1, 2])


@pytest.fixture
def log(tmp_path, home):
    file = QueueFile(tmp_path / "a?b #1.sqlite", Home(home), fill=pytest.fail)
    file.create()
    return Decisions(file, "my run", str.__eq__)


def step(log, post, reviewer, action=DECIDED, was=WAITING, label="hate", **more):
    label = label if action in (DECIDED, PROPOSED) else None
    return log.record(Step(post, reviewer, action, label), was=was, **more)


def test_reviewers_at_once_decide_every_post_exactly_once(log):
    def work(reviewer):
        while (post := log.claim(reviewer, np.arange(60))) is not None:
            step(log, post, reviewer)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, "abcd"))
    assert sorted(log.history()["post"]) == list(range(60))
    assert set(log.standing()["run"]) == {"my run"}


def test_a_claim_holds_until_it_expires_and_nobody_is_overwritten(log, monkeypatch):
    assert [log.claim(name, ORDER) for name in ("ann", "bo")] == [3, 1]
    assert log.keep(3, "bo") == "ann has that post now"
    with pytest.raises(DissensusError, match="ann has that post now"):
        step(log, 3, "bo")
    monkeypatch.setattr(decisions, "CLAIM_SECONDS", -1)
    assert not log.keep(3, "ann")
    assert log.claim("bo", ORDER) == 3
    step(log, 3, "bo")
    with pytest.raises(DissensusError, match="bo has decided that post, so nothing was saved"):
        step(log, 3, "ann")
    assert log.standing()["reviewer"].to_dict() == {3: "bo"}


def test_a_skipped_post_goes_last_for_that_reviewer_alone(log):
    seen = []
    for _ in range(5):
        seen.append(log.claim("ann", ORDER))
        step(log, seen[-1], "ann", SKIPPED)
    assert seen == [3, 1, 2, 3, 1]
    assert log.claim("bo", ORDER) == 3
    assert log.standing().empty


def test_escalations_have_their_own_queue_and_undo_goes_step_by_step(log):
    step(log, 2, "ann")
    step(log, 1, "ann", ESCALATED)
    assert log.claim("bo", ORDER, ESCALATED) == 1
    assert log.claim("cy", ORDER, ESCALATED) is None
    step(log, 1, "bo", was=ESCALATED)
    with pytest.raises(DissensusError, match="bo has decided post 1 since"):
        log.undo("ann")  # and her step before that stands
    log.undo("bo")
    assert log.standing()["state"].to_dict() == {1: ESCALATED, 2: DECIDED}
    assert [log.undo("ann")["post"] for _ in range(2)] == [1, 2]
    assert log.standing().empty
    with pytest.raises(DissensusError, match="no step"):
        log.undo("ann")
    assert log.history()["undoes"].dropna().tolist() == [3, 2, 1]


def test_undoing_one_event_twice_takes_back_no_other(log):
    step(log, 2, "ann")
    event = step(log, 1, "ann")
    log.undo("ann", event)
    with pytest.raises(DissensusError, match="no step"):
        log.undo("ann", event)
    assert log.standing().index.tolist() == [2]


def test_a_second_reviewer_confirms_or_disputes_and_only_a_third_settles(log):
    for post in (3, 1):
        step(log, post, "ann", PROPOSED)
    assert log.claim("ann", ORDER) == 2
    with pytest.raises(DissensusError, match="needs someone else"):
        step(log, 3, "ann")
    for label in ("hate", "fine"):
        step(log, log.claim("bo", ORDER), "bo", label=label)
    assert log.standing()["state"].to_dict() == {3: DECIDED, 1: "disputed"}
    assert [log.claim(name, ORDER, ESCALATED) for name in ("ann", "bo", "cy")] == [None, None, 1]
    step(log, 1, "cy", was=ESCALATED, label="fine")
    assert log.standing().loc[1, ["state", "label"]].tolist() == [DECIDED, "fine"]
    assert log.opinions(1)[["reviewer", "label", "action"]].to_numpy().tolist() == [
        ["ann", "hate", "proposed"],
        ["bo", "fine", "disputed"],
        ["cy", "fine", "settled"],
    ]
    step(log, 1, "ann", REOPENED, was=DECIDED)
    assert log.opinions(1).empty


def test_a_late_decision_is_one_second_opinion(log):
    step(log, 3, "ann")
    assert [log.takes_second_opinion(3, name) for name in ("ann", "bo")] == [False, True]
    step(log, 3, "bo", late=True)
    assert log.opinions()["action"].tolist() == [DECIDED, "confirmed"]
    with pytest.raises(DissensusError, match="bo has decided"):
        step(log, 3, "cy", late=True)


def test_a_typed_name_belongs_to_one_browser_until_it_is_shared(log):
    tries = [("Ann", "first"), ("ann", "second"), ("Ann", "first")]
    assert [log.take_name(*each) for each in tries] == [True, False, True]
    log.take_name("ann", "second", share=True)
    assert all(log.take_name(*each) for each in tries)


def test_a_reopened_post_waits_again(log):
    step(log, 3, "ann")
    step(log, 3, "bo", REOPENED, was=DECIDED)
    assert log.claim("cy", ORDER) == 3


def test_the_log_only_grows_and_a_damaged_one_is_not_taken_for_empty(log, tmp_path):
    step(log, 3, "ann")
    path = next(tmp_path.glob("*.sqlite"))
    database = sqlite3.connect(path)
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        database.execute("DELETE FROM events")
    database.close()
    path.write_bytes(b"?" * 5000)
    with pytest.raises(DissensusError, match="not a database"):
        log.standing()
    path.unlink()
    with pytest.raises(DissensusError, match="unable to open"):
        log.standing()
