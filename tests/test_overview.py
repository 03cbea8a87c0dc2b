"""The overview's numbers by hand, its claims against planted truth, and its page on any data."""

from dataclasses import replace
from typing import get_args
from unittest.mock import patch

import numpy as np
import pytest

from dissensus import cluster_annotators, judge_clusters, measure_agreement, read_annotators
from dissensus.agreement.outvoted import compare_outvoting, measure_outvoting
from dissensus.agreement.overview import summarise_votes
from dissensus.agreement.release import release_evidence, split_by
from dissensus.clustering.verdict import Kind
from dissensus.figures import overview as figures
from dissensus.findings import overview
from dissensus.findings.clusters import verdict_finding
from dissensus.findings.outvoted import outvoted_gap_finding
from dissensus.importing.demo.simulation import demo_dataset
from dissensus.workspace.clusterings import labels_only
from tests.helpers import anonymised, from_rows, random_dataset, slider
from tests.test_pages import ODD, open_page

# Item 0 is unanimous, 1 is split three to two, 2 four to one, 3 is tied, and 4 has one label.
BY_HAND = from_rows("0,0,1,0,1 / 0,0,1,1,- / 0,0,1,-,- / 0,1,1,-,- / 0,1,0,-,-")


def summary_of(dataset):
    return summarise_votes(dataset, measure_outvoting(dataset))


def whom(dataset):
    """The step, and each trait's finding on Agreement."""
    agreement, summary = measure_agreement(dataset), summary_of(dataset)
    evidence = release_evidence(dataset, agreement)
    gaps = {
        trait: outvoted_gap_finding(
            summary,
            compare_outvoting(summary, dataset.groups(trait)),
            split_by(dataset, agreement, evidence, trait),
        )
        for trait in dataset.traits
    }
    return overview.whom_step(dataset, summary, evidence, gaps.get), gaps


def test_outvoted_labels_are_counted_as_by_hand():
    summary = summary_of(BY_HAND)
    step = overview.outvoting_step(BY_HAND, summary)
    assert list(map(str, [step.headline, *step.details])) == [
        "The majority overrules 20% of the labels.",
        "That is 3 of 15 labels. Someone is outvoted on 2 of 3 items.",
        "That doesn't count the 1 tied item.",
        "Nobody can be outvoted on the 1 item with one label.",
        'People who label a post "1" are outvoted 33% of the time (2 of 6 votes), against 11% '
        'for "0".',
    ]
    assert summary.labels["share"].tolist() == [1 / 9, 2 / 6]
    assert summary.items(label="0").tolist() == ["i002"]
    assert "2 of these 5 people" in str(overview.example_step(BY_HAND, summary).headline)
    dots = figures.vote_dots(BY_HAND.votes().loc[summary.example], BY_HAND.scale)
    assert [len(row.x) for row in dots.data] == [3, 2]


def test_the_example_is_a_post_that_can_be_read_at_a_glance():
    texts = ["agreed " * 10, "long " * 100, "divided " * 10]
    dataset = BY_HAND.replace(items=BY_HAND.items.assign(text=[*texts, None, None]))
    assert summary_of(dataset).example == "i002"


def test_only_the_planted_group_is_said_to_be_overruled_more():
    demo = demo_dataset()
    step, gaps = whom(demo.replace(annotators=demo.annotators[["gender", "targeted online"]]))
    assert step.headline is gaps["targeted online"]
    assert (step.headline.verdict, step.headline.groups) == ("found", ["yes"])
    step, gaps = whom(demo.replace(annotators=demo.annotators[["gender", "region"]]))
    assert (step.headline.verdict, step.headline.groups) == ("not found", ())
    assert step.details[0] in gaps.values()


def test_a_gap_on_one_label_is_found_though_the_kappas_are_alike():
    # One side has false alarms as often as the other misses.
    rng, truth = np.random.default_rng(0), np.arange(200) % 2 == 0
    slips = rng.random((20, 200)) < np.where((np.arange(20) < 10)[:, None] == truth, 0.02, 0.3)
    rows = " / ".join(",".join(map(str, row)) for row in (truth ^ slips) * 1)
    dataset = from_rows(rows, traits={"side": ["a"] * 10 + ["b"] * 10})
    assert release_evidence(dataset, measure_agreement(dataset)).traits.at["side", "kappa_p"] > 0.05
    step, gaps = whom(dataset)
    assert step.headline is gaps["side"]
    assert step.headline.verdict == "found"


def test_a_group_with_a_low_kappa_that_is_seldom_outvoted_gets_agreements_verdict():
    # All but five lenient people flag the first four items, and each has eight false alarms too.
    keen = [[i < 4 or (i + a) % 7 == 0 or i == 59 - a for i in range(60)] for a in range(8)]
    lenient = [[10 <= i <= 10 + a % 3 for i in range(60)] for a in range(5)]
    rows = " / ".join(",".join(str(int(flag)) for flag in row) for row in keen + lenient)
    step, gaps = whom(from_rows(rows, traits={"side": ["keen"] * 8 + ["lenient"] * 5}))
    assert step.headline is gaps["side"]
    assert step.headline.verdict == "found"


def test_camps_are_called_real_only_when_the_checks_say_so():
    noise = random_dataset(0)
    clustering = cluster_annotators(noise, k=2)
    verdict = judge_clusters(noise, clustering)
    for kind in get_args(Kind):
        verdict = replace(verdict, kind=kind)
        headline = overview.camps_step(noise, clustering, verdict, read_annotators(noise)).headline
        assert str(headline) == str(verdict_finding(clustering, verdict, noise.scale))
        assert ("real" in str(headline)) == (kind == "camps")


@pytest.mark.parametrize("page", ["overview", "agreement"])
def test_next_opens_export_on_the_form_that_was_advised(workspace, monkeypatch, page):
    monkeypatch.setattr("dissensus.findings.clusters.MOST_TO_PAIR", 4)
    workspace.datasets.save("odd", BY_HAND)
    app = open_page(page)
    said = " ".join(element.value for element in app.markdown)
    assert page == "agreement" or "keep only the 4 most active" in said
    with patch("streamlit.switch_page"):
        next(each for each in app.button if "split of votes" in each.label).click().run()
    chosen = {name: app.session_state[name] for name in ("data:tab", "chosen:form")}
    data = open_page("data", **chosen)
    assert "the share of its annotators who chose" in " ".join(e.value for e in data.markdown)


@pytest.mark.slow
def test_the_other_pages_reuse_what_the_overview_found(workspace, monkeypatch):
    workspace.datasets.save("odd", random_dataset(3, items=20, annotators=4))
    assert not open_page("overview").exception
    monkeypatch.setattr("pages.agreement.analysis.judge_release", None)
    monkeypatch.setattr("dissensus.clustering.validation.validate_by_halves", None)
    assert not open_page("agreement").exception
    with patch("pages.clusters.trees.show_side_by_side", return_value={}):  # the other methods
        assert not open_page("clusters").exception


@pytest.mark.slow
def test_a_crowds_camps_wait_for_the_background_job(workspace, inline_jobs, monkeypatch):
    def said():
        return " ".join(element.value for element in open_page("overview").markdown)

    monkeypatch.setattr("pages.clusters.analysis.CROWD", 5)
    workspace.datasets.save("odd", random_dataset(0))
    dataset = workspace.datasets.load("odd")
    assert "checking for camps takes minutes" in said()
    workspace.clusterings.start_job(dataset, labels_only(dataset), "lean")
    assert "split into camps" in said() or "no sign of camps" in said()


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
    assert any(button.label.startswith("Next: ") for button in app.button)
    assert " nan" not in said
    assert "Use your own data" not in [button.label for button in app.button]
