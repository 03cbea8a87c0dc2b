import shlex

import numpy as np
import pandas as pd
import pytest

from dissensus import DissensusError, Splitting
from dissensus.review.explanations import SimilarPosts


@pytest.mark.slow
def test_new_posts_are_scored_decided_exported_and_added(train, workspace, cli, small, tmp_path):
    run, texts = train(), small.items["text"]
    given = pd.DataFrame({"Text": [texts.iloc[0], None, "=1+1"], "note": "mine", "post": "007"})
    given.to_csv(tmp_path / "new.csv", index=False)
    assert cli.json("queue", run.name, tmp_path / "new.csv", "--name", "new") == {"posts": 2}
    queue = workspace.queues.get("new")
    predicted = run.predict(given).dropna(subset="prediction")
    assert np.allclose(queue.posts["harm"], predicted["probability"], atol=1e-5)
    assert np.allclose(queue.posts["uncertainty"], predicted["uncertainty"], atol=1e-5)

    yes = small.scale.positive
    queue.decide(1, "ann", yes)
    queue.decide(2, "bo", yes, "a formula")
    cli.text("decisions", "new", "--out", tmp_path / "out.csv", "--spreadsheet-safe", "--add")
    row = pd.read_csv(tmp_path / "out.csv", dtype=str).iloc[0]
    assert row[["Text", "note (input)", "post (input)"]].tolist() == ["'=1+1", "mine", "007"]
    assert row[["post", "note", "reviewer", "run"]].tolist() == ["2", "a formula", "bo", run.name]
    added = workspace.datasets.load(run.spec.dataset)
    assert added.items.at[f"{queue.tag} #2", "text"] == "=1+1"
    assert len(added.annotations) == len(small.annotations) + 2
    assert workspace.datasets.load(run.spec.dataset, version=1).fingerprint == small.fingerprint
    assert "doesn't hold already" in cli.error("decisions", "new", "--add")

    queue.log.undo("bo")
    assert cli.json("decisions", "new", "--add")["version"] == 3
    assert "lacks 1 of the 402 items" in workspace.datasets.info(run.spec.dataset).warnings[0]
    assert "reviewer bo" not in workspace.datasets.load(run.spec.dataset).annotators.index
    workspace.runs.delete(run.name)
    assert workspace.queues.get("new").history()["action"].tolist()[-1] == "undone"
    with pytest.raises(DissensusError, match="has been deleted"):
        workspace.queues.run_of(queue)
    cli.text("delete", "queue", "new")
    with pytest.raises(DissensusError, match="queue has been deleted"):
        queue.skip(2, "ann")


@pytest.mark.slow
def test_own_items_are_explained_by_the_model_that_did_not_see_them(train, workspace, small):
    run = train(splitting=Splitting("k-fold", folds=2))
    queue = workspace.queues.create("own", run)
    assert queue.posts["item"].tolist() == small.items.index.tolist()
    for post, row in queue.posts.head(8).iterrows():
        model = run.model_for(row["item"])
        each = model.probabilities(queue.posts.loc[[post]])[0, :, 1]
        mean = each @ model.voters.weights / model.voters.weights.sum()
        assert mean == pytest.approx(row["harm"], abs=1e-4)
    queue.decide(1, "ann", small.scale.positive)
    workspace.queues.add_to_dataset("own")
    after = workspace.datasets.load(run.spec.dataset)
    assert (after.votes() - small.votes()).iloc[0].tolist() == [0, 1]
    with pytest.raises(DissensusError, match="already a queue"):
        workspace.queues.create("own", run)
    with pytest.raises(DissensusError, match='No label "maybe"'):
        queue.decide(2, "ann", "maybe")


def test_similar_posts_never_include_the_post_itself(small):
    def embed(texts):
        return np.array([[text.count(letter) for letter in "aeiourstn"] for text in texts], float)

    precedents, (item, text) = SimilarPosts(small, embed), next(iter(small.items["text"].items()))
    assert precedents.like(text)["similarity"].iloc[0] == pytest.approx(1)
    assert item not in precedents.like(text, but=item, most=400).index


@pytest.mark.slow
def test_predict_applies_a_saved_policy_as_it_was_previewed(train, cli, tmp_path):
    run = train()
    shown = cli.json("routing", run.name, "--allow-below=0.2", "--remove-from=0.6", "--save=strict")
    run.held_out().dataset.items.to_csv(tmp_path / "posts.csv")
    command = "predict", run.name, tmp_path / "posts.csv", "--out", tmp_path / "out.csv"
    cli.text(*command, "--policy", "strict")
    actions = pd.read_csv(tmp_path / "out.csv")["action"].value_counts().to_dict()
    assert actions == {action: shown["policy"][action] for action in ("allow", "review", "remove")}
    assert 'Did you mean "strict"' in cli.error(*command, "--policy", "strikt")
    assert "already has a policy" in cli.error("routing", run.name, "--save=strict")


@pytest.mark.slow
def test_a_later_queue_of_the_same_name_erases_nothing(train, workspace, small):
    run, yes = train("majority"), small.scale.positive
    for text in ("monday", "tuesday"):
        queue = workspace.queues.create("posts", run, pd.DataFrame({"text": [text]})).wait()
        with pytest.raises(DissensusError, match="no decision"):
            workspace.queues.add_to_dataset("posts")
        queue.decide(1, "ann", yes)
        workspace.queues.add_to_dataset("posts")
        workspace.queues.delete("posts")
    assert {"monday", "tuesday"} < set(workspace.datasets.load(run.spec.dataset).items["text"])

    workspace.queues.create("own", run).decide(1, "ann", yes)
    workspace.datasets.delete(run.spec.dataset)
    workspace.datasets.save(run.spec.dataset, small.only_items(small.items.index[:9]))
    with pytest.raises(DissensusError, match="has been deleted"):
        workspace.queues.add_to_dataset("own")


@pytest.fixture
def two_queues(train, workspace, small):
    """Ann has decided one post in both, and both were added: first "offensive", then "fine"."""
    run = train("majority")
    queues = [workspace.queues.create(name, run) for name in "AB"]
    for queue, label in zip(queues, ("offensive", "fine"), strict=True):
        queue.decide(1, "ann", label)
        workspace.queues.add_to_dataset(queue.name)

    def labels_after_undoing(queue):
        queue.log.undo("ann")
        info = workspace.queues.add_to_dataset(queue.name)
        rows = workspace.datasets.load(info.name).annotations
        assert len(rows.query("annotator != 'reviewer ann'")) == len(small.annotations)
        return rows.query("annotator == 'reviewer ann'")["label"].tolist()

    return *queues, labels_after_undoing


@pytest.mark.slow
def test_undoing_a_decision_brings_back_the_label_that_it_replaced(two_queues):
    first, second, labels_after_undoing = two_queues
    assert labels_after_undoing(second) == ["offensive"]
    assert labels_after_undoing(first) == []


@pytest.mark.slow
def test_it_comes_back_even_if_its_queue_is_gone(two_queues, workspace):
    first, second, labels_after_undoing = two_queues
    workspace.queues.delete(first.name)
    assert labels_after_undoing(second) == ["offensive"]


def test_a_label_that_was_undone_meanwhile_does_not_come_back(two_queues):
    first, second, labels_after_undoing = two_queues
    first.log.undo("ann")
    assert labels_after_undoing(second) == []


@pytest.mark.slow
def test_an_undone_label_does_not_come_back_once_its_queue_is_gone(two_queues, workspace):
    first, second, labels_after_undoing = two_queues
    assert labels_after_undoing(second) == ["offensive"]
    workspace.queues.delete(second.name)
    assert labels_after_undoing(first) == []


def test_a_label_that_was_changed_meanwhile_does_not_come_back(two_queues):
    first, second, labels_after_undoing = two_queues
    first.log.undo("ann")
    first.decide(1, "ann", "fine")
    assert labels_after_undoing(second) == []


def test_adding_a_queue_again_keeps_a_later_label_from_another(two_queues, workspace):
    first, _, _ = two_queues
    first.decide(2, "ann", "offensive")
    info = workspace.queues.add_to_dataset(first.name)
    rows = workspace.datasets.load(info.name).annotations.query("annotator == 'reviewer ann'")
    labels = rows.set_index("item")["label"]
    assert labels[first.posts.loc[[1, 2], "item"]].tolist() == ["fine", "offensive"]


@pytest.mark.slow
def test_an_excluded_reviewer_does_not_come_back_with_their_queue(two_queues, workspace):
    first, _, _ = two_queues
    workspace.datasets.exclude(first.spec.dataset, ["reviewer ann"], "A reason")
    first.decide(2, "bo", "offensive")
    info = workspace.queues.add_to_dataset(first.name)
    people = workspace.datasets.load(info.name).annotators.index
    assert list(people[people.str.startswith("reviewer")]) == ["reviewer bo"]


@pytest.mark.slow
def test_deleting_a_dataset_says_what_copies_remain_and_can_delete_them(train, workspace, cli):
    run, other = train("majority"), train("majority")
    workspace.queues.create("inbox", run)
    said = cli.text("delete", "dataset", run.spec.dataset)
    assert f'1 run ("{run.name}")' in said
    assert '1 review queue ("inbox")' in said
    cli.text(*shlex.split(said.partition("too: dissensus ")[2]))
    assert ([each.name for each in workspace.runs.all()], workspace.queues.all()) == (
        [other.name],
        [],
    )
    assert "Copies" not in cli.text("delete", "dataset", other.spec.dataset, "--with-copies")
    assert workspace.runs.all() == []
    assert "No dataset" in cli.error("delete", "dataset", other.spec.dataset, "--with-copies")


@pytest.mark.slow
def test_the_last_dataset_with_some_posts_owns_every_copy_of_them(train, workspace, cli):
    first, second = train("majority"), train("majority")
    workspace.datasets.delete(first.spec.dataset)
    assert len(workspace.copies_of(second.spec.dataset).runs) == 2
    cli.text("delete", "dataset", second.spec.dataset, "--with-copies")
    assert workspace.runs.all() == []
