from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from dissensus import Dataset, Scale, cluster_annotators, read_annotators
from dissensus.agreement.annotators import CARELESS
from dissensus.clustering.cards import camps_among, describe_clusters, make_up
from dissensus.clustering.validation import validate_by_halves
from dissensus.clustering.verdict import Kind, cluster_shuffles, judge_with
from dissensus.figures.clusters import dendrogram
from dissensus.findings import cluster_cards as wording
from dissensus.findings.clusters import (
    advice_finding,
    checking_finding,
    representation_finding,
    verdict_finding,
)
from dissensus.findings.demo import planted_findings
from dissensus.importing.demo.simulation import CAMPS, demo_dataset, planted_camps
from tests.helpers import from_rows, random_dataset
from tests.test_pages import PAGES


def scores(points, centre, spread, *, strictness=0.25, camp=0.0):
    """A post's level plus a person's strictness, cut off at the ends of the scale.

    Every other annotator adds `camp` to every third post, and those posts say "pineapple".
    """
    rng, items = np.random.default_rng(0), 300
    who, what = np.argsort(rng.random((items, 24)))[:, :8].ravel(), np.repeat(range(items), 8)
    score = rng.normal(centre, spread, items)[what] + rng.normal(0, strictness, 24)[who]
    score += rng.normal(0, 0.1, len(who)) + camp * (what % 3 == 0) * (who % 2 == 0)
    label = (score.clip(0, 1) * (points - 1)).round().astype(int)
    texts = [f"about {'apples' if n % 3 else 'pineapple'} again" for n in range(items)]
    return Dataset(
        pd.DataFrame({"item": what, "annotator": who, "label": label}),
        Scale("ordinal" if points > 2 else "binary", map(str, range(points))),
        items=pd.DataFrame({"text": texts}),
    )


def judged(dataset, k=2):
    clustering = cluster_annotators(dataset, k=k)
    halves = validate_by_halves(dataset, clustering.tree, splits=2, ks=[k])
    return clustering, judge_with(
        dataset, clustering, halves, cluster_shuffles(dataset, "lean", 19)
    )


@pytest.mark.parametrize(
    ("points", "centre", "spread"),
    [(5, 0, 0.4), (101, 1.1, 0.3), (101, 0.5, 0.7)],
    ids=["floor", "ceiling", "both"],
)
def test_the_ends_of_a_scale_do_not_turn_strictness_into_camps(points, centre, spread):
    assert "strictness" in judged(scores(points, centre, spread), 3)[1].kind


def test_a_camp_is_still_found_on_the_floor_of_a_scale_and_its_card_names_its_word():
    dataset = scores(5, 0, 0.4, strictness=0.05, camp=0.5)
    clustering, verdict = judged(dataset)
    assert verdict.kind == "camps"
    [card] = [card for card in describe_clusters(dataset, clustering, [1, 2]) if card.concern]
    assert set(card.members) == set(map(str, range(0, 24, 2)))
    assert (card.concern.column, card.concern.values) == (None, ["pineapple"])


def test_only_a_camp_that_the_verdict_found_and_that_is_not_careless_has_a_concern():
    dataset = scores(5, 0, 0.4, strictness=0.05, camp=0.5)
    (clustering, verdict), annotators = judged(dataset), read_annotators(dataset)
    for kind in get_args(Kind):
        camps = camps_among(clustering, replace(verdict, kind=kind), annotators)
        cards = describe_clusters(dataset, clustering, camps)
        assert any(card.concern for card in cards) == ("camps" in kind)
    assert camps_among(clustering, None, annotators) == []
    camp = clustering.clusters["0"]
    annotators.loc[clustering.members(camp), "reading"] = CARELESS
    assert camps_among(clustering, verdict, annotators) == [3 - camp]


def test_a_pool_too_large_to_check_is_sent_to_the_filter(monkeypatch):
    clustering = cluster_annotators(random_dataset(0), k=2)
    assert "have them checked" in str(advice_finding(clustering, None, 2))
    monkeypatch.setattr("dissensus.findings.clusters.MOST_TO_PAIR", 5)
    assert "keep only the 5 most active" in str(advice_finding(clustering, None, 2))


def test_a_tree_of_strictness_alone_is_never_called_camps():
    dataset = scores(2, 0.5, 0.5)
    clustering = cluster_annotators(dataset, k=2)
    points = replace(clustering.tree.representation, components=0)
    clustering = replace(clustering, tree=replace(clustering.tree, representation=points))
    halves = validate_by_halves(dataset, clustering.tree, splits=2, ks=[2])
    halves.splits["topic"] = halves.splits["total"]
    verdict = judge_with(dataset, clustering, halves, cluster_shuffles(dataset, "lean", 19))
    assert "average label alone" in str(representation_finding(clustering.tree))
    said = str(verdict_finding(clustering, verdict, dataset.scale))
    assert 'differ in how readily they say "1"' in said
    assert "no sign of camps" in said


def test_the_demos_cards_name_what_was_planted():
    demo, planted = demo_dataset(), planted_camps()
    clustering = cluster_annotators(demo, k=4)
    for card in describe_clusters(demo, clustering, [1, 2, 3, 4]):
        concerns = set(CAMPS[planted[card.members].mode()[0]].concerns)
        assert set(card.concern.values if card.concern else ()) <= concerns
        assert bool(card.concern) == bool(concerns)
        if concerns:
            assert set(demo.items["kind"][card.posts.index[:2]]) <= concerns
    careful = planted != "careless"
    found = pd.crosstab(planted[careful], clustering.clusters[careful]).max(axis=1).sum()
    assert f"{found} of the 56 camp" in str(planted_findings(clustering, planted)[1])
    lump = cluster_annotators(demo, k=1)
    assert "22 of the 56 camp" in str(planted_findings(lump, planted)[1])


def test_a_card_by_hand():
    rows = ["1,1,1,0"] * 3 + ["0,0,1,0"] * 2
    traits = {"side": list("aabbb"), "age": [20, 30, 70, 50, 60]}
    dataset = from_rows(" / ".join(rows), traits=traits)
    clustering = cluster_annotators(dataset, k=2)
    more, less = describe_clusters(dataset, clustering)
    assert [str(wording.labelling_finding(card, dataset.scale)) for card in (more, less)] == [
        'Say "1" more often than the rest: 75% of the time, others 25%.',
        'Say "1" less often than the rest: 25% of the time, others 75%.',
    ]
    assert list(more.posts.index) == ["i000", "i001"]
    post = wording.post_finding(more, "i000", dataset.scale)
    assert str(post) == '3 of 3 said "1"; of the others, 0 of 2.'
    who = wording.who_finding(more, make_up(dataset, more.members, dataset.traits))
    assert str(who) == 'Who: side is "a" for 2 of 3 and typical age is 30 (others 55).'
    waiting = checking_finding(clustering).on_task("hate")
    assert str(waiting).startswith('Task "hate": The 5 annotators are sorted into 2')
    assert waiting.verdict == "untested"


def test_a_selected_branch_is_shaded():
    clustering = cluster_annotators(random_dataset(0), "alpha", 2)
    assert not dendrogram(clustering).layout.shapes
    figure = dendrogram(clustering, list(clustering.members(1)))
    [box], tips = figure.layout.shapes, figure.data[-2].x
    assert (box.x0, box.x1) == (min(tips) - 0.5, max(tips) + 0.5)


@pytest.mark.slow
def test_saving_keeps_k_a_second_save_is_kept_and_the_verdict_names_its_task(workspace):
    dataset = random_dataset(0, items=20, annotators=6)
    workspace.datasets.save("two", dataset, dataset.replace(task="other"))
    app = AppTest.from_string(
        "import streamlit as st; from unittest.mock import patch; import runpy\n"
        "from dissensus import View\n"
        "st.session_state['view'] = View('two')\n"
        "st.session_state['clusters:tab'] = 'Name and save'\n"
        f"with patch('streamlit.page_link'): runpy.run_path({str(PAGES / 'clusters/page.py')!r})",
        default_timeout=200,
    ).run()
    app.slider[0].set_value(3).run()
    for name in ("first", "second"):
        app.text_input[0].set_value(name)
        next(button for button in app.button if button.label == "Save clustering").click().run()
    assert not app.exception
    assert app.slider[0].value == 3
    saved = workspace.clusterings.all(workspace.datasets.load("two"))
    assert [(each.name, each.k) for each in saved] == [("first", 3), ("second", 3)]
    assert any("Task &quot;label&quot;" in each.proto.body for each in app.get("html"))
