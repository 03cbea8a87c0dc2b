"""One view, which analyses, exports and training all follow."""

from dataclasses import replace
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from streamlit.testing.v1 import AppTest

from dissensus import (
    Dataset,
    DissensusError,
    Scale,
    Selection,
    Settings,
    View,
    compare_runs,
    majority_labels,
    measure_agreement,
)
from dissensus.evaluation.splits import split_items
from dissensus.findings.health import check_health, next_step_finding, support_finding
from dissensus.review.annotating import with_decisions
from dissensus.workspace.report import report_html
from tests.helpers import from_rows

texts = st.text(min_size=1, max_size=6)
some = st.lists(texts, min_size=1, max_size=3)
numbers = st.none() | st.integers(1, 5000)


@pytest.fixture
def with_aggregates():
    """Items a and b have annotations, c and d have none, and all four have an aggregated label."""
    rows = pd.DataFrame(
        [("a", "ann", "yes", "1"), ("a", "bo", "no", "2"), ("b", "bo", "no", "1")],
        columns=["item", "annotator", "label", "round"],
    )
    items = pd.DataFrame({"item": list("abcd"), "label": "yes", "source": ["x", "y", "x", "y"]})
    abstentions = pd.DataFrame({"item": ["b"], "annotator": ["ann"], "label": ["?"]})
    return Dataset(rows, Scale("binary", ("no", "yes")), items=items, abstentions=abstentions)


@pytest.mark.parametrize(
    ("selection", "items", "abstentions"),
    [
        (Selection(where={"source": "x"}), "ac", 0),
        (Selection(where={"source": "y"}), "bd", 1),
        (Selection(where={"round": "2"}), "a", 0),
        (Selection(exclude="bo"), "acd", 1),
        (Selection(exclude="ann"), "abcd", 0),
    ],
)
def test_an_aggregated_label_keeps_no_item_that_a_filter_excludes(
    with_aggregates, selection, items, abstentions
):
    part = selection.apply(with_aggregates)
    assert list(majority_labels(part).index) == list(items)
    assert len(part.abstentions) == abstentions


def test_a_dataset_with_only_aggregated_labels_can_be_filtered(with_aggregates):
    bare = with_aggregates.only_items(["c", "d"])
    assert list(Selection(where={"source": "y"}).apply(bare).items.index) == ["d"]


def test_older_means_the_same_in_any_part_of_a_dataset(workspace):
    rows = " / ".join(["1,0"] * 8 + ["-,1"] * 8)
    whole = from_rows(rows, traits={"age": range(20, 36)})
    young = whole.only_items(["i000"])
    parts = [young, young.binarised(["0"]), young.only_items(["i000"]), young.with_ties("positive")]
    parts.append(Selection(exclude=whole.annotators.index[8:]).apply(whole))
    for part in parts:
        assert part.groups("age").equals(whole.groups("age").head(8))
    workspace.datasets.save("young", young)
    stored = workspace.datasets.load("young")
    assert stored.replace().fingerprint == young.fingerprint
    assert stored.cache_key != young.cache_key  # on its own, it has bins of its own


def test_a_split_keeps_the_groups_of_the_whole(small):
    few = small.replace(annotations=small.annotations.iloc[::25])
    held_out = split_items(few).held_out
    assert len(held_out.annotators) < len(few.annotators)
    assert held_out.groups("age").equals(few.groups("age")[held_out.annotators.index])


@pytest.mark.slow
def test_a_stored_run_keeps_the_groups_of_the_whole(train, workspace, small, tiny_encoder):
    young = small.annotators["age"].nsmallest(12).index
    view = View(train("majority").name, selection=Selection(exclude=young))
    settings = Settings(model="majority", encoder=tiny_encoder, device="cpu")
    held_out = workspace.runs.start("older", view, settings).wait().held_out().dataset
    assert held_out.groups("age").equals(small.groups("age").drop(young))


def test_analyses_follow_the_tie_rule_of_the_view(workspace):
    workspace.datasets.save("tied", whole := from_rows("1,0,1 / 0,0,1"))
    opened = workspace.open(View("tied", ties="positive"))
    assert majority_labels(opened).tolist() == ["1", "0", "1"]
    assert (
        measure_agreement(opened).overruled == measure_agreement(whole, ties="positive").overruled
    )
    assert majority_labels(workspace.open(View("tied"))).isna().tolist() == [True, False, False]
    with pytest.raises(DissensusError, match="binary scale"):
        View(ties="positive").apply(from_rows("1,2,3 / 1,2,2"))


@given(
    texts, numbers, st.dictionaries(texts, some), some, numbers, st.booleans(), st.none() | texts
)
def test_a_view_survives_the_address(name, version, where, exclude, most_active, positive, other):
    selection = Selection(where=where, exclude=exclude, most_active=most_active)
    ties = "positive" if positive else "drop"
    view = View(name, version=version, task=other, selection=selection, ties=ties, run=other)
    assert View.from_query(view.to_query() | {"blur": ["on"]}) == view


def test_the_same_choices_are_equal_in_any_order():
    first = Selection(where={"batch": ["y", "x"]}, exclude=["bo", "ann", "bo"])
    assert first == Selection(where={"batch": ["x", "y"]}, exclude=["ann", "bo"])


FRAME = """
import streamlit as st
from pages.widgets import state, view
view.choose()
view.show_in_force(uses_runs=False)
data = view.dataset()
trait = state.choose_trait("By", data, none=st.session_state.get("none"))
st.session_state["seen"] = view.current(), list(data.annotators.index), trait
"""


def frame(script=FRAME, **address):
    app = AppTest.from_string(script, default_timeout=60)
    app.query_params.update(address)
    assert not app.run().exception
    return app


def said(app):
    elements = *app.markdown, *app.caption, *app.warning, *app.info
    return " ".join(element.value for element in elements).replace("\\", "")


@pytest.fixture
def two_tasks(workspace):
    """The task "mood" isn't binary, and has neither the annotator a000 nor the batch "z"."""
    rude = from_rows("1,1,0,1 / 0,1,0,0 / 0,0,1,1 / 1,0,1,1", traits={"side": list("xxyy")})
    people = rude.annotators.assign(team=list("abab"))
    rude = rude.replace(items=rude.items.assign(batch=list("xxyz")), annotators=people, task="rude")
    part = Selection(where={"batch": ["x", "y"]}, exclude="a000").apply(rude)
    mood = part.replace(task="mood", scale=Scale("nominal", ("0", "1", "2")))
    workspace.datasets.save("d", rude, mood)


@pytest.mark.slow
def test_choices_outlast_a_task_that_lacks_them_and_a_reload_there(two_tasks):
    address = {"exclude": "a000", "where.batch": "z", "ties": "positive", "run": "mine"}
    app = frame(dataset="d", trait="team", **address)
    chosen = app.session_state["seen"][0]
    app.selectbox("widget:Task").select("mood").run()
    assert app.session_state["seen"][0].describe() == ""
    assert 'no labels by "a000" to exclude; it has nothing where batch is z; a tie' in said(app)
    app.multiselect("widget:exclude").select("a001").run()
    assert app.session_state["seen"][1] == ["a002", "a003"]

    app = frame(**app.query_params)
    assert app.session_state["seen"][0].task == "mood"
    app.selectbox("widget:Task").select("rude").run()
    both = replace(chosen.selection, exclude=["a000", "a001"])
    assert app.session_state["seen"] == (replace(chosen, selection=both), ["a002", "a003"], "team")
    assert "no effect" not in said(app)
    app.button[0].click().run()
    assert set(app.query_params) == {"dataset", "task", "trait", "run"}


@pytest.mark.parametrize("trait", ["", "camps of another task"])
def test_a_trait_outlasts_a_page_that_does_not_offer_it(two_tasks, trait):
    app = frame(dataset="d", trait=trait).run()
    assert app.session_state["seen"][2] == "side"
    assert app.session_state["chosen:trait"] == trait
    app.selectbox("widget:Dataset").select("demo").run()
    assert app.session_state["chosen:trait"] is None


def test_a_default_trait_is_not_taken_for_a_choice(two_tasks):
    app = frame(dataset="d")
    assert app.session_state["seen"][2] == "side"
    assert "trait" not in app.query_params
    other_page = FRAME.replace('none=st.session_state.get("none")', 'default="team"')
    assert frame(other_page, **app.query_params).session_state["seen"][2] == "team"
    app = frame(other_page, dataset="d")
    app.selectbox("widget:trait").select("side").run()
    assert frame(other_page, **app.query_params).session_state["seen"][2] == "side"


def test_another_dataset_starts_without_the_choices_on_bias(two_tasks):
    app = frame(dataset="d", term="nurse", positive='["1"]', blur="on")
    app.selectbox("widget:Dataset").select("demo").run()
    assert set(app.query_params) == {"dataset", "blur"}


def test_another_task_gets_the_view_that_it_would_have_on_screen(two_tasks):
    script = FRAME + 'st.session_state["other"] = view.for_task("mood")'
    app = frame(
        script, dataset="d", exclude=["a000", "a001"], ties="positive", **{"where.batch": "z"}
    )
    other = app.session_state["other"]
    assert other.selection == Selection(exclude="a001")
    assert 'Task "mood": Part of what you chose has no effect' in said(app)
    app.selectbox("widget:Task").select("mood").run()
    assert app.session_state["seen"][0] == other


@pytest.mark.slow
def test_a_dataset_that_is_deleted_while_its_page_is_drawn_gives_way_to_the_demo(two_tasks):
    script = FRAME + (
        'if view.wanted().dataset == "d": state.workspace().datasets.delete("d")\n'
        "view.rerun_if_deleted()"
    )
    app = frame(script, dataset="d")
    assert app.session_state["seen"][0].dataset == "demo"
    assert 'There is no dataset "d" any more' in said(app)
    assert 'There is no dataset "d" any more' in said(app.run())
    assert "any more" not in said(app.multiselect("widget:exclude").select("sim-01").run())


def test_a_link_to_what_is_gone_says_so(two_tasks):
    app = frame(dataset="d", task="irony", version="7")
    assert 'no version "7" here' in said(app)
    assert 'no task "irony" here, so this is "rude"' in said(app)


def test_commands_take_the_view_in_a_link(two_tasks, cli, tmp_path):
    link = "http://localhost:8501/data?dataset=d&task=mood&exclude=a000&exclude=a001&ties=positive"
    out = "--out", tmp_path / "out.csv"
    code, printed, warned = cli.run("labels", "d", "--view", link, *out)
    assert code == 0
    assert 'from 2 annotators on 3 items in "d", task "mood" (without 1 annotator)' in printed
    assert 'no effect on this task: it has no labels by "a000" to exclude; a tie' in warned
    printed = cli.text("release", "d", "--view", link, "--task", "rude", "--exclude", "a002", *out)
    assert "4 labels from 1 annotator" in printed
    assert cli.json("release", "d", "--most-active", "3", *out)["rows"] == 12
    assert "left empty on 3 of 4 posts" in cli.text("labels", "d", *out)
    assert 'is to "d", not to "demo"' in cli.error("labels", "demo", "--view", link, *out)
    assert "names no dataset" in cli.error("labels", "d", "--view", "http://localhost:8501", *out)


@pytest.mark.slow
def test_only_what_is_wholly_simulated_is_called_so(workspace, small):
    few = small.only_items(small.items.index[:3]).replace(annotators=None, ratings=None)
    real = {"item": "new", "text": "A real post", "context": None, "reviewer": "ann"}
    decisions = pd.DataFrame([real | {"label": "fine"}])
    workspace.datasets.save("simulation", few)
    workspace.datasets.save("Demo", few.replace(simulated=False))
    workspace.datasets.save("reviewed", mixed := with_decisions(few, "q", {"q": decisions}, []))
    assert "Simulated data" in said(frame(dataset="simulation"))
    assert "imulat" not in said(frame(dataset="Demo"))
    assert "Simulated data" not in (words := said(frame(dataset="reviewed")))
    assert "Reviewers' own decisions" in words
    assert mixed.describe().startswith("31 labels (30 of them simulated) from")
    assert "Simulated data" not in report_html(workspace, View("reviewed"))


@pytest.mark.parametrize(
    ("dataset", "held_out", "badge"),
    [("demo", True, "Simulated data"), ("demo", False, "Your own"), ("gone", True, "Posts from")],
)
def test_real_posts_in_a_queue_are_not_called_simulated(dataset, held_out, badge):
    queue = f"SimpleNamespace(dataset={dataset!r}, held_out={held_out})"
    app = frame(f"from types import SimpleNamespace{FRAME}view.badge_queue({queue})")
    assert [badge in element.value for element in app.markdown] == [True]


def test_the_data_page_leads_with_what_the_data_supports_and_what_to_do(small):
    def lead(dataset):
        health = check_health(dataset)
        return f"{support_finding('d', health)} {next_step_finding(dataset, health)}"

    assert lead(small) == (
        '"d" has enough to measure agreement, see who is overruled, compare groups and look for '
        "camps. It has barely enough to train a model. Next, see whom the majority overrules."
    )
    assert lead(from_rows("0,- / -,1")) == (
        '"d" lacks what it takes to measure agreement, see who is overruled, compare groups, look '
        "for camps or train a model. Next, have several people label the same posts, and add "
        "their labels."
    )


@pytest.mark.slow
def test_training_follows_the_view(train, workspace, small, tiny_encoder, cli, tmp_path):
    plain, gone = train("majority"), list(small.annotators.index[:2])
    view = View(plain.name, selection=Selection(exclude=gone), ties="positive")
    settings = Settings(model="majority", encoder=tiny_encoder, device="cpu")
    run = workspace.runs.start("in view", view, settings).wait()
    held_out = run.held_out()
    assert not set(gone) & {*run.card().voters.voter_of, *held_out.dataset.annotators.index}
    votes = held_out.dataset.votes()
    assert (votes["fine"] == votes["offensive"]).any()
    assert np.array_equal(held_out.majority, votes["offensive"] >= votes["fine"])
    assert run.name in [each.name for each in workspace.runs.on(small)]
    with pytest.raises(DissensusError, match="same filters"):
        compare_runs([run, plain])

    options = "--view", "?" + urlencode(view.to_query(), doseq=True), "--encoder", tiny_encoder
    said = cli.text("train", plain.name, "--name", "again", "--model", "majority", *options)
    assert "without 2 annotators; ties count as positive" in said
    workspace.runs.export("again", tmp_path / "run")
    assert workspace.runs.load(tmp_path / "run").evaluate() == run.evaluate()


def test_options_overrule_a_links_tie_rule_and_trait(two_tasks, cli, tmp_path):
    out = tmp_path / "out.csv"
    command = "labels", "d", "--out", out, "--view", "?dataset=d&ties=positive&trait=side"
    assert "(ties count as positive)" in cli.text(*command)
    said = cli.text(*command, "--ties", "drop")
    assert "left empty on 3 of 4 posts" in said
    assert said.endswith(", with no filters.\n")
    assert "needs a trait" in cli.error("labels", "d", "--out", out, "--form", "group")


def test_labels_by_group_take_a_links_trait(cli, workspace, tmp_path):
    traits = {"side": list("xy" * 5), "team": ["red"] * 5 + ["blue"] * 5}
    workspace.datasets.save("d", from_rows(" / ".join(["1,0"] * 10), traits=traits))
    out = tmp_path / "out.csv"
    command = "labels", "d", "--out", out, "--view", "?dataset=d&trait=team", "--form", "group"
    cli.text(*command)
    assert "blue" in out.read_text()
    cli.text(*command, "--by", "side")
    assert "blue" not in out.read_text()
