"""axe-core on every page of the demo and on the explorer, in light and dark.

Pages with a trained run are checked in `test_explanations.py`, which has one already.
"""

import pytest

from tests.browser.accessibility import faults_in_both_themes

pytestmark = pytest.mark.slow

PAGES = ["Agreement", "Clusters", "Models", "Jury", "Rationales", "Bias", "Review"]


def test_the_demo_opens_on_its_story_and_no_page_has_a_serious_fault(tab):
    tab.open("")
    tab.shows("The majority overrules 18% of the labels", "4 real camps", "5. What to do next")
    found = faults_in_both_themes(tab, "Overview")
    tab.press("on which someone is outvoted")
    tab.page.get_by_role("dialog").get_by_text("Click one to see who said what").wait_for()
    found += faults_in_both_themes(tab, "The explorer")
    tab.page.keyboard.press("Escape")
    tab.press("Use your own data")
    tab.main.get_by_role("tab", name="Import", selected=True).wait_for()
    tab.tab("This dataset")
    found += faults_in_both_themes(tab, "Data")
    for page in PAGES:
        tab.go(page)
        found += faults_in_both_themes(tab, page)
    assert not found, "\n".join(found)
