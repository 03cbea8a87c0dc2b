import errno
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import psutil
import pytest
from filelock import FileLock

from dissensus import DissensusError, Settings, Splitting, Workspace
from dissensus.jobs import training, worker
from dissensus.jobs.process import AT_ONCE
from dissensus.models.neural.architecture import Architecture
from dissensus.review.policy import Policy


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


@pytest.mark.slow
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
    run.cancel()
    assert start("r", seed=1).spec.settings.seed == 1


@pytest.mark.slow
def test_a_killed_run_has_failed_and_the_next_goes_ahead(start, busy):
    killed, following = start("killed"), start("following", model="majority")
    psutil.Process(json.loads((killed.folder / "process.json").read_text())["pid"]).kill()
    with pytest.raises(DissensusError, match="ended unexpectedly"):
        killed.wait()
    busy.release()
    assert following.wait().status().state == "done"


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_failed_run_resumes_with_the_fits_that_it_had(
    workspace, train, tiny_encoder, monkeypatch
):
    trials, real = [], training.fit_and_evaluate

    def second_fails(*arguments, **options):
        trials.append(arguments[2].name)
        if len(trials) == 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments, **options)

    monkeypatch.setattr(training, "fit_and_evaluate", second_fails)
    with pytest.raises(DissensusError, match="No space left"):
        train("majority", splitting=Splitting("k-fold", folds=2))
    with pytest.raises(DissensusError, match="part of it is trained"):
        workspace.runs.start("majority", "majority", Settings(encoder=tiny_encoder))
    assert workspace.runs.resume("majority").wait().evaluate().items == 400
    assert trials == ["0", "1", "1"]
    with pytest.raises(DissensusError, match="is done"):
        workspace.runs.resume("majority")


@pytest.mark.slow
def test_pieces_without_a_text_keep_their_columns_but_a_whole_file_is_refused(train, cli, tmp_path):
    run, blank = train("majority"), pd.DataFrame({"text": ["", " "]})
    pieces = [blank, pd.DataFrame({"text": ["insult", ""]})]
    none, some = run.predict_pieces(pieces, policy=Policy(["offensive"]))
    assert none.dtypes.to_dict() == some.dtypes.to_dict()
    assert none.drop(columns="text").isna().all(axis=None)
    assert run.predict(blank.head(0)).columns.equals(run.predict(blank).columns)
    blank.assign(id=[1, 2]).to_csv(file := tmp_path / "blank.csv", index=False)
    assert "text is empty" in cli.error("predict", run.name, file, "--out", tmp_path / "out.csv")


@pytest.mark.slow
def test_a_frozen_majority_run_is_its_own_baseline(train, monkeypatch):
    fitted, real = [], Architecture.fit_weights

    def counting(*arguments, **options):
        fitted.append(arguments[1].folder.name)
        return real(*arguments, **options)

    monkeypatch.setattr(Architecture, "fit_weights", counting)
    own, other = (train("majority", epochs=epochs).fits()[0] for epochs in (None, 2))
    assert fitted == ["model", "model", "baseline"]
    assert own.card("baseline") == other.card("baseline")
    weights = "baseline/members/0/weights.safetensors"
    assert (own.folder / weights).read_bytes() == (other.folder / weights).read_bytes()


@pytest.mark.slow
def test_the_traits_are_tested_once_a_run(train):
    run = train("aware", splitting=Splitting("k-fold", folds=2), epochs=2)
    assert [(fit.folder / "trait-tests.parquet").exists() for fit in run.fits()] == [True, False]
    assert all(len(fit.explained().rationale.weight) for fit in run.fits())


@pytest.mark.slow
def test_train_takes_an_earlier_version(workspace, small, tiny_encoder, inline_jobs, cli):
    workspace.datasets.save("d", small)
    workspace.datasets.save("d", small.only_items(small.items.index[:200]), new_version=True)
    options = "--model", "majority", "--encoder", tiny_encoder
    cli.json("train", "d", "--name", "r", "--version", 1, *options)
    assert workspace.runs.get("r").spec.fingerprint == small.fingerprint


@pytest.mark.parametrize("at_once", [1, 2])
def test_only_so_many_jobs_run_at_once(tmp_path, monkeypatch, at_once):
    monkeypatch.setenv(AT_ONCE, str(at_once))
    together, running, most = threading.Barrier(at_once, timeout=60), set(), []

    def job(ticket):
        with worker._turn(tmp_path, ticket):
            running.add(ticket)
            together.wait()
            most.append(len(running))
            together.wait()
            running.remove(ticket)

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(job, "1234"))
    assert most == [at_once] * 4
