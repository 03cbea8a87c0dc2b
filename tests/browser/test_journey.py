import re
import shutil

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from playwright.sync_api import expect

from tests.helpers import long_table

pytestmark = pytest.mark.slow

MARKUP = "![x](http://127.0.0.1:9/x.png) <b>x</b> :smile:"


def test_from_a_csv_to_contested_posts(tab, server, small, tiny_encoder, tmp_path):
    table = long_table(small)
    table = table.assign(text="=1+1 " + table["text"] + MARKUP).replace({"no": "<b>no</b>"})
    table.drop(columns="age").to_csv(tmp_path / "labels.csv", index=False)
    small.annotators["age"].to_csv(tmp_path / "people.csv")
    (tmp_path / "broken.csv").write_text("")

    tab.open()
    tab.shows("Simulated data")
    tab.tab("Import")
    tab.upload(tmp_path / "broken.csv")
    tab.shows("broken.csv is empty")
    tab.open()
    tab.tab("Import")
    tab.upload(tmp_path / "labels.csv")
    tab.click("Annotator file, item texts or a saved mapping")
    tab.upload(tmp_path / "people.csv", into=1)
    tab.shows("4,000 labels from 20 annotators on 400 items", "age")
    tab.fill("Name", "*mine*")
    tab.press("Save dataset")
    tab.shows('Saved "*mine*"')

    tab.go("Agreement")
    tab.shows("The majority overrules", "<b>no</b>", "Tukey")
    tab.go("Clusters")
    tab.main.get_by_role("slider").first.press("Home")
    tab.shows("Lean gives 1 cluster of 20")
    tab.go("Review")
    tab.shows("Train a model")

    tab.go("Models")
    tab.click("Settings")
    tab.fill("Encoder", tiny_encoder)
    (server.home / "jobs").mkdir()
    with FileLock(server.home / "jobs" / "running.lock"):  # so no run ends before it is cancelled
        tab.press(re.compile("Train$"))
        for model in ("cluster-ensemble", "multi-task"):
            tab.main.locator(f"[class*=st-key-cancel-mine-{model}] button").click()
            tab.shows(f"{model}: Cancelled")
            tab.settle()
    tab.shows("for the best baseline")

    server.stop()
    server.start()
    tab.page.reload()
    tab.shows("for the best baseline")
    for name, words in {
        "Whom it serves": "median error",
        "Calibration": "come true",
        "Uncertainty": "follows real disagreement",
        "Differences": "test posts",
        "Training and export": "trained on the",
    }.items():
        tab.tab(name)
        tab.shows(words)
    exported = shutil.copy(tab.download("run"), tmp_path / "run.dissensus")
    tab.click("Load a run from another machine")
    tab.main.locator("input[type=file]").last.set_input_files(exported)
    tab.page.wait_for_url(re.compile(r"pooled\+2"))
    tab.go("Review")
    tab.shows("expects people to disagree on most")
    tab.press("Review these items")
    tab.shows(MARKUP, 'annotators whose "')
    tab.click("List these posts")
    queue = pd.read_csv(tab.download("queue"))
    assert queue["uncertainty"].is_monotonic_decreasing
    assert queue["text"].str.startswith("'=1+1").all()

    tab.go("Data")
    tab.tab("All datasets")
    tab.press("Delete")
    expect(tab.page.get_by_role("dialog")).to_contain_text("Also delete its 4 runs")
    tab.press("Delete for good")
    tab.shows('Deleted "*mine*". Copies remain in 1 review queue', "Simulated data")
    tab.open("review")
    tab.shows('This queue is from "*mine*", a dataset that was deleted.')
    assert tab.outside_requests() == []


@pytest.mark.parametrize("page", ["data", "agreement", "clusters", "models", "review"])
def test_a_deep_link_on_a_fresh_server_goes_through_the_frame(tab, page):
    tab.open(page)
    expect(tab.main.get_by_role("heading", level=1)).to_have_text(page.title())
    expect(tab.page.get_by_test_id("stSidebar")).to_contain_text("Filters")
    tab.shows("Simulated data")
    assert not tab.page.get_by_role("dialog").count()


def test_epic_through_the_browser_gives_the_published_figures(tab, corpora):
    tab.import_file(corpora / "epic" / "epic.csv", "epic")
    tab.go("Agreement")
    tab.choose("Split by", "Nationality")
    tab.shows("0.196", "233 of 2,999", "0.524", "F = 1.42, p = 0.24")
    tab.click("Filters", in_sidebar=True)
    tab.click("Count as positive", in_sidebar=True)
    tab.shows("0.490")
    tab.click("Leave out", in_sidebar=True)
    tab.press("Options")
    tab.page.get_by_text("Left out", exact=True).click()
    tab.settle()
    tab.page.keyboard.press("Escape")
    tab.shows("0.303")

    tab.go("Clusters")
    tab.shows('Their link to "Nationality"', "is explained by who was given which items")
    tab.tab("Traits")
    tab.shows("5 clusters of 19, 15, 18, 12 and 10", "4 clusters of 28, 15, 5 and 26")
    for method, gender, tolerance in (("alpha", 0.030, 1e-12), ("kpca", -0.001, 1e-3)):
        tab.page.get_by_role("radio", name=method).last.click()
        traits = pd.read_csv(tab.download(f"traits-{method}"), index_col="trait")
        assert round(traits.at["Gender", "ari"], 3) == gender
        ours = pd.read_csv(tab.download(f"distances-{method}"), index_col=0)
        published = pd.read_csv(corpora / "epic" / f"published_{method}_distances.csv", index_col=0)
        assert np.abs((ours - published).to_numpy()).max() < tolerance
