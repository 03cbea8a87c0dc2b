"""The overview's numbers by hand, its claims against planted truth, and its page on any data."""

from dataclasses import replace
from typing import get_args

import pytest

from dissensus import cluster_annotators, judge_clusters, measure_agreement
from dissensus.agreement.overview import outline_of
from dissensus.agreement.release import release_evidence
from dissensus.clustering.verdict import Kind
from dissensus.figures import overview as figures
from dissensus.findings import overview
from dissensus.importing.demo.simulation import demo_dataset
from dissensus.workspace.clusterings import labels_only
from tests.helpers import anonymised, from_rows, random_dataset, slider
from tests.test_pages import ODD, open_page

# Item 0 is unanimous, 1 is split three to two, 2 four to one, 3 is tied, and 4 has one label.
BY_HAND = from_rows("0,0,1,0,1 / 0,0,1,1,- / 0,0,1,-,- / 0,1,1,-,- / 0,1,0,-,-")


def whom(dataset):
    evidence = release_evidence(dataset, measure_agreement(dataset))
    return overview.whom_step(dataset, outline_of(dataset), evidence)


def test_outvoted_labels_are_counted_as_by_hand():
    outline = outline_of(BY_HAND)
    step = overview.outvoting_step(BY_HAND, outline)
    assert list(map(str, [step.headline, *step.details])) == [
        "The majority overrules 20% of the labels.",
        "That is 3 of 15 labels. Someone is outvoted on 2 of 3 items.",
        "That leaves out 1 tied item.",
        "Nobody can be outvoted on the 1 item with one label.",
    ]
    assert outline.labels["share"].tolist() == [1 / 9, 2 / 6]
    assert outline.items(label="0").tolist() == ["i002"]
    assert "2 of these 5 people" in str(overview.example_step(BY_HAND, outline).headline)
    dots = figures.vote_dots(BY_HAND.votes().loc[outline.example], BY_HAND.scale)
    assert [len(row.x) for row in dots.data] == [3, 2]


def test_the_example_is_a_post_that_can_be_read_at_a_glance():
    texts = ["agreed " * 10, "long " * 100, "divided " * 10]
    dataset = BY_HAND.replace(items=BY_HAND.items.assign(text=[*texts, None, None]))
    assert outline_of(dataset).example == "i002"


def test_only_the_planted_group_is_said_to_be_overruled_more():
    demo = demo_dataset()
    planted = whom(demo.replace(annotators=demo.annotators[["gender", "targeted online"]])).headline
    assert (planted.trait, planted.groups) == ("targeted online", ["yes", "no"])
    assert "overruled more: 23% of the time, against 15%" in str(planted)
    decoys = whom(demo.replace(annotators=demo.annotators[["gender", "region"]])).headline
    assert (decoys.verdict, decoys.groups) == ("not found", ())


def test_a_group_with_a_low_kappa_that_is_seldom_outvoted_is_not_said_to_be_overruled_more():
    # All but five lenient people flag the first four items, and each has eight false alarms too.
    keen = [[i < 4 or (i + a) % 7 == 0 or i == 59 - a for i in range(60)] for a in range(8)]
    lenient = [[10 <= i <= 10 + a % 3 for i in range(60)] for a in range(5)]
    rows = " / ".join(",".join(str(int(flag)) for flag in row) for row in keen + lenient)
    found = whom(from_rows(rows, traits={"side": ["keen"] * 8 + ["lenient"] * 5})).headline
    assert (found.verdict, found.groups[0]) == ("found", "lenient")
    assert "aren't outvoted more" in str(found)


def test_camps_are_called_real_only_when_the_checks_say_so():
    noise = random_dataset(0)
    clustering = cluster_annotators(noise, k=2)
    verdict = judge_clusters(noise, clustering)
    assert str(overview.camps_step(clustering, verdict).headline).startswith("No camps")
    for kind in get_args(Kind):
        step = overview.camps_step(clustering, replace(verdict, kind=kind))
        assert ("real" in str(step.headline)) == (kind == "camps")


@pytest.mark.slow
def test_a_crowds_camps_wait_for_the_background_job(workspace, inline_jobs, monkeypatch):
    def said():
        return " ".join(element.value for element in open_page("overview").markdown)

    monkeypatch.setattr("pages.overview.analysis.CROWD", 5)
    workspace.datasets.save("odd", random_dataset(0))
    dataset = workspace.datasets.load("odd")
    assert "checking for camps takes minutes" in said()
    workspace.clusterings.start_job(dataset, labels_only(dataset), "lean")
    assert "No camps show" in said()


DATASETS = {name: ODD[name] for name in ("unanimous", "all tied", "two annotators", "aggregated")}
DATASETS |= {"anonymous": anonymised(random_dataset(0)), "slider": slider(20)}


@pytest.mark.slow
@pytest.mark.parametrize("name", DATASETS)
def test_any_dataset_gets_five_steps_and_a_next_one(workspace, name):
    workspace.datasets.save("odd", DATASETS[name])
    app = open_page("overview")
    assert not [error.stack_trace for error in app.exception]
    assert not [error.value for error in app.error]
    assert [heading.value[0] for heading in app.subheader] == list("12345")
    said = " ".join(element.value for element in app.markdown)
    assert "**Next:**" in said
    assert " nan" not in said
    assert "Use your own data" not in [button.label for button in app.button]
