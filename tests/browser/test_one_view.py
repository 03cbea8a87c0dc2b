"""What is chosen once holds on every page, and in every file."""

from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.slow

PAGES = sorted(path.parent.name for path in (Path(__file__).parents[2] / "pages").glob("*/page.py"))
PAGES.remove("room")  # which only a workshop has


def test_an_exclusion_outlasts_a_reload_and_reaches_every_page_and_file(
    tab, workspace, small, cli, tmp_path
):
    # Few annotators and traits, since every page and the report are computed on them.
    rows, people = small.annotations, list(small.annotators.index[:8])
    rows = rows[rows["annotator"].isin(people) & rows["item"].isin(small.items.index[:60])]
    whole = small.replace(annotations=rows, annotators=small.annotators[["gender"]], ratings=None)
    workspace.datasets.save("study", whole)
    kept = rows[~rows["annotator"].isin(people[:2])]
    in_view = f"{len(kept)} simulated labels from 6 simulated annotators"

    tab.open("data?dataset=study")
    tab.click("Filters", in_sidebar=True)
    tab.click("Count as positive", in_sidebar=True)
    for name in people[:2]:
        tab.choose("Exclude annotators", name)
        tab.page.keyboard.press("Escape")
    tab.page.reload()
    tab.shows(in_view)
    tab.settle()
    assert len(PAGES) >= 8
    for page in sorted(PAGES, key="data".__eq__):
        tab.go(page.title())
        tab.shows("without 2 annotators; ties count as positive", in_view)
        assert tab.page.url.count("exclude=") == 2, page

    tab.tab("Export")
    labels = pd.read_csv(tab.download("labels-majority-csv"), index_col="item")
    votes = pd.crosstab(kept["item"], kept["label"])
    assert (
        labels[["votes_fine", "votes_offensive"]].to_numpy().tolist() == votes.to_numpy().tolist()
    )
    assert (votes["fine"] == votes["offensive"]).any()
    assert (labels["majority"] == "offensive").equals(votes["offensive"] >= votes["fine"])
    cli.text("labels", "study", "--view", tab.page.url, "--out", tmp_path / "labels.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "labels.csv", index_col="item"), labels)

    tab.click("Every annotator")
    release = pd.read_csv(tab.download("labels-every-annotator-csv"))

    def records(table):
        return sorted(tuple(own["item"] + own["label"]) for _, own in table.groupby("annotator"))

    assert records(release) == records(kept)

    tab.press("Make the report")
    report = tab.download("report").read_text(encoding="utf-8")
    assert "Filters: without 2 annotators" in report
    assert f"left out 2 annotators. In view: {in_view}" in report
