from zipfile import ZipFile

import pandas as pd
import pytest

from tests.curation.test_cleaning import crowd

pytestmark = pytest.mark.slow


def test_a_curator_cleans_plans_adds_a_round_and_releases(tab, tmp_path):
    rows = crowd().groupby("task").sample(6, random_state=0)
    rows.replace({"racer": "![x](http://127.0.0.1:9/x.png)"}).to_csv(
        path := tmp_path / "labels.csv", index=False
    )
    tab.import_file(path, "crowd")
    tab.tab("Clean")
    tab.shows("1 answered implausibly fast")
    tab.press("Exclude 1: implausibly fast")
    tab.shows("In view (without 1 annotator)", "Before and after")
    tab.press("Save as a version")
    tab.shows('Saved version 2 of "crowd"', "The reason: They answered implausibly fast.")

    tab.tab("Plan")
    tab.fill("Labels you can buy", "20")
    tab.shows("Ask for 20 labels")
    sheet = pd.read_csv(tab.download("assignments-csv"))
    assert sheet.merge(rows, left_on=["item", "annotator"], right_on=["task", "worker"]).empty
    sheet["new label"] = sheet.index % 2
    sheet.to_csv(path := tmp_path / "sheet.csv", index=False)
    tab.tab("Import")
    tab.upload(path)
    tab.choose("Add to a dataset", "crowd")
    tab.press("Add to the dataset")
    tab.shows("adds 20 labels")
    tab.tab("Rounds")
    tab.shows("On the same 100 posts", "Ties are settled on", "are in both has changed")
    tab.tab("Export")
    tab.press("Make the bundle")
    card = ZipFile(tab.download("bundle")).read("README.md").decode()
    assert "We excluded 1 annotator" in card
    tab.go("Agreement")
    tab.tab("Coefficients")
    tab.shows("the figure to report is Krippendorff's alpha")
    assert tab.outside_requests() == []
