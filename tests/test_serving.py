import asyncio
import os
import select
import socket
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import streamlit

from dissensus import DissensusError, SavedClustering, Settings, Splitting, cluster_annotators
from dissensus.server.middleware import ThisMachineOnly, _on_this_server
from dissensus.server.sign_in import SignIn
from dissensus.server.workshop import Workshop
from dissensus.workspace import demo
from dissensus.workspace.status import Job
from tests.conftest import ROOT
from tests.helpers import sign_in_file


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example.org"])
def test_an_open_server_is_refused_before_it_listens(cli, host):
    assert "--sign-in FILE" in cli.error("serve", "--host", host)


@pytest.mark.slow
def test_it_is_refused_too_when_streamlit_is_started_directly():
    script = (
        "import asyncio, streamlit.config as config; config.set_option('server.address', '::');"
        "from pages.widgets.entry import lifespan; asyncio.run(lifespan(None).__aenter__())"
    )
    ended = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert "anyone on the network" in ended.stderr


@pytest.mark.parametrize(
    ("email", "verified", "refusal"),
    [
        ("Ann@Example.org", True, None),
        ("anyone@team.example", "true", None),
        ("ann@example.org", False, "hasn't verified"),
        ("ann@example.org", None, "hasn't verified"),
        ("bo@example.org", True, "not on this server's list"),
        ("x@notteam.example", True, "not on this server's list"),
        ("x@elsewhere.example@team.example", True, "not on this server's list"),
        (None, True, "no email"),
    ],
)
def test_who_is_admitted(tmp_path, email, verified, refusal):
    rules = SignIn.read(sign_in_file(tmp_path, ["ann@example.org", "@team.example"]))
    claims = {"email": email, "email_verified": verified}
    if refusal:
        with pytest.raises(DissensusError, match=refusal):
            rules.admit(claims)
    else:
        assert rules.admit(claims) == (email.lower(), "administrator")


ROLES = """
administrators = ["boss@team.example", "id:00u1"]
reviewers = ["@team.example", "group:Moderators"]
viewers = ["intern@team.example"]
"""


def with_roles(folder, roles=ROLES):
    path = sign_in_file(folder, ["@partner.example"])
    path.write_text(path.read_text() + roles, encoding="utf-8-sig")
    return SignIn.read(path)


@pytest.mark.parametrize(
    ("claims", "role"),
    [
        ({"email": "boss@team.example", "email_verified": True}, "administrator"),
        ({"email": "anyone@team.example", "xms_edov": True}, "reviewer"),
        ({"email": "intern@team.example", "email_verified": True}, "viewer"),
        ({"email": "x@partner.example", "email_verified": True}, "viewer"),
        ({"sub": "00u1"}, "administrator"),
        ({"sub": "pairwise", "oid": "00u1", "preferred_username": "a@b.example"}, "administrator"),
        ({"sub": "2", "email": "boss@team.example", "groups": ["Moderators"]}, "reviewer"),
        ({"sub": "2", "email": "boss@team.example"}, None),
        ({"sub": "2", "preferred_username": "boss@team.example", "email_verified": True}, None),
    ],
)
def test_roles_rest_only_on_what_people_cannot_set_themselves(tmp_path, claims, role):
    if role:
        assert with_roles(tmp_path).admit(claims).role == role
    else:
        with pytest.raises(DissensusError, match='list you as "id:2"'):
            with_roles(tmp_path).admit(claims)


def test_namesakes_without_an_address_stay_apart(tmp_path):
    claims = {"name": "Ann", "groups": "Moderators"}
    assert len({with_roles(tmp_path).admit(claims | {"sub": n}).name for n in "12"}) == 2


def test_a_misspelt_role_makes_nobody_an_administrator(tmp_path):
    with pytest.raises(DissensusError, match='Did you mean "reviewers"'):
        with_roles(tmp_path, 'reviewer = ["@team.example"]')
    for misplaced in (
        'administrator = "a@b.example"',
        "[roles]",
        "[dissensus.roles]",
        "[x]\nviewers = []",
    ):
        with pytest.raises(DissensusError, match="administrators"):
            with_roles(tmp_path, misplaced)


@pytest.mark.parametrize(
    ("server", "client", "passes"),
    [
        ("127.0.0.1", "127.0.0.1", True),
        ("::ffff:127.0.0.1", "::1", True),
        ("192.0.2.1", "192.0.2.2", False),
        ("127.0.0.1", "192.0.2.2", False),  # as forwarded by a proxy
    ],
)
@pytest.mark.parametrize("kind", ["http", "websocket"])
def test_without_sign_in_each_request_must_be_local(kind, server, client, passes):
    reached, sent = [], []

    async def app(*request):
        reached.append(request)

    async def send(message):
        sent.append(message)

    scope = {"type": kind, "server": (server, 8501), "client": (client, 50000)}
    asyncio.run(ThisMachineOnly(app)(scope, None, send))
    assert (bool(reached), bool(sent)) == (passes, not passes)


@pytest.mark.parametrize("link", ["//x.example/a", "https://x.example//a", "/%2F%5Cx.example"])
def test_a_sign_in_returns_to_this_server_only(link):
    assert _on_this_server(link)[:2] not in ("//", "/\\")
    assert _on_this_server(link).startswith("/")


def test_a_sign_in_file_is_checked_at_the_start(cli, tmp_path):
    assert "needs a list" in cli.error("serve", "--sign-in", sign_in_file(tmp_path, []))
    (tmp_path / "bare.toml").write_text("[auth]\nclient_id = 'x'")
    assert "lacks redirect_uri" in cli.error("serve", "--sign-in", tmp_path / "bare.toml")
    assert "No such file" in cli.error("serve", "--sign-in", tmp_path / "none.toml")


@pytest.mark.slow
def test_visitors_share_the_demo_and_nothing_else(train, workspace, small, tiny_encoder):
    demo = workspace.datasets.load("demo")
    private, shared = train("majority"), train("majority", demo)
    workspace.clusterings.save(demo, SavedClustering.of("camps", cluster_annotators(demo, k=2)))
    workshop = Workshop.open(workspace)
    ann, bo = workshop.workspace_of("a"), workshop.workspace_of("b")
    ann.datasets.save("mine", small)
    ann.queues.create("mine", ann.runs.get(shared.name)).decide(1, "ann", "fine")
    assert (bo.datasets.names(), bo.queues.all()) == (["demo"], [])
    assert [run.name for run in bo.runs.all()] == [shared.name]
    assert [saved.name for saved in bo.clusterings.all(demo)] == ["camps"]
    assert workshop.workspace_of("a").datasets.names() == ["demo", "mine"]

    many = pd.DataFrame({"text": ["x"] * 5001})
    for refused in (
        lambda: bo.runs.delete(shared.name),
        lambda: bo.clusterings.delete(demo, "camps"),
        lambda: bo.runs.load(private.folder),
        lambda: bo.runs.estimate("demo", Settings()),
        lambda: bo.runs.start("x", "demo", Settings(encoder=tiny_encoder)),
        lambda: bo.runs.start("x", "demo", Settings(fine_tune=True)),
        lambda: bo.runs.start("x", "demo", splitting=Splitting("k-fold")),
        lambda: bo.queues.create("x", bo.runs.get(shared.name), many),
    ):
        with pytest.raises(DissensusError, match="In a workshop you can't"):
            refused()

    os.utime(ann.path, (0, 0))
    workshop.sweep()
    assert (ann.path.exists(), bo.path.exists()) == (False, True)
    workshop.close()
    assert not workshop.folder.exists()
    assert len(workspace.runs.all()) == 2


def test_one_visitor_cannot_fill_the_line(workspace, monkeypatch):
    monkeypatch.setattr(Job, "start", lambda *arguments: None)
    ann = Workshop.open(workspace).workspace_of("a")
    for name in "abc":
        ann.runs.start(name, "demo")
    with pytest.raises(DissensusError, match="more than 3 jobs"):
        ann.runs.start("d", "demo")


def test_what_a_killed_workshop_left_is_removed_by_the_next(workspace):
    left = workspace.path / "workshops" / "1_-99.0" / "x"
    left.mkdir(parents=True)
    Workshop.open(workspace)
    assert not left.parent.exists()


@pytest.mark.slow
def test_prepare_trains_each_model_once_and_then_no_hub_is_asked(
    cli, workspace, small, inline_jobs, monkeypatch
):
    few = small.only_items(small.items.index[:100])
    monkeypatch.setattr("dissensus.workspace.datasets.demo_dataset", lambda: few)
    monkeypatch.setattr(demo, "SEEDS", {"multi-task": 1})
    assert cli.json("prepare")["runs"] == cli.json("prepare")["runs"] == ["demo multi-task"]
    assert [run.status().state for run in workspace.runs.all()] == ["done"]
    assert [saved.name for saved in workspace.clusterings.all(few)] == ["camps"]

    with socket.create_server(("127.0.0.1", 0)) as hub:  # which never answers
        online = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
        online["HF_ENDPOINT"] = f"http://127.0.0.1:{hub.getsockname()[1]}"
        command = [sys.executable, "-m", "dissensus", "highlight", "demo multi-task", "New words"]
        subprocess.run(command, env=online, check=True)
        assert select.select([hub], [], [], 0)[0] == []


def test_the_script_that_the_frame_preloads_is_still_in_streamlit():
    assert list((Path(streamlit.__file__).parent / "static/static/js").glob("PlotlyChart.*.js"))
