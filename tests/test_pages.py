"""Every tab of every page, on datasets where most things are undefined."""

from pathlib import Path

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from dissensus import import_files, read_judges
from dissensus.workspace.status import Job
from tests.helpers import from_rows, random_dataset, read

PAGES = Path(__file__).parents[1] / "pages"


def with_traits(dataset):
    size = len(dataset.annotators)
    traits = {"side": (["<b>x", "y"] * size)[:size], "blank": None, "age": range(size)}
    return dataset.replace(annotators=dataset.annotators.assign(**traits))


ODD = {
    "unanimous": with_traits(from_rows("1,1,1 / 1,1,1 / 1,1,1")),
    "all tied": with_traits(from_rows("0,1,0 / 1,0,1 / 0,0,1 / 1,1,0")),
    "one item": with_traits(from_rows("0 / 1 / 1")),
    "two annotators": random_dataset(0, annotators=2),
    "no overlap": from_rows("0,- / -,1"),
    "nominal": with_traits(random_dataset(0, "nominal", annotators=12)),
    "ordinal": with_traits(random_dataset(0, "ordinal", annotators=12, density=0.2)),
    "aggregated": read("text,label\nhello there,0\ngo away,1\n", layout="aggregated").dataset,
}


def open_page(page, dataset="odd", **state):
    app = AppTest.from_string(
        "import streamlit as st; from unittest.mock import patch; import runpy\n"
        "from dissensus import View\n"
        f"st.session_state['view'] = View({dataset!r})\n"
        f"with patch('streamlit.page_link'): runpy.run_path({str(PAGES / page / 'page.py')!r})",
        default_timeout=200,
    )
    for name, value in state.items():
        app.session_state[name] = value
    return app.run()


def everything_said(page):
    """Open each tab in turn. The map is left to the browser tests: it takes long to compile."""
    app = open_page(page)
    said = []
    for tab in [tab.label for tab in app.tabs if tab.label != "Map"] or [None]:
        app.session_state[f"{page}:tab"] = tab
        app.session_state["agreement:tukey"] = app.session_state["agreement:cohesion"] = True
        app.run()
        assert not [error.stack_trace for error in app.exception], tab
        assert not [error.value for error in app.error], tab
        said += [element.proto.body for element in app.get("html")]
        said += [element.value for element in (*app.info, *app.markdown, *app.caption)]
    return " ".join(said).replace("\\", "")


@pytest.mark.slow
@pytest.mark.parametrize("name", ODD)
def test_odd_data_gets_words_and_never_a_traceback(workspace, name):
    workspace.datasets.save("odd", ODD[name])
    for page in ("data", "agreement", "clusters", "models", "review", "jury", "rationales", "bias"):
        said = everything_said(page)
        assert said
        assert " nan" not in said


@pytest.mark.slow
@pytest.mark.parametrize("name", ["nominal", "ordinal"])
def test_a_judge_of_items_without_texts_gets_words_on_every_tab(workspace, name):
    answers = ODD[name].annotations.groupby("item")["label"].first()
    dataset = ODD[name].replace(items=ODD[name].items.assign(llm=answers))
    workspace.datasets.save("odd", dataset)
    workspace.runs.save_judge("llm", "odd", read_judges(dataset)[0])
    said = everything_said("models")
    assert "How many annotators is it worth?" in said
    assert " nan" not in said


@pytest.mark.slow
def test_age_sentiment_is_told_what_it_can_and_cannot_show(workspace, corpora):
    workspace.datasets.save("odd", import_files(*(corpora / "age-sentiment").iterdir()).dataset)
    assert "don't need kappas, and still work" in everything_said("agreement")
    assert "camps could be there and not show" in everything_said("clusters")


@pytest.mark.slow
def test_a_deleted_datasets_posts_are_no_longer_shown_as_similar(train, workspace, small):
    def posts_shown(dataset):
        app = open_page("review", dataset)
        assert not app.exception
        return sum('class="post"' in element.proto.body for element in app.get("html"))

    run = train()
    workspace.queues.create("inbox", run, pd.DataFrame({"text": ["a new insult"]})).wait()
    with_similar = posts_shown(run.spec.dataset)
    workspace.datasets.delete(run.spec.dataset)
    assert posts_shown("demo") == with_similar - 3


def test_a_page_names_no_option_of_a_command():
    app = AppTest.from_string(
        "from dissensus.clustering.representations import require_pairable\n"
        "from pages.widgets import text\n"
        "text.warn('Give it as a side file (--annotators, --items), or not (at all).')\n"
        "with text.errors_as_messages(): require_pairable(2001, 'This')",
        default_timeout=60,
    ).run()
    warning, error = (each[0].value.replace("\\", "") for each in (app.warning, app.error))
    assert warning == "Give it as a side file, or not (at all)."
    assert error.endswith("Keep only the most active, under Filters.")


@pytest.mark.parametrize("page", ["jury", "review"])
def test_a_page_that_needs_the_demos_model_offers_it_in_one_click(workspace, monkeypatch, page):
    monkeypatch.setattr(Job, "start", lambda *arguments: None)
    [button] = open_page(page, "demo").button
    app = button.click().run()
    assert [run.name for run in workspace.runs.all()] == ["demo pooled"]
    assert "Waiting its turn" in app.get("progress")[0].proto.text
