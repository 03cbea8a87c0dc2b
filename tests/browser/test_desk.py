import re

import pandas as pd
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def in_hand(tab):
    return int(re.search(r"Post (\d+) ·", tab.main.inner_text())[1])


def strike(tab, key, confirmation):
    post = in_hand(tab)
    tab.page.keyboard.press(key)
    tab.shows(f"Saved. {confirmation}: post {post}.")
    expect(tab.main).not_to_contain_text(f"Post {post} ·")
    tab.settle()
    return post


def test_two_reviewers_share_a_queue_and_a_killed_server_loses_nothing(
    train, workspace, small, server, visit
):
    run = train()
    queue = workspace.queues.create("inbox", run, small.items.head(8)).wait()
    no, yes = (f'Decided "{label}"' for label in small.scale.labels)
    ann, bo, confirmed = visit(server), visit(server), {}
    for tab, name in ((ann, "Ann"), (bo, "Bo")):
        tab.open(f"review?dataset={run.name}" + "&blur=on&blind=on" * (tab is bo))
        if tab is bo:
            tab.fill("Your name", "ann")
            tab.shows("Someone in another browser reviews this queue")
        tab.fill("Your name", name)
    ann.shows("Predicted majority:", "Words that move", "Similar labelled posts")
    expect(ann.main.locator("p.post:has(.weighed)")).to_have_count(1)
    expect(bo.main.locator("p.post.blurred")).to_have_count(1)
    expect(bo.main).not_to_contain_text("Predicted majority:")
    bo.page.keyboard.press("t")
    expect(bo.main.locator("p.blurred")).to_have_count(0)
    bo.settle()
    bo.page.keyboard.press("p")
    bo.shows("Predicted majority:")
    bo.settle()

    for _ in range(2):
        assert in_hand(ann) != in_hand(bo)
        confirmed[strike(ann, "1", no)] = "Ann", small.scale.labels[0]
        confirmed[strike(bo, "2", yes)] = "Bo", small.scale.labels[1]
    expect(bo.main.locator("p.post.blurred")).to_have_count(1)
    ann.choose("Order", "Likeliest violations first")
    first = in_hand(ann)
    for _ in range(15):  # a key that is held decides one post
        ann.page.keyboard.down("1")
        ann.page.wait_for_timeout(100)
    ann.page.keyboard.up("1")
    ann.shows(f"Saved. {no}: post {first}.")
    ann.settle()
    ann.page.keyboard.press("u")
    ann.shows(f"Post {first} ·")
    ann.settle()
    ann.page.keyboard.type("Nsee rule 12\n")  # at once, so no letter may act as a shortcut
    ann.settle()
    escalated = strike(ann, "e", "Escalated")
    ann.click("Hide predictions until asked", in_sidebar=True)  # which takes the focus
    mistake = strike(ann, "1", no)
    ann.page.keyboard.press("u")
    ann.shows(f"Post {mistake} ·")
    ann.settle()
    ann.fill("Note", "half a thought")
    queue.log.claim("Ann", queue.posts.index[:0])  # as if her claim had lapsed
    queue.decide(mistake, "Cy", small.scale.labels[0])
    ann.click("Hide predictions until asked", in_sidebar=True)
    ann.shows(f"Post {mistake} ·", "Cy has decided that post")
    expect(ann.page.get_by_label("Note", exact=True)).to_have_value("half a thought")
    confirmed[strike(ann, "1", no)] = "Ann", small.scale.labels[0]
    bo.tab("Escalations")
    bo.shows("Escalated by Ann: see rule 12")
    confirmed[strike(bo, "2", yes)] = "Bo", small.scale.labels[1]
    assert escalated in confirmed

    server.stop()
    server.start()
    ann.page.reload()
    ann.shows("6 decided, 0 escalated and 2 waiting")
    expect(ann.page.get_by_label("Your name", exact=True)).to_have_value("Ann")
    ann.tab("Decisions")
    stored = pd.read_csv(ann.download("decisions-csv"), index_col="post")
    assert {post: (row.reviewer, row.decision) for post, row in stored.iterrows()} == confirmed
    assert stored.at[escalated, "escalation"] == "Ann: see rule 12"
    assert stored.loc[mistake, ["first_reviewer", "note"]].tolist() == ["Cy", "half a thought"]
    ann.press("Add to the dataset")
    ann.shows("Saved version 2")
    ann.page.wait_for_url(re.compile("version=2"))
    ann.tab("Policy")
    ann.shows("Wrongful removals")
