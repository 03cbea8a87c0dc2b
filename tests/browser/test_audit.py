import pytest

from dissensus.importing.demo.judges import SCORER, demo_answers
from dissensus.importing.demo.simulation import demo_dataset

pytestmark = pytest.mark.slow


def test_from_a_file_of_scores_to_a_verdict_a_policy_and_a_queue(tab, workspace, tmp_path):
    scores = demo_answers(demo_dataset())[SCORER].to_frame("<b>vendor").assign(never="fine")
    scores.to_csv(tmp_path / "scores.csv")
    tab.open("models")
    tab.click("In a file")
    tab.upload(tmp_path / "scores.csv")
    tab.shows('"<b>vendor": scores for 1,500 posts')
    tab.click("No")
    tab.press("Audit")
    tab.shows('"<b>vendor" can stand in', "It sides with", 'clearly more than "never"')
    tab.press("The posts that show its side")
    tab.page.get_by_role("dialog").get_by_text("Click one to see who said what").wait_for()

    tab.open("review?run=<b>vendor")
    tab.tab("Policy")
    tab.shows("this policy sends")
    tab.fill("Name of the policy", "usual")
    tab.press("Save policy")
    tab.shows('saved as "usual"')
    tab.press("Next: start a queue")
    tab.press("Review these items")
    tab.shows("1,500 posts came in")
    assert [queue.spec.run for queue in workspace.queues.all()] == ["<b>vendor"]
    assert workspace.queues.all()[0].settings.policy == "usual"
