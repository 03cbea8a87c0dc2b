"""axe-core on every page of the demo, in light and dark."""

import pytest
from axe_playwright_python.base import AXE_SCRIPT

pytestmark = pytest.mark.slow

PAGES = ["Data", "Agreement", "Clusters", "Models", "Jury", "Rationales", "Bias", "Review"]
# Faults in Streamlit's own markup, which no argument or style of ours reaches: rule, element, why.
STREAMLITS = []
FAULTS = """async ([options, excused]) => {
    const {violations} = await axe.run(document, {...options, resultTypes: ["violations"], elementRef: true});
    return violations.flatMap(({id, nodes}) => nodes
        .filter(({impact}) => ["serious", "critical"].includes(impact))
        .filter(({element}) => !excused.some(([rule, css]) => rule === id && element.matches(css)))
        .map(({html, failureSummary}) => `${id}: ${html.slice(0, 200)} ${failureSummary}`));
}"""
IS_IN = "(scheme) => getComputedStyle(document.querySelector('.stApp')).colorScheme === scheme"


def faults_in_both_themes(tab, page):
    """The markup is the same in both, so in the dark only the colours are checked."""
    found = []
    for scheme, options in ("dark", {"runOnly": ["cat.color"]}), ("light", {}):
        tab.page.emulate_media(color_scheme=scheme)
        tab.page.wait_for_function(IS_IN, arg=scheme)
        tab.settle()
        faults = tab.page.evaluate(FAULTS, [options, STREAMLITS])
        found += [f"{page}, {scheme}: {fault}" for fault in faults]
    return found


def test_the_demo_opens_on_its_story_and_no_page_has_a_serious_fault(tab):
    tab.open("")
    tab.shows("The majority overrules 18% of all labels", "4 real camps", "5. What to do next")
    tab.page.evaluate(AXE_SCRIPT)
    found = faults_in_both_themes(tab, "Overview")
    for page in PAGES:
        tab.go(page)
        found += faults_in_both_themes(tab, page)
    assert not found, "\n".join(found)

    tab.go("Overview")
    tab.press("Use your own data")
    tab.main.get_by_role("tab", name="Import", selected=True).wait_for()
