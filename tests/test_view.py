"""One view, which analyses, exports and training all follow."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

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

    options = "--exclude", ",".join(gone), "--ties", "positive", "--encoder", tiny_encoder
    said = cli.text("train", plain.name, "--name", "again", "--model", "majority", *options)
    assert "without 2 annotators; ties count as positive" in said
    workspace.runs.export("again", tmp_path / "run")
    assert workspace.runs.load(tmp_path / "run").evaluate() == run.evaluate()
