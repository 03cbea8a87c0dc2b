import numpy as np
import pandas as pd
import pytest

from dissensus import DissensusError, Splitting
from dissensus.review.explanations import SimilarPosts
from dissensus.review.jury import group_shares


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
    assert "reviewer bo" not in workspace.datasets.load(run.spec.dataset).annotators.index
    workspace.runs.delete(run.name)
    assert workspace.queues.get("new").history()["action"].tolist()[-1] == "undone"
    with pytest.raises(DissensusError, match="has been deleted"):
        workspace.queues.run_of(queue)
    cli.text("delete", "queue", "new")
    with pytest.raises(DissensusError, match="queue has been deleted"):
        queue.skip(2, "ann")


def test_own_items_are_explained_by_the_model_that_did_not_see_them(train, workspace, small):
    run = train(splitting=Splitting("k-fold", folds=2))
    queue = workspace.queues.create("own", run)
    assert queue.posts["item"].tolist() == small.items.index.tolist()
    for post, row in queue.posts.head(8).iterrows():
        model = run.model_for(row["item"])
        sides = group_shares(model, queue.posts.loc[[post]], small.groups("targeted online"))
        sizes = small.groups("targeted online").value_counts()
        mean = (sides[small.scale.positive] * sizes).sum() / sizes.sum()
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
