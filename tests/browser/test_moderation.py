import httpx
import pytest
from playwright.sync_api import expect

from dissensus import Splitting
from tests.browser.test_desk import in_hand, strike

pytestmark = pytest.mark.slow


def test_a_teams_day_from_a_policy_to_the_report(train, small, server, serve, visit, cli, tmp_path):
    run = train(splitting=Splitting("k-fold", folds=2))
    api = serve(run.name, command="api", DISSENSUS_API_KEY="key").start()
    ann, bo, cy = (visit(server) for _ in range(3))
    ann.open(f"review?dataset={run.name}&blind=on")
    ann.tab("Policy")
    ann.fill("Reviewers", "1")
    ann.fill("Missed violations, at most (%)", "10")
    ann.shows("can't all be met", "and not 1")
    ann.fill("Reviewers", "6")
    ann.shows("Your team can run this", "at most 10% of the violations")
    ann.fill("Name of the policy", "careful")
    ann.press("Save policy")
    ann.press("Next: start a queue")
    ann.click("Guidelines, reasons and checks")
    ann.fill("Guidelines", "Insults are *never* fine.")
    ann.fill("Reasons, one a line", "slur\nthreat")
    for share in ("Random sample (%)", "Of uncontested posts (%)"):
        ann.fill(share, "100")
    ann.press("Start an empty queue")
    ann.shows("No post is waiting")

    posts = [{"text": text, "views": 40} for text in small.items["text"].head(2)]
    asked = {"posts": posts, "queue": "inbox"}
    httpx.post(f"{api.url}/v1/score?key=key", json=asked, trust_env=False).raise_for_status()
    api.stop()
    ann.shows("views: 40", "Insults are *never* fine.")
    ann.fill("Your name", "Ann")
    ann.click("slur")
    post = strike(ann, "2", 'Decided "offensive"')
    ann.shows("It waits for a second opinion.")
    for tab, name in ((bo, "Bo"), (cy, "Cy")):
        tab.open(f"review?dataset={run.name}&blind=on")
        tab.fill("Your name", name)
    assert in_hand(bo) == post
    expect(bo.main).not_to_contain_text("Ann")
    strike(bo, "1", 'Decided "fine"')
    cy.tab("Escalations")
    cy.shows('Ann said "offensive" (slur). Bo said "fine".')
    cy.click("threat")
    strike(cy, "2", 'Decided "offensive"')
    cy.tab("Checks")
    cy.shows("disagreed on 1", "The queue received 2 posts")

    server.stop()
    cli.text("report", run.name, "--out", tmp_path / "report.html")
    cy.page.goto((tmp_path / "report.html").as_uri())
    for said in (
        "The queue received 2 posts",
        'Policy "careful"',
        "at most 10% of the violations",
        "disagreed on 1. The team has settled 1",
        "threat",
        "Who bears its mistakes",
    ):
        expect(cy.page.locator("body")).to_contain_text(said)
