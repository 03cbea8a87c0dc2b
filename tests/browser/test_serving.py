import pytest
from playwright.sync_api import expect

from tests.browser.provider import mock_provider
from tests.helpers import long_table, sign_in_file

pytestmark = pytest.mark.slow

PAGES = [
    "review",
    "overview",
    "data",
    "agreement",
    "clusters",
    "models",
    "jury",
    "rationales",
    "bias",
]


def sign_in(tab, provider, email):
    provider.email = email
    tab.main.get_by_role("button", name="Sign in").click()
    tab.page.get_by_role("button", name="Sign out").wait_for()


def test_only_those_on_the_list_get_past_any_page(serve, visit, workspace, small, tmp_path):
    workspace.datasets.save("confidential", small)
    with mock_provider() as provider:
        server = serve("--sign-in", tmp_path / "sign-in.toml")
        addresses = server.url, provider.url
        file = sign_in_file(tmp_path, ["ann@example.org"], *addresses)
        file.write_text(file.read_text(), encoding="utf-8-sig")
        eve, ann = visit(server.start()), visit(server)
        for page in PAGES:  # the first request that this server sees is a deep link
            eve.open(f"{page}?dataset=confidential")
            eve.shows("Sign in to use this server")
            assert "Dataset" not in eve.page.get_by_test_id("stSidebar").inner_text()
        provider.email = None
        eve.main.get_by_role("button", name="Sign in").click()
        eve.shows("your provider refused it")
        sign_in(eve, provider, "eve@example.org")
        eve.shows("is not on this server's list")
        eve.open("agreement?dataset=confidential")
        expect(eve.main).not_to_contain_text("majority overrules")

        ann.open("data?dataset=confidential")
        sign_in(ann, provider, "ann@example.org")
        ann.shows("4,000")
        file.write_text(file.read_text(encoding="utf-8-sig") + 'reviewers = ["ann@example.org"]')
        ann.go("Models")
        ann.shows("An administrator can train")
        sign_in_file(tmp_path, ["bo@example.org"], *addresses)
        ann.go("Agreement")
        ann.shows("is not on this server's list")

        sign_in_file(tmp_path, ["ann@example.org"], *addresses)
        eve.page.context.add_cookies(ann.page.context.cookies())  # as good as another tab of Ann's
        eve.open("data?dataset=confidential")
        eve.shows("4,000")
        ann.page.get_by_role("button", name="Sign out").click()
        ann.shows("Sign in to use this server")
        eve.go("Models")
        eve.shows("Sign in to use this server")
        eve.open("data?dataset=confidential")
        eve.shows("Sign in to use this server")


def test_workshop_visitors_cannot_see_each_other(serve, visit, train, workspace, small, tmp_path):
    train("majority", workspace.datasets.load("demo"))
    workspace.datasets.save("the host's", small)
    long_table(small).to_csv(tmp_path / "labels.csv", index=False)
    server = serve("--workshop").start()
    ann, bo = visit(server), visit(server)

    ann.open("review")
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
    bo.shows("Whom it serves", "Class weights")
    for absent in ("Encoder", "Fine-tune", "Load a run"):
        expect(bo.main).not_to_contain_text(absent)

    server.process.terminate()
    server.process.wait()
    assert not list((workspace.path / "workshops").iterdir())
