"""What Models, Jury and Review do when they are used, on one small run."""

from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from dissensus import Selection, View
from dissensus.review.jury import Jury
from dissensus.workspace.status import CANCELLED, Job

PAGES = Path(__file__).parents[2] / "pages"


def open_page(page, view, **state):
    app = AppTest.from_string(
        "from unittest.mock import patch; import runpy\n"
        f"with patch('streamlit.page_link'): runpy.run_path({str(PAGES / page / 'page.py')!r})",
        default_timeout=200,
    )
    for name, value in {"view": view, **state}.items():
        app.session_state[name] = value
    return app.run()


def said(app):
    assert not app.exception
    parts = [element.proto.body for element in app.get("html")]
    parts += [element.value for element in (*app.markdown, *app.caption, *app.warning)]
    return " ".join(parts).replace("\\", "").replace("&quot;", '"')


def named(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


@pytest.mark.slow
def test_the_pages(train, small, workspace, monkeypatch, subtests):
    run = train()
    view = View(run.spec.dataset, version=1)

    with subtests.test("Jury opens on a flip, and predicts the test posts once for each panel"):
        app = open_page("jury", view)
        assert "All annotators together would call it" in said(app)
        monkeypatch.setattr(Jury, "flips", None)
        named(app.text_input, "Or type one").set_value("my own words").run()
        assert "my own words" in said(app)

    with subtests.test("a post can be picked after one was typed"):
        item = run.held_out().dataset.items.index[0]
        named(app.selectbox, "Pick a post").set_value(item).run()
        assert "my own words" not in said(app)
        assert named(app.selectbox, "Pick a post").value == item

    with subtests.test("adding decisions turns the view to the new version"):
        workspace.queues.create("q", run).decide(1, "Ann", "fine")
        app = open_page("review", view)
        app.session_state["review:tab"] = "Decisions"
        app.run()
        app.session_state["review:tab"] = "Decisions"
        named(app.button, "Add to the dataset").click().run()
        assert app.session_state["view"].version == 2

    with subtests.test("a stopped run says what deleting it loses, and the form what is newer"):
        Job(run.folder).report(CANCELLED)
        app = open_page("models", view)
        assert "1 of 1 fit finished" in said(app)
        assert "Version 2 of this dataset is newer" in said(app)
        named(app.button, "Delete for good").click().run()
        assert not workspace.runs.all()


def test_the_form_trains_on_the_view_and_warns_of_cut_posts(small, workspace, monkeypatch):
    monkeypatch.setattr(Job, "start", lambda *_: None)
    texts = small.items["text"].mask(small.items.index == small.items.index[0], "word " * 5000)
    dataset = small.replace(items=small.items.assign(text=texts))
    workspace.datasets.save("long", dataset, dataset.replace(task="other"))
    without = Selection(exclude=small.annotators.index[[3, 1]])
    app = open_page("models", View("long", task="other", selection=without, ties="positive"))
    assert "in view: without 2 annotators; ties count as positive" in said(app)
    assert 'for the task "other"' in said(app)
    assert "Cut 1 post at 20,000 characters" in said(app)
    named(app.button, "Train").click().run()
    specs = [run.spec for run in workspace.runs.all()]
    assert [spec.settings.model for spec in specs] == ["pooled", "multi-task", "cluster-ensemble"]
    assert all((s.task, s.selection, s.ties) == ("other", without, "positive") for s in specs)


@pytest.mark.slow
def test_blurring_reaches_every_post_list_and_table(train, small):
    view, posts = View(train("aware-hard", epochs=1).spec.dataset), small.items["text"].str[:40]
    places = {
        "jury": [None],
        "rationales": ["One label", "Words"],
        "data": ["This dataset", "Export"],
    }
    for page, tabs in places.items():
        for tab in tabs:
            app = open_page(page, view, **{"chosen:blur": "on", f"{page}:tab": tab})
            assert 'class="post"' not in said(app), tab
            assert page == "data" or 'class="post blurred"' in said(app), tab
            listed = " ".join(option for box in app.selectbox for option in box.options)
            assert not any(post in listed for post in posts), tab
            assert not any("text" in table.value for table in app.dataframe), tab
