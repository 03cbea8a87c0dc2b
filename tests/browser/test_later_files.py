"""Files that come after the import: more labels, and posts to review."""

import pytest
from playwright.sync_api import expect

from dissensus import Recipe, import_files
from tests.workspace.test_appending import tallies, week, with_a_code

pytestmark = pytest.mark.slow


def test_next_weeks_file_is_added_with_the_datasets_choices(workspace, tab, tmp_path):
    headings = {"annotator": "w", "label": "s"}
    first, second = tmp_path / "first.csv", tmp_path / "posts.csv"
    labels = ("lo", "mid", "hi")
    week(range(30), labels=labels).rename(columns=headings).to_csv(first, index=False)
    week(range(30, 40), ("bo", "di"), labels).rename(columns=headings).to_csv(second, index=False)
    imported = import_files(first, recipe=Recipe(annotator="w", label="s", order=labels))
    workspace.datasets.save("posts", imported.dataset, recipe=imported.recipe)

    tab.open("data")
    tab.tab("Import")
    tab.upload(second)
    tab.choose("Add to a dataset", "posts")
    tab.shows("would add 20 labels, 10 new items and 1 new annotator", "ordinal, low to high")
    tab.press("Add to the dataset")
    tab.shows('Version 2 of "posts" adds', "110 labels from 4 annotators on 40 items")

    week(range(40, 50)).to_csv(second, index=False)
    tab.tab("Import")
    tab.upload(second)
    tab.click("Save as a new version")
    tab.shows("lacks 40 of the 40 items")
    tab.press("Add to it instead")
    tab.shows('The order leaves out "fine" and "rude"')
    assert workspace.datasets.versions("posts") == [1, 2]


def test_questions_about_a_later_file_are_asked_on_the_page(workspace, tab, tmp_path):
    path = tmp_path / "later.csv"

    def add(name, first, second, recipe):
        first.to_csv(path, index=False)
        imported = import_files(path, recipe=recipe)
        workspace.datasets.save(name, imported.dataset, recipe=imported.recipe)
        second.to_csv(path, index=False)
        tab.open("data")
        tab.tab("Import")
        tab.upload(path)
        tab.choose("Add to a dataset", name)

    add("stars", week(range(20), labels="12345"), with_a_code(range(20, 40)), Recipe())
    tab.shows("Does that mean no answer?")
    tab.press("Use reading 1")
    tab.shows("would add 57 labels")

    counts = Recipe(layout="counts", columns=["hate", "rude", "fine"])
    add("votes", tallies(range(30)), tallies(range(30), more=(1, 0, 1)), counts)
    tab.shows("all votes so far, or only new ones?")
    tab.click("All votes so far")
    tab.shows("would add 60 labels")


def test_the_columns_of_new_posts_are_picked(train, workspace, tab, tmp_path):
    run = train()
    (tmp_path / "inbox.csv").write_text("id,said,before\n1,you fool,nice day\n2,thanks,well done\n")
    tab.open(f"review?dataset={run.name}")
    tab.upload(tmp_path / "inbox.csv")
    tab.shows("Which column holds the posts?")
    expect(tab.main.get_by_role("button", name="Score these posts")).to_be_disabled()
    tab.choose("The post", "said")
    tab.shows("these posts come without it")
    tab.choose("What it replies to", "before")
    expect(tab.main).not_to_contain_text("these posts come without it")
    tab.press("Score these posts")
    posts = workspace.queues.get("inbox").wait().posts
    assert posts["context"].tolist() == ["nice day", "well done"]
