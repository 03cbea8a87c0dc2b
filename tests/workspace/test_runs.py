import errno
import json

import pandas as pd
import psutil
import pytest
from filelock import FileLock

from dissensus import DissensusError, Settings, Splitting, Workspace
from dissensus.workspace import trainer


@pytest.fixture
def start(workspace, small, tiny_encoder):
    workspace.datasets.save("small", small)
    yield lambda name, **more: workspace.runs.start(
        name, "small", Settings(encoder=tiny_encoder, **more)
    )
    for run in workspace.runs.all():
        run.cancel()


@pytest.fixture
def busy(workspace, start):
    """Keeps every job waiting, as another job would."""
    (workspace.path / "jobs").mkdir()
    with FileLock(workspace.path / "jobs" / "running.lock") as lock:
        yield lock


def test_a_run_reopens_and_predicts_without_its_dataset(workspace, start):
    scores = start("first").wait().evaluate()
    with pytest.raises(DissensusError, match="already a run"):
        start("first")
    workspace.datasets.delete("small")
    run = Workspace(workspace.path).runs.get("first")
    assert run.evaluate() == scores == run.evaluate(run.held_out().dataset)
    posts = pd.DataFrame({"text": ["insult " * 6, "", "friendly " * 6]}, index=[7, 7, 2])
    assert run.predict(posts)["prediction"].fillna("-").tolist() == ["offensive", "-", "fine"]


def test_a_cancelled_run_stops_and_frees_its_name(start, busy):
    run = start("r")
    assert run.status().state == "queued"
    run.cancel()
    with pytest.raises(DissensusError, match="was cancelled"):
        run.evaluate()
    assert start("r").status().state == "queued"


def test_a_killed_run_has_failed_and_the_next_goes_ahead(start, busy):
    killed, following = start("killed"), start("following", model="majority")
    psutil.Process(json.loads((killed.folder / "process.json").read_text())["pid"]).kill()
    with pytest.raises(DissensusError, match="ended unexpectedly"):
        killed.wait()
    busy.release()
    assert following.wait().status().state == "done"


def test_a_failure_in_the_child_reaches_the_user(workspace, start, busy):
    run = start("r")
    workspace.datasets.delete("small")
    busy.release()
    with pytest.raises(DissensusError, match='No dataset "small"'):
        run.wait()


def test_a_damaged_run_has_failed_and_can_be_deleted(workspace, start, busy):
    run = start("r")
    run.cancel()
    (run.folder / "status.json").write_text("{")
    assert (run.status().state, "damaged" in run.status().message) == ("failed", True)
    workspace.runs.delete("r")
    assert workspace.runs.all() == []


def test_a_failed_run_resumes_with_the_fits_that_it_had(workspace, train, monkeypatch):
    trials, real = [], trainer.run_trial

    def second_fails(*arguments, **options):
        trials.append(arguments[2].name)
        if len(trials) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments, **options)

    monkeypatch.setattr(trainer, "run_trial", second_fails)
    with pytest.raises(DissensusError, match="No space left"):
        train("majority", splitting=Splitting("k-fold", folds=2))
    assert workspace.runs.resume("majority").wait().evaluate().items == 400
    assert trials == ["0", "1", "1"]
    with pytest.raises(DissensusError, match="is done"):
        workspace.runs.resume("majority")
