"""A presenter and six phones, from the QR code to the reveal, under a proxy's host name."""

import io
import re

import pytest
import zxingcpp
from axe_playwright_python.sync_playwright import Axe
from PIL import Image
from playwright.sync_api import expect

from tests.browser.accessibility import faults_in_both_themes
from tests.conftest import ROOT
from tests.test_walkthroughs import first_missing

pytestmark = pytest.mark.slow

KEY = "the-presenters-secret-key"
# As the presenter's walk-through has them: "f" is fine, "o" offensive, and "-" a skip.
BALLOTS = ["ooooffffff", "ffffffffoo", "ffffffffoo", "ffffffffoo", "offfffffoo", "ffffffff-o"]
BUTTONS = {"f": "fine", "o": "offensive", "-": "Skip this post"}


def scan(tab):
    picture = tab.main.get_by_alt_text("A QR code").screenshot()
    return zxingcpp.read_barcode(Image.open(io.BytesIO(picture))).text


def vote(phone, link, ballot):
    phone.goto(link)
    expect(phone.locator("main")).to_contain_text("Content note")
    phone.get_by_label("yes").check()
    phone.get_by_role("button", name="Start").click()
    for number, answer in enumerate(ballot, start=1):
        phone.get_by_text(f"Post {number} of 10").wait_for()
        if number == 5:
            phone.reload()
        phone.get_by_role("button", name=BUTTONS[answer]).click()
    phone.get_by_text("Your votes are in").wait_for()


def test_a_room_goes_from_the_qr_code_to_the_reveal(serve, visit, browser, workspace):
    server = serve("--workshop", DISSENSUS_PRESENTER_KEY=KEY)
    server.url = f"http://talk.localhost:{server.port}"  # Chromium keeps that on this machine
    server.arguments += ["--url", server.url]
    presenter, visitor = visit(server.start()), visit(server)
    presenter.open(f"present/{KEY}")
    assert KEY not in presenter.page.url
    presenter.press("Open the room")
    link = scan(presenter)
    assert link.startswith(f"{server.url}/vote/")

    size = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
    phones = [browser.new_page(**size) for _ in BALLOTS]
    for phone, ballot in zip(phones, BALLOTS, strict=True):
        vote(phone, link, ballot)
    presenter.shows("6 people have joined, and 6 finished", "Post 5: 6 votes", "Post 9: 5 votes")
    visitor.open("room")
    visitor.shows("scan the code on the presenter's screen")
    expect(visitor.main.get_by_role("button", name="Reveal")).to_have_count(0)

    presenter.press("Reveal")
    presenter.shows("Post by post", '"simulated scorer" says')
    assert faults_in_both_themes(presenter, "Room") == []
    expect(phones[0].locator("h1")).to_have_text("You were outvoted on 6 of 10 posts.")
    expect(phones[5].locator("h1")).to_have_text("You were outvoted on 0 of 9 posts.")
    assert Axe().run(phones[0]).violations_count == 0
    assert phones[0].evaluate("document.documentElement.scrollWidth") <= 360
    screens = f"{presenter.main.inner_text()} {phones[0].locator('main').inner_text()}"
    manual = (ROOT / "docs" / "walkthrough-workshop.md").read_text(encoding="utf-8")
    quoted = re.findall(r"(?:^> .*\n)+", manual, re.M)
    assert len(quoted) > 3
    for passage in quoted:
        assert first_missing([passage.replace("> ", "")], screens, trained=False) is None

    presenter.press("Explore the votes")
    presenter.shows("The majority overrules")
    presenter.go("Room")
    presenter.press("Close the room")
    presenter.press("Close it")
    expect(phones[0].locator("main")).to_contain_text("No room is open")
    assert workspace.datasets.names() == ["demo"]
    for phone in phones:
        phone.close()

    visitor.press("Or try it alone")
    visitor.press("Start")
    dialog = visitor.page.get_by_role("dialog")
    for number in range(1, 11):
        dialog.get_by_text(f"Post {number} of 10").wait_for()
        dialog.get_by_role("button", name="offensive").first.click()
    expect(dialog).to_contain_text("you would have been outvoted on")
    assert presenter.outside_requests() == visitor.outside_requests() == []
