"""axe-core on an open page, in light and dark."""

from axe_playwright_python.base import AXE_SCRIPT

# Faults in Streamlit's own markup, which no argument or style of ours reaches: rule and element.
STREAMLITS = [
    # Its navigation wraps each section's list items in a div, between them and their list.
    ("list", "[data-testid=stSidebarNavItems]"),
    ("listitem", "[data-testid=stSidebarNavItems] li"),
]
# The markup is the same in both themes, so one of them needs only its colours checked.
RULES = {"light": {}, "dark": {"runOnly": ["color-contrast", "link-in-text-block"]}}
FAULTS = """async ([rules, excused]) => {
    const {violations} = await axe.run({...rules, resultTypes: ["violations"], elementRef: true});
    return violations.flatMap(({id, nodes}) => nodes
        .filter(({impact}) => ["serious", "critical"].includes(impact))
        .filter(({element}) => !excused.some(([rule, css]) => rule === id && element.matches(css)))
        .map(({html, failureSummary}) => `${id}: ${html.slice(0, 200)} ${failureSummary}`));
}"""
THEME = "getComputedStyle(document.querySelector('.stApp')).colorScheme"


def faults_in_both_themes(tab, page):
    def faults(theme):
        found = tab.page.evaluate(FAULTS, [RULES[theme], STREAMLITS])
        return [f"{page}, {theme}: {fault}" for fault in found]

    if not tab.page.evaluate("'axe' in window"):
        tab.page.evaluate(AXE_SCRIPT)
    first = tab.page.evaluate(THEME)
    found, [other] = faults(first), set(RULES) - {first}
    tab.page.emulate_media(color_scheme=other)
    tab.page.wait_for_function(f"{THEME} === '{other}'")
    tab.settle()
    return found + faults(other)
