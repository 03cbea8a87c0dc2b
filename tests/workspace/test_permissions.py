"""Every change to a workspace passes `authorise`."""

import inspect
from typing import get_args

import pytest

from dissensus import (
    DissensusError,
    Policy,
    QueueSettings,
    SavedClustering,
    Settings,
    Workspace,
    cluster_annotators,
    read_judges,
)
from dissensus.workspace import permissions
from dissensus.workspace.home import Home

ACTIONS = get_args(permissions.Action)
ONLY_READ = {
    "datasets": (
        "check_free describe_import find fingerprints info load load_all names table "
        "renamed_labels unique_fingerprints unreadable versions"
    ),
    "clusterings": "all as_traits get is_shared job",
    "runs": "all check_free dataset_of export free_name get is_shared judges_on on unreadable",
    "policies": "all get",
    "queues": "all free_name get on run_of unreadable",
}


def files(folder):
    stored = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path: path.read_bytes() for path in stored if "sqlite-" not in path.name}


@pytest.mark.slow
def test_nothing_changes_for_someone_who_may_do_nothing(
    train, workspace, small, tmp_path, monkeypatch
):
    run, policy = train("majority"), Policy("offensive")
    camps = SavedClustering.of("camps", cluster_annotators(small, k=2))
    workspace.clusterings.save(small, camps)
    workspace.policies.save(run, "strict", policy)
    workspace.runs.export(run.name, tmp_path / "run")
    queue = workspace.queues.create("inbox", run)
    queue.decide(1, "ann", "fine")
    changes = {
        "datasets": {
            "save": ["other", small],
            "store": ["other", [small], {}],
            "exclude": [run.name, ["sim-01"], "A reason"],
            "adopt": ["other", small.only_items(small.items.index[:9])],
            "delete": [run.name],
        },
        "clusterings": {
            "save": [small, camps],
            "delete": [small, "camps"],
            "start_job": [small, small, "lean"],
        },
        "runs": {
            "start": ["other", run.name],
            "save_judge": ["other", run.name, read_judges(small, names=["sim-01"])[0]],
            "start_classifier": ["other", run.name, "some/classifier"],
            "estimate": [run.name, Settings()],
            "resume": [run.name],
            "load": [tmp_path / "run"],
            "delete": [run.name],
        },
        "policies": {"save": [run, "other", policy], "delete": [run, "strict"]},
        "queues": {
            "create": ["other", run],
            "add": ["inbox", small.items],
            "configure": ["inbox", QueueSettings()],
            "resume": ["inbox"],
            "drop_file": ["inbox"],
            "add_to_dataset": ["inbox"],
            "delete": ["inbox"],
        },
    }
    attempts = [
        (workspace.delete_copies, [run.name]),
        (workspace.clusterings.job(small, small, "lean").cancel, []),
        (run.cancel, []),
        (queue.cancel, []),
        (queue.decide, [2, "ann", "fine"]),
        (queue.escalate, [2, "ann"]),
        (queue.skip, [2, "ann"]),
        (queue.reopen, [1, "ann"]),
        (queue.log.take_name, ["ann", "a browser"]),
        (queue.log.keep, [2, "ann"]),
        (queue.log.undo, ["ann"]),
        (queue.log.claim, ["ann", queue.posts.index]),
    ]
    for name, methods in changes.items():
        store = getattr(workspace, name)
        public = {each for each, _ in inspect.getmembers(store, callable) if each[0] != "_"}
        assert public == {*methods, *ONLY_READ[name].split()}, "say whether the new method writes"
        attempts += [(getattr(store, method), arguments) for method, arguments in methods.items()]

    before = files(workspace.path)
    monkeypatch.setattr(workspace._home, "host", Home(tmp_path / "host"))
    monkeypatch.setattr(permissions, "NOT_FOR_VISITORS", dict.fromkeys(ACTIONS, "do anything"))
    for method, arguments in attempts:
        with pytest.raises(DissensusError, match="you can't do anything"):
            method(*arguments)
    assert files(workspace.path) == before
    assert not workspace.may("decide")


@pytest.mark.parametrize(
    ("role", "may"),
    [
        ("viewer", {"cluster"}),
        ("reviewer", {"cluster", "decide", "add file", "add posts"}),
        ("administrator", set(ACTIONS)),
    ],
)
def test_what_each_role_may_do(home, role, may):
    assert set(filter(Workspace(home, role=lambda: role).may, ACTIONS)) == may


@pytest.mark.slow
def test_what_an_administrator_opened_gives_others_no_rights(train, home):
    acting = ["administrator"]
    workspace = Workspace(home, role=lambda: acting[-1])
    queue = workspace.queues.create("inbox", train("majority"))
    acting.append("viewer")
    with pytest.raises(DissensusError, match="takes a reviewer, and you are signed in as a viewer"):
        queue.decide(1, "ann", "fine")


def test_an_owner_has_no_limits(home):
    size = {"items": 10**7, "labels": 10**8, "fits": 100}
    assert permissions.authorise(Home(home), "train", shared=True, **size) is None
