"""Markdown, HTML and a formula in everything that a user supplies."""

import csv
import re
import shutil

import pytest

from dissensus import Policy, SavedClustering, Scale, cluster_annotators
from dissensus.models.settings import Settings

pytestmark = pytest.mark.slow

PAGES = [
    "Overview",
    "Data",
    "Agreement",
    "Clusters",
    "Models",
    "Review",
    "Jury",
    "Rationales",
    "Bias",
]
MARKUP = "<b>x</b>*x*![](//127.0.0.1:9)"
SIGNS_OF_RENDERING = """() => [
    ...document.querySelectorAll("b, em, strong, tspan[style]"),
].filter((element) => element.textContent === "x").concat([
    ...document.querySelectorAll("[src*='127.0.0.1:9/'], [src$=':9'], [href$=':9']"),
]).map((element) => element.parentElement.outerHTML.slice(0, 300))"""


def marked(text):
    return f"={text}{MARKUP}"


def with_markup(dataset):
    def table(frame):
        words = frame.select_dtypes("str").columns
        return frame.assign(**{column: frame[column].map(marked) for column in words})

    items = dataset.items.filter(["text"]).assign(context="said", **{marked("source"): "forum"})
    return dataset.replace(
        annotations=table(dataset.annotations[["item", "annotator", "label"]]),
        items=table(items).rename(index=marked),
        annotators=table(dataset.annotators[["targeted online"]])
        .rename(marked)
        .rename(columns=marked),
        scale=Scale("binary", [marked(label) for label in dataset.scale.labels]),
        task=marked("task"),
    )


def check(tab, where, downloaded):
    assert tab.page.evaluate(SIGNS_OF_RENDERING) == [], where
    for box in tab.main.locator("[class*=st-key-download-]").filter(visible=True).all():
        name = re.search(r"st-key-download-(\S+)", box.get_attribute("class"))[1]
        if name not in downloaded and re.search("CSV|step", box.inner_text()):
            with tab.download(name).open(encoding="utf-8-sig", newline="") as file:
                downloaded[name] = [cell for row in csv.reader(file) for cell in row]


def test_markup_stays_text_everywhere(workspace, small, tiny_encoder, inline_jobs, tab, tmp_path):
    name, dataset = marked("data"), with_markup(small.only_items(small.items.index[:200]))
    workspace.datasets.save(name, dataset, dataset.replace(task="other"), warnings=[MARKUP])
    clusters = cluster_annotators(dataset, k=2)
    workspace.clusterings.save(
        dataset, SavedClustering.of(marked("camps"), clusters, {1: marked(1)})
    )
    settings = Settings(model="aware", encoder=tiny_encoder, epochs=4)
    run = workspace.runs.start(marked("run"), name, settings).wait()
    workspace.policies.save(run, marked("policy"), Policy([dataset.scale.positive]))
    queue = workspace.queues.create(marked("queue"), run)
    queue.escalate(1, marked("ann"), marked("note"))
    queue.decide(2, marked("ann"), dataset.scale.positive, marked("note"))

    tab.open()
    tab.choose("Dataset", name)
    downloaded = {}
    for page in PAGES:
        tab.go(page)
        if page == "Review":
            tab.fill("Your name", marked("bo"))
            tab.page.keyboard.press("1")
            tab.shows("Saved. Decided")
        check(tab, page, downloaded)
        said = tab.main.inner_text()
        for title in tab.main.get_by_role("tab").all_inner_texts()[1:]:
            if title != "Map":  # which is slow to lay out; its labels are checked as figure data
                tab.tab(title)
                check(tab, (page, title), downloaded)
                said += tab.main.inner_text()
        assert "<b>x</b>*x*" in said, page
    cells = [cell for table in downloaded.values() for cell in table]
    assert f"'{marked('note')}" in cells
    assert not [cell for cell in cells if cell.lstrip().startswith("=")]

    tab.go("Data")
    tab.tab("Export")
    tab.press("Make the report")
    report = shutil.copy(tab.download("report"), tmp_path / "report.html")
    assert tab.outside_requests() == []
    tab.requests.clear()
    tab.page.goto(report.as_uri())
    tab.page.locator(".main-svg").first.wait_for()
    assert tab.page.evaluate(SIGNS_OF_RENDERING) == []
    for text in (name, run.name, dataset.traits[0], marked("camps")):
        assert text in tab.page.locator("body").inner_text()
    assert tab.requests == [report.as_uri()]
