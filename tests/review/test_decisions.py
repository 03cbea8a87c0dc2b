import sqlite3
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from dissensus import DissensusError
from dissensus.workspace import decisions
from dissensus.workspace.decisions import DECIDED, ESCALATED, REOPENED, SKIPPED, WAITING, Decisions
from dissensus.workspace.home import Home

ORDER = np.array([3, 1, 2])


@pytest.fixture
def log(tmp_path, home):
    log = Decisions(tmp_path / "a?b #1.sqlite", "my run", Home(home))
    log.create()
    return log


def step(log, post, reviewer, action=DECIDED, was=WAITING):
    log.record(
        post, reviewer, action, was=was, label="hate" if action == DECIDED else None, note=""
    )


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
    assert log.claim("bo", ORDER, keep=3) == 1
    with pytest.raises(DissensusError, match="ann has that post now"):
        step(log, 3, "bo")
    monkeypatch.setattr(decisions, "CLAIM_SECONDS", -1)
    log.claim("ann", ORDER, keep=3)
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
    assert log.undo("ann")["post"] == 2  # not her escalation, which Bo has answered
    log.undo("bo")
    assert log.standing()["state"].to_dict() == {1: ESCALATED}
    log.undo("ann")
    assert log.standing().empty
    with pytest.raises(DissensusError, match="no step"):
        log.undo("ann")
    assert log.history()["undoes"].dropna().tolist() == [1, 3, 2]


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
