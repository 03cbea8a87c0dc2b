"""`dissensus api`, on a real socket on loopback."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httplib2
import httpx
import pandas as pd
import pytest
import uvicorn
from googleapiclient import discovery
from googleapiclient.errors import HttpError

from dissensus import Policy, Settings, Workspace
from dissensus.jobs import worker
from dissensus.server.api import batching, create_app, guard
from dissensus.server.api.messages import LARGEST_BODY, MOST_POSTS, Refusal
from dissensus.server.api.service import Service
from dissensus.workspace.status import Job

pytestmark = pytest.mark.slow

KEY, ANALYZE = "a secret key", "/v1alpha1/comments:analyze"
TOXICITY = {"requestedAttributes": {"TOXICITY": {}}}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, small, tiny_encoder):
    workspace = Workspace(tmp_path_factory.mktemp("api"))
    workspace.datasets.save("d", small)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            Job, "start", lambda _, work, home, *more: worker.main(work, home, "0", *more)
        )
        for name, model in (("run", "pooled"), ("other", "majority")):
            run = workspace.runs.start(
                name, "d", Settings(model=model, encoder=tiny_encoder)
            ).wait()
            workspace.policies.save(run, "all", Policy("offensive", allow_below=0, remove_from=1))
    return workspace


@pytest.fixture
def serve(workspace):
    def serve(*runs, keys=(KEY,), **options):
        app = create_app(Service(workspace, runs or ["run"], **options), keys)
        config = uvicorn.Config(app, log_config=None, log_level="error", access_log=False)
        server = uvicorn.Server(config)
        listening = socket.create_server(("127.0.0.1", 0))
        (thread := threading.Thread(target=server.run, args=[[listening]])).start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        address = f"http://127.0.0.1:{listening.getsockname()[1]}"
        headers = {"Authorization": f"Bearer {KEY}"} if keys else {}
        client = httpx.Client(base_url=address, headers=headers, timeout=60, trust_env=False)
        return stack.enter_context(client)

    with ExitStack() as stack:
        yield serve


def files_of(workspace):
    return {path: path.read_bytes() for path in workspace.path.rglob("*") if path.is_file()}


def test_scores_are_those_of_predict_and_nothing_is_kept(serve, workspace, small):
    texts = [f"{text} again" for text in small.items["text"].head(40)]
    posts = [{"text": text, "id": n} for n, text in enumerate([*texts, " "])]
    posts[0]["annotator"] = small.annotators.index[0]
    client, before = serve(), files_of(workspace)

    def ask(*some):
        return client.post("/v1/score", json={"posts": some, "policy": "all"}).json()["posts"]

    together = pd.DataFrame(ask(*posts))
    with ThreadPoolExecutor(16) as pool:
        apart = pd.DataFrame(post for reply in pool.map(ask, posts) for post in reply)
    assert files_of(workspace) == before
    run = workspace.runs.get("run")
    with pytest.warns(UserWarning, match="reply to"):
        expected = run.predict(pd.DataFrame(posts), policy=workspace.policies.get(run, "all"))
    for table in (together, apart):
        assert set(table) == set(expected)
        assert table["prediction"].fillna("").tolist() == expected["prediction"].fillna("").tolist()
        for name in ("id", "probability", "uncertainty", "doubt", "harm"):
            assert table[name].tolist() == pytest.approx(
                expected[name].tolist(), abs=1e-3, nan_ok=True
            )


def test_a_reply_that_is_sent_again_loses_no_field(serve):
    post = {"text": "a post", "prediction": "second", "prediction (input)": "first"}
    [reply] = serve().post("/v1/score", json={"posts": [post]}).json()["posts"]
    assert reply["prediction (input)"] == "first"
    assert reply["prediction (input) (input)"] == "second"


def test_a_post_is_stored_once_and_only_when_asked(serve, workspace):
    client, post = serve(), {"text": "a post", "id": "007", "views": 12}
    asked = {"posts": [post], "queue": "inbox", "policy": "all"}
    client.post("/v1/score", json=asked | {"doNotStore": True}).raise_for_status()
    assert workspace.queues.on("d") == []
    replies = [client.post("/v1/score", json=asked).json()["posts"][0] for _ in range(2)]
    assert [(each["post"], each["repeat"]) for each in replies] == [(1, False), (1, True)]
    for text, more in {
        "kept": {},
        "no": {"doNotStore": True},
        "nor": {"do_not_store": True},
    }.items():
        body = {"comment": {"text": text}} | TOXICITY | more
        client.post(ANALYZE, params={"queue": "inbox"}, json=body).raise_for_status()
    stored = workspace.queues.get("inbox").ranked().sort_index()
    assert stored["text"].tolist() == ["a post", "kept"]
    assert stored.loc[1, ["id", "views"]].tolist() == ["007", "12"]
    workspace.queues.delete("inbox")


def test_googles_own_client_works(serve):
    client = serve("run", "other", attributes={"TOXICITY": "run", "INSULT": "other"})

    def comments(key):
        return discovery.build(
            "commentanalyzer",
            "v1alpha1",
            http=httplib2.Http(proxy_info=None),
            developerKey=key,
            discoveryServiceUrl=f"{client.base_url}/$discovery/rest?version=v1alpha1",
            static_discovery=False,
            cache_discovery=False,
        ).comments()

    text = "Nice day 😀. Get lost!"
    wanted = {"TOXICITY": {}, "INSULT": {"scoreThreshold": 1}, "THREAT": {}}
    body = {"comment": {"text": text}, "requestedAttributes": wanted, "languages": ["en"]}
    with pytest.raises(HttpError, match='No attribute "THREAT"'):
        comments(KEY).analyze(body=body).execute()
    body |= {"dropUnsupportedAttributes": True, "spanAnnotations": True, "clientToken": "mine"}
    reply = comments(KEY).analyze(body=body).execute()
    assert (reply["clientToken"], reply["languages"]) == ("mine", ["en"])
    [scores] = reply["attributeScores"].values()
    assert [(span["begin"], span["end"]) for span in scores["spanScores"]] == [(0, 13), (13, 22)]
    own = client.post("/v1/score", json={"posts": [{"text": text}], "run": "run"}).json()["posts"][
        0
    ]
    value = pytest.approx(own["probability"], abs=1e-3)
    assert scores["summaryScore"] == {"value": value, "type": "PROBABILITY"}
    with pytest.raises(HttpError, match="401"):
        comments("wrong").analyze(body=body).execute()


def test_bad_requests_get_json_errors_and_the_service_goes_on(serve):
    client, one = serve(), {"posts": [{"text": "fine"}]}
    for code, request in [
        (401, {"json": one, "headers": {"Authorization": "Bearer wrong"}}),
        (400, {"content": b"{"}),
        (400, {"content": b"\xff\xfe"}),
        (400, {"content": b"[" * 100_000}),
        (400, {"content": b'{"posts": [{"text": "a", "views": NaN}]}'}),
        (400, {"json": {"posts": [{"text": 5}]}}),
        (400, {"json": one | {"run": "absent"}}),
        (400, {"json": one | {"policy": "absent"}}),
        (400, {"json": one | {"queue": "a\nb"}}),
        (400, {"json": one | {"donotstore": True}}),
        (413, {"json": {"posts": one["posts"] * (MOST_POSTS + 1)}}),
        (413, {"content": b" " * (LARGEST_BODY + 1)}),
        (413, {"content": iter([b" " * LARGEST_BODY] * 2)}),
    ]:
        reply = client.post("/v1/score", **request)
        assert (reply.status_code, reply.json()["error"]["code"]) == (code, code), request
    assert client.get("/v1/score").json()["error"]["code"] == 405
    half_an_emoji = client.post("/v1/score", content=rb'{"posts": [{"text": "a \ud83d"}]}')
    assert half_an_emoji.json()["posts"][0]["text"] == "a \ufffd"
    del client.headers["Authorization"]
    assert client.get("/health").json() == {"status": "ok"}
    assert {"/v1/score", ANALYZE} < set(client.get("/openapi.json").json()["paths"])


def test_a_fault_is_logged_without_the_post_and_a_crowd_gets_429(serve, monkeypatch, caplog):
    client, text = serve(), "private" + " words"

    def fail(model, posts):
        raise ValueError(posts["text"][0])

    monkeypatch.setattr("dissensus.server.api.service.predict_columns", fail)
    assert client.post("/v1/score", json={"posts": [{"text": text}]}).status_code == 500
    assert ("ValueError" in caplog.text, text in caplog.text) == (True, False)
    monkeypatch.setattr(guard, "MOST_REQUESTS", 0)
    assert client.post("/v1/score", json={"posts": []}).json()["error"]["code"] == 429


def test_without_keys_only_this_machines_programs_are_served(serve, cli):
    client = serve(keys=())
    for code, headers in [(200, {}), (403, {"Origin": "null"}), (403, {"Host": "x.example"})]:
        assert client.post("/v1/score", json={"posts": []}, headers=headers).status_code == code
    assert "DISSENSUS_API_KEY" in cli.error("api", "run", "--host", "0.0.0.0")


def test_waiting_posts_share_a_batch_and_neither_a_large_nor_a_bad_request_holds_others_up():
    batches = []

    def score(run, posts):
        batches.append([post["text"] for post in posts])
        return [1 / len(text) for text in batches[-1]]

    async def ask_all():
        batcher = batching.Batcher(score)
        requests = [["large"] * 1990, ["refused"] * 20, ["ab"], [""]]
        asked = [
            asyncio.create_task(batcher.score("r", [{"text": t} for t in r])) for r in requests
        ]
        await asyncio.sleep(0)
        with batcher.running():
            return await asyncio.gather(*asked, return_exceptions=True)

    large, refused, small, bad = asyncio.run(ask_all())
    assert batches[0][:3] == ["large", "ab", ""]
    assert (large, small) == ([0.2] * 1990, [0.5])
    assert (type(refused), type(bad)) == (Refusal, ZeroDivisionError)
