import pytest
from playwright.sync_api import expect

from dissensus.importing.demo.simulation import simulate

pytestmark = pytest.mark.slow


def test_excluding_an_annotator_changes_every_page(tab):
    tab.open("agreement")
    tab.shows("Can the majority label be released?", "random labelling scores")
    tab.tab("Annotators")
    tab.shows("4 may be careless")
    tab.press("Exclude this annotator")
    tab.shows("from 59 simulated annotators", "Leaving them out flips", "3 may be careless")
    assert len(tab.download("annotators").read_text().splitlines()) == 1 + 59
    tab.go("Clusters")
    tab.shows("from 59 simulated annotators")
    tab.go("Models")
    tab.shows("It will learn from what is in view: without 1 annotator")


def test_selecting_a_branch_lassoing_the_map_and_saving(tab, workspace):
    workspace.datasets.save("unbiased", simulate().dataset)
    tab.open("clusters?dataset=unbiased")
    tab.shows("form 5 real camps", "Most of cluster 5, though, may be careless")
    merges = tab.page.locator(".st-key-chart-dendrogram-lean .trace:has(.point)").first
    tab.page.locator(".st-key-chart-dendrogram-lean").scroll_into_view_if_needed()
    box = merges.locator(".point").nth(-2).bounding_box()
    tab.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
    tab.page.wait_for_timeout(300)
    tab.page.mouse.down()
    tab.page.mouse.up()
    tab.shows("Selected:")
    tab.press("Clear")

    tab.tab("Map")
    tab.page.locator(".st-key-chart-map").scroll_into_view_if_needed()
    area = tab.page.locator(".st-key-chart-map .nsewdrag").bounding_box()
    corners = [(0.005, 0.01), (0.5, 0.01), (0.5, 0.99), (0.005, 0.99), (0.005, 0.05)]
    for number, (across, down) in enumerate(corners):
        tab.page.mouse.move(
            area["x"] + across * area["width"], area["y"] + down * area["height"], steps=5
        )
        if not number:
            tab.page.mouse.down()
    tab.page.mouse.up()
    tab.shows("Selected:", "parts from the rest")

    tab.tab("Name and save")
    tab.main.get_by_placeholder("A name").first.fill("<b>mine</b>")
    tab.press("Save clustering")
    tab.shows('Saved: "camps", 5 clusters')
    tab.go("Agreement")
    tab.shows("<b>mine</b>", "they would differ by construction")


def test_a_crowd_is_checked_in_the_background_and_deleted_under_an_open_tab(tab, workspace, cli):
    workspace.datasets.save("crowd", simulate(items=400, annotators=310, per_item=10).dataset)
    tab.open("clusters?dataset=crowd")
    tab.main.get_by_role("slider").press("End")  # a single cluster would need no check
    tab.shows("Lean gives", "hasn't been checked")
    tab.press("Run in the background")
    tab.shows("Alpha gives", "KPCA gives", "Against shuffled labels")
    for unfinished in ("Run in the background", "The work carries on", "hasn't been checked"):
        expect(tab.main).not_to_contain_text(unfinished)
    tab.settle()  # each job that ends has the page drawn again

    cli.text("delete", "dataset", "crowd")
    tab.tab("Traits")  # a late automatic rerun may see the deletion first, to the same effect
    tab.shows('There is no dataset "crowd" any more', "Lean gives")
