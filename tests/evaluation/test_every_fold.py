"""A k-fold run is analysed on every fold, each post by the model that held it out."""

import json

import pandas as pd
import pytest

from dissensus import Splitting
from dissensus.bias.swap import swap_test
from dissensus.findings.models import F1_HEADING
from dissensus.review.explanations import highlight
from dissensus.review.jury import Jury
from tests.test_pages import open_page


@pytest.fixture
def run(train, small):
    posts = small.only_items(small.items.index[:120])
    texts = posts.items["text"] + [" nurses" if n % 5 == 0 else "" for n in range(120)]
    posts = posts.replace(items=posts.items.assign(text=texts))
    return train("aware", posts, Splitting("k-fold", folds=2), epochs=1)


def folds_of(run):
    return [(run.model_for(f.dataset.items.index[0]), f.dataset.items) for f in run.results().model]


def opened(page, run, tab=None):
    app = open_page(page, run.spec.dataset)
    if tab:
        app.session_state[f"{page}:tab"] = tab
        app.run()
    assert not app.exception
    assert not app.error
    return app


@pytest.mark.slow
def test_the_command_and_the_pages(run, cli, workspace, tiny_encoder, monkeypatch, subtests):
    monkeypatch.setattr("dissensus.workspace.workspace.default_encoder", lambda _: tiny_encoder)
    dataset, folds = workspace.runs.dataset_of(run), folds_of(run)
    own = cli.json("evaluate", run.name)

    with subtests.test("the command opens with every post's count, and keeps F1 for the end"):
        said = cli.text("evaluate", run.name, "--by", "age")
        assert said.startswith(own["fitness"]["finding"])
        assert own["fitness"]["posts"] == 120
        assert said.lower().index("f1") == said.index(F1_HEADING) < said.index("recall")

    with subtests.test("another dataset's known posts go to their own folds"):
        again = cli.json("evaluate", run.name, "--on", run.spec.dataset)
        assert again["fitness"] == own["fitness"]
        assert again["calibration"]["error"] == pytest.approx(own["calibration"]["error"], abs=1e-4)

    with subtests.test("new posts are counted as predict labels them"):
        new = dataset.replace(items=dataset.items.assign(text=dataset.items["text"] + " too"))
        flags = run.predict(new.items)["prediction"] == "offensive"
        votes, fitness = new.votes(), run.fitness(new)
        assert fitness.found.count == (flags & (votes["offensive"] > votes["fine"])).sum()
        assert fitness.wrong_flags.count == (flags & (votes["offensive"] < votes["fine"])).sum()

    with subtests.test("the swap test"):
        terms = ["nurse", "teenager"]
        swaps = swap_test(run.models_for(dataset.items), terms)
        assert swaps.chances.sort_index().equals(swap_test(folds, terms).chances.sort_index())
        assert all(swaps.chances.index.isin(posts.index).any() for _, posts in folds)
        shown = opened("bias", run, "Swap test").dataframe[-1].value["item"]
        assert all(shown.isin(posts.index).any() for _, posts in folds)

    with subtests.test("the jury"):
        app = opened("jury", run)
        [picker] = [box for box in app.selectbox if box.label == "Pick a post"]
        assert len(picker.options) == 120
        [trait] = [box.value for box in app.selectbox if box.label == "Seats by"]
        seats = {box.key.split(":")[-1]: 0 for box in app.number_input}
        for box in app.number_input[:-1]:
            box.set_value(0)
        seats[list(seats)[-1]] = app.number_input[-1].set_value(6).value
        groups = dataset.groups(trait)
        flips = pd.concat([Jury(model, groups, seats).flips(posts) for model, posts in folds])
        said = " ".join(each.value for each in app.run().markdown).replace("\\", "")
        assert (f"flip {len(flips)} of 120" if len(flips) else "all 120 test posts") in said

    with subtests.test("one label's rationale, and a post's words"):
        app = opened("rationales", run, "One label")
        assert [len(box.options) for box in app.selectbox if box.label == "Post"] == [120]
        model, posts = folds[1]
        monkeypatch.setattr("pages.rationales.details.pick_row", lambda *_, **__: posts.index[0])
        app.session_state["rationales:tab"] = "Words"
        notes = " ".join(each.value for each in app.run().caption).replace("\\", "")
        post = posts.iloc[0].dropna()
        assert highlight(model, post["text"], post.get("context")).describe() in notes

    with subtests.test("Models opens with the same sentence, and draws each fold's losses"):
        app = opened("models", run, "Training and export")
        assert " finds " in app.get("html")[0].proto.body
        assert len(json.loads(app.get("plotly_chart")[0].proto.spec)["data"]) == 4
