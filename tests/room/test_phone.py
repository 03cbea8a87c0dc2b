"""The phones' pages and the presenter's link, over HTTP."""

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from dissensus import DissensusError, Scale
from dissensus.review.poll import Poll
from dissensus.server import access
from dissensus.server.access import Access, checked_url
from dissensus.server.middleware import PRESENTER, middleware_for
from dissensus.server.room.phone import routes_for
from dissensus.server.room.presenter import Presenter
from dissensus.server.room.voting import Prompts
from dissensus.server.workshop import Workshop
from tests.helpers import from_rows

MARKUP = '<img src=x onerror="alert(1)">{{ 1 + 1 }}'


@pytest.fixture
def presenter(workspace, poll):
    presenter = Presenter(Workshop.open(workspace).folder, "the-key")
    presenter.open(poll, Prompts("Which?", "Rude words.", {"age": ["young", "old"]}))
    return presenter


def phone(presenter):
    middleware = middleware_for(Access(workshop=presenter._workshop.folder))
    app = Starlette(routes=routes_for(presenter), middleware=middleware)
    return TestClient(app, headers={"accept": "text/html"}), f"/vote/{presenter.room.code}"


def test_a_reload_or_a_second_tap_doesnt_vote_twice(presenter):
    client, link = phone(presenter)
    assert "Rude words." in client.get(link.lower()).text
    assert "Post 1 of 10" in client.post(link, data={"trait-0": "1"}).text
    for _ in range(2):
        assert "Post 2 of 10" in client.post(link, data={"post": "0", "label": "1"}).text
    assert "Post 2 of 10" in client.get(link).text
    assert "Post 3 of 10" in client.post(link, data={"post": "1", "skip": ""}).text
    assert 'You chose "offensive"' in client.get(f"{link}?post=0").text
    assert presenter.room.turnout() == (1, 0, [1] + [0] * 9)


def test_a_phone_sees_only_its_own_result_and_follows_a_reset(presenter):
    (ann, link), (bo, _) = phone(presenter), phone(presenter)
    ann.get(link)
    ann.post(link)
    ann.post(link, data={"post": "0", "label": "1"})
    before = ann.get(f"{link}/stage").text
    presenter.reveal()
    assert ann.get(f"{link}/stage").text != before
    assert "outvoted on 1 of 1 post" in ann.get(link).text
    assert "The voting has ended" in bo.get(link).text
    presenter.reset()
    assert ann.get(f"{link}/stage").text != before
    assert "Content note" in ann.post(link, data={"post": "1", "label": "1"}).text
    presenter.close()
    assert ann.get(link).status_code == 404


def test_what_isnt_on_the_form_is_refused_with_words(presenter):
    client, link = phone(presenter)
    assert "needs a cookie" in client.post(link).text
    client.post(link)
    for data in ({"post": "10", "label": "0"}, {"post": "0", "label": "-1"}, {"post": "0"}):
        assert "one of the choices" in client.post(link, data=data).text
    assert client.post(link, data={"trait-0": "ancient"}).status_code == 400
    assert presenter.room.turnout().votes == [0] * 10
    assert client.get("/vote/OTHER").status_code == 404


def test_only_the_presenters_link_gives_the_presenters_cookie(presenter):
    client, _ = phone(presenter)
    assert client.get("/present/güess").status_code == 403
    assert PRESENTER not in client.cookies
    assert client.get("/present/the-key", follow_redirects=False).headers["location"] == "../room"
    assert presenter.holds_key(client.cookies[PRESENTER])
    assert not Presenter(presenter._workshop.folder, "").holds_key("")


def test_users_text_stays_text_on_every_screen(presenter):
    dataset = from_rows("a,a / a,b").replace(scale=Scale("nominal", ("a", "b", MARKUP)))
    dataset = dataset.replace(items=dataset.items.assign(text=MARKUP, context=MARKUP))
    presenter.close()
    prompts = Prompts(MARKUP, MARKUP, {MARKUP: [MARKUP, "no"]})
    presenter.open(Poll.of(dataset, dataset.items.index), prompts)
    client, link = phone(presenter)
    screens = [client.get(link), client.post(link), client.post(link, data={"post": 0, "label": 2})]
    presenter.reveal()
    for screen in [*screens, client.get(link)]:
        assert "&lt;img" in screen.text
        assert "{{ 1 + 1 }}" in screen.text
        assert "<img" not in screen.text


def test_the_qr_code_takes_the_proxys_address_or_else_this_machines(monkeypatch, cli):
    monkeypatch.setattr(access, "_network_addresses", lambda: ["192.0.2.7", "127.0.0.1"])
    assert Access().addresses("0.0.0.0", 8501) == ["http://192.0.2.7:8501"]
    assert Access().addresses("127.0.0.1", 8501) == []
    url = checked_url("https://demo.example.org/talk/")
    assert Access(url=url).addresses("127.0.0.1", 8501) == ["https://demo.example.org/talk"]
    with pytest.raises(DissensusError, match="no address such as"):
        checked_url("demo.example.org")
    assert "--workshop" in cli.error("serve", "--url", "https://demo.example.org")
