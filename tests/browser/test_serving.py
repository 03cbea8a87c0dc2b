import re

import oidc_provider_mock
from playwright.sync_api import expect

from tests.helpers import long_table, sign_in_file

PAGES = ["review", "data", "agreement", "clusters", "models", "jury", "rationales", "bias"]


def sign_in(tab, email):
    tab.main.get_by_role("button", name="Sign in").click()
    tab.page.get_by_role("button", name=email).click()
    tab.page.wait_for_url(re.compile(re.escape(tab.server.url)))


def test_only_those_on_the_list_get_past_any_page(serve, visit, workspace, small, tmp_path):
    workspace.datasets.save("confidential", small)
    people = [
        oidc_provider_mock.User(sub=email, claims={"email": email, "email_verified": True})
        for email in ("ann@example.org", "eve@example.org")
    ]
    with oidc_provider_mock.run_server_in_thread(user_claims=people) as provider:
        server = serve("--sign-in", tmp_path / "sign-in.toml")
        addresses = server.url, f"http://127.0.0.1:{provider.server_port}"
        sign_in_file(tmp_path, ["ann@example.org"], *addresses)
        eve, ann = visit(server.start()), visit(server)
        for page in PAGES:  # the first request that this server sees is a deep link
            eve.open(f"{page}?dataset=confidential")
            eve.shows("Sign in to use this server")
            assert "annotators" not in eve.page.get_by_test_id("stSidebar").inner_text()
        sign_in(eve, "eve@example.org")
        eve.shows("eve@example.org is not on this server's list".replace("@", "@\u2060"))
        eve.open("agreement?dataset=confidential")
        expect(eve.main).not_to_contain_text("majority overrules")

        ann.open()
        sign_in(ann, "ann@example.org")
        ann.shows("Simulated data")
        ann.open("data?dataset=confidential")
        ann.shows("4,000")
        sign_in_file(tmp_path, ["bo@example.org"], *addresses)
        ann.go("Agreement")
        ann.shows("is not on this server's list")


def test_workshop_visitors_cannot_see_each_other(serve, visit, train, workspace, small, tmp_path):
    train("majority", workspace.datasets.load("demo"))
    workspace.datasets.save("the host's", small)
    long_table(small).to_csv(tmp_path / "labels.csv", index=False)
    server = serve("--workshop").start()
    ann, bo = visit(server), visit(server)

    ann.open("review")
    ann.shows("Tour, 5 of 8")
    ann.press("Review these items")
    ann.page.keyboard.press("1")
    ann.shows("1 decided")
    ann.import_file(tmp_path / "labels.csv", "private")
    ann.page.reload()
    ann.shows('"private" holds')

    for name in ("private", "the host's"):
        bo.open(f"data?dataset={name}")
        bo.shows(f'There is no dataset "{name}"')
    bo.tab("Import")
    expect(bo.main).not_to_contain_text("public corpus")
    bo.go("Review")
    bo.press("Review these items")
    bo.shows("0 decided")
    bo.go("Models")
    bo.click("Settings")
    bo.shows("for the best baseline", "Class weights")
    for absent in ("Encoder", "Fine-tune", "Load a run"):
        expect(bo.main).not_to_contain_text(absent)

    server.process.terminate()
    server.process.wait()
    assert not list((workspace.path / "workshops").iterdir())
