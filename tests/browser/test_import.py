import json

import pytest

from tests.corpora import COUNTS
from tests.importing.test_labels_and_traits import two_rounds
from tests.importing.test_properties import random_rows
from tests.importing.test_readings import CREW, planted
from tests.importing.writers import workbook

pytestmark = pytest.mark.slow


def test_every_public_corpus_imports_in_the_browser(tab, corpora):
    tab.open("data")
    for number, (pattern, (items, annotators, labels)) in enumerate(COUNTS.items()):
        tab.tab("Import")
        tab.upload(*corpora.glob(pattern))
        tab.fill("Name", f"corpus {number}")
        tab.press("Save dataset")
        size = f"{labels:,} labels from {annotators:,} annotators on {items:,} items"
        tab.shows(f'"corpus {number}" holds {size}')
        tab.shows("What this data can support")


def test_questions_are_asked_and_answered(tab, tmp_path):
    (tmp_path / "book.xlsx").write_bytes(
        workbook({"one": random_rows(0), "two": random_rows(1)}).data
    )
    (tmp_path / "rounds.csv").write_bytes(two_rounds(0).data)
    (tmp_path / "square.csv").write_text(",ann,bo,cy\na,0,0,0\nb,1,1,1\nc,1,0,1\nd,0,0,0\n")
    (tmp_path / "each.xlsx").write_bytes(
        workbook(
            {who: own.drop(columns="annotator") for who, own in random_rows(0).groupby("annotator")}
        ).data
    )
    for name, question, answer, result in [
        ("book.xlsx", "Which sheet", "two", f"{len(random_rows(1))} labels from 4 annotators"),
        ("each.xlsx", "Which sheet", "All sheets", f"{len(random_rows(0))} labels from 4"),
        ("rounds.csv", "agreed with themselves", "round: 2", "360 labels from 12 annotators"),
        ("square.csv", "Is each row", "Use reading 2", "12 labels from 4 annotators on 3 items"),
    ]:
        tab.open("data")
        tab.tab("Import")
        tab.upload(tmp_path / name)
        tab.shows(question)
        tab.press(answer)
        tab.shows(result)


def test_label_columns_can_be_picked_when_they_are_in_doubt(tab, tmp_path):
    (tmp_path / "mixed.csv").write_text("id,rater1,rater2,Maria\n1,0,1,1\n2,1,1,0\n")
    tab.open("data")
    tab.tab("Import")
    tab.upload(tmp_path / "mixed.csv")
    tab.choose("Label columns", "Select all")
    tab.page.keyboard.press("Escape")
    tab.press("Use these columns")
    tab.shows("6 labels from 3 annotators on 2 items")


def test_choices_about_traits_outlast_a_corrected_column(tab, tmp_path):
    rows = planted().assign(topic=lambda table: "About " + table["item"])
    person = rows["annotator"].map(CREW.index)
    rows.assign(age=20 + 10 * person, shift=person % 2).to_csv(tmp_path / "own.csv", index=False)
    tab.open("data")
    tab.tab("Import")
    tab.upload(tmp_path / "own.csv")
    tab.main.get_by_role("button", name="Remove shift").click()
    tab.settle()
    tab.click("Bin numbers, or merge small groups")
    tab.fill("Bins of age start at", "35")
    tab.choose("Context", "topic")
    mapping = json.loads(tab.download("mapping").read_text())
    assert (mapping["context"], mapping["traits"]) == ("topic", ["age"])
    assert mapping["bins"] == {"age": [35]}


def test_ordering_binarising_and_switching_tasks(tab, corpora):
    tab.open("data")
    tab.tab("Import")
    tab.upload(corpora / "attitudes" / "large_scale.csv")
    tab.press("Use the order 1, 2, 3, 4 and 5")
    tab.shows("ordinal, low to high")
    tab.choose("Binarise: positive from", "4")
    tab.shows('binary: "4/5" (positive)')
    assert json.loads(tab.download("mapping").read_text())["positive"] == ["4", "5"]
    tab.press("Save dataset")
    tab.go("Agreement")
    tab.choose("Task", "racist")
    assert "task=racist" in tab.page.url
    tab.tab("Tasks side by side")
    tab.shows("toyou", "intent")
