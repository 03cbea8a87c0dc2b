"""The overview's numbers by hand, its claims against planted truth, and its page on any data."""

from dataclasses import replace
from typing import get_args

import pytest

from dissensus import cluster_annotators, judge_clusters, measure_agreement
from dissensus.agreement.overview import count_outvoting
from dissensus.agreement.release import release_evidence
from dissensus.clustering.verdict import Kind
from dissensus.figures import overview as figures
from dissensus.findings import overview
from dissensus.importing.demo.simulation import demo_dataset
from tests.helpers import anonymised, from_rows, random_dataset, slider
from tests.test_pages import ODD, open_page

# Item 0 is unanimous, 1 is split three to two, 2 four to one, 3 is tied, and 4 has one label.
BY_HAND = from_rows("0,0,1,0,1 / 0,0,1,1,- / 0,0,1,-,- / 0,1,1,-,- / 0,1,0,-,-")


def whom(dataset):
    evidence = release_evidence(dataset, measure_agreement(dataset))
    return overview.whom_step(dataset, count_outvoting(dataset), evidence)


def test_outvoted_labels_are_counted_as_by_hand():
    outvoting = count_outvoting(BY_HAND)
    step = overview.outvoting_step(BY_HAND, outvoting)
    assert list(map(str, [step.headline, *step.details])) == [
        "The majority overrules 20% of all labels.",
        "That is 3 of 15 labels. Someone is outvoted on 2 of 3 items.",
        "That leaves out 1 tied item.",
    ]
    assert outvoting.by_label["share"].tolist() == [1 / 9, 2 / 6]
    assert outvoting.items_where("label", ["0"]).tolist() == ["i002"]
    assert "2 of these 5 people" in str(overview.example_step(BY_HAND, outvoting).headline)
    dots = figures.vote_dots(BY_HAND.votes().loc[outvoting.example], BY_HAND.scale)
    assert [len(row.x) for row in dots.data] == [3, 2]


def test_the_example_is_a_post_that_can_be_read_at_a_glance():
    texts = [
        "Agreed by all, and short enough.",
        "long " * 100,
        "Divides people, and is short enough.",
    ]
    dataset = BY_HAND.replace(items=BY_HAND.items.assign(text=[*texts, None, None]))
    assert count_outvoting(dataset).example == "i002"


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


DATASETS = ODD | {"anonymous": anonymised(random_dataset(0)), "slider": slider(20)}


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
