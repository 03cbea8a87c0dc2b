import pandas as pd
import pytest
from playwright.sync_api import expect

from dissensus.importing.demo.simulation import simulate
from tests.browser.accessibility import faults_in_both_themes

pytestmark = pytest.mark.slow


def test_rationales_jury_and_bias(train, tab, tmp_path):
    dataset = simulate(1, items=500, annotators=40, per_item=8, term_bias=4, stereotype=0.4).dataset
    run = train("aware-hard", dataset)

    tab.open(f"rationales?dataset={run.name}")
    tab.shows('"targeted online"', "label the same posts differently", "these annotators only")
    assert faults_in_both_themes(tab, "Rationales") == []
    tab.press("Read the")
    explorer = tab.page.get_by_role("dialog")
    expect(explorer).to_contain_text("that both groups labelled")
    tab.page.keyboard.press("Escape")
    tab.tab("Importance")
    assert len(pd.read_csv(tab.download("importance"))) == 6
    for name, words in {
        "By value": "that both groups labelled",
        "One label": "To predict this label, the model read",
        "Recruiting": "A balanced panel",
        "Words": "Words that move the disagreement",
    }.items():
        tab.tab(name)
        tab.shows(words)
    tab.fill("Type a post", "<b>Typical</b> teenagers")
    expect(tab.main.locator("p.post").first).to_have_text("<b>Typical</b> teenagers")

    tab.go("Jury")
    tab.choose("Seats by", "targeted online")
    tab.shows("a panel of 12 annotators whose", "would flip")
    for seats in tab.main.get_by_role("spinbutton").all():
        seats.fill("3")
        seats.press("Enter")
        tab.settle()
    tab.shows("a panel of 6 annotators from 2 groups", "would call this post")
    assert faults_in_both_themes(tab, "Jury") == []

    tab.go("Bias")
    tab.shows('"teenager" are labelled "offensive" more often', "model-written")
    tab.press('posts with "teenager"')
    expect(explorer).to_contain_text('The posts that mention "teenager"')
    tab.page.keyboard.press("Escape")
    for name, words in {
        "Stereotypes": "not facts about the people",
        "Model errors": "The model wrongly flags",
        "Swap test": "Nothing but the term was changed",
        "Annotators' ratings": "one point higher in competence goes with a rise",
    }.items():
        tab.tab(name)
        tab.shows(words)
    (tmp_path / "my-terms.txt").write_text("nurse\nzebra\n")
    tab.tab("Terms")
    tab.click("Use your own terms or dictionaries")
    tab.upload(tmp_path / "my-terms.txt")
    tab.shows("by 1 term.")
    tab.page.reload()
    tab.shows("by 1 term.", "my-terms.txt")
