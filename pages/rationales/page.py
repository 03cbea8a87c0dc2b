"""Rationales: which of the annotators' traits explain their labels, and which words."""

from collections.abc import Callable

import streamlit as st

from dissensus.data.dataset import ANONYMOUS
from dissensus.findings.rationales import CAUTION, rationale_finding
from pages.rationales import details
from pages.widgets import jobs, state, text, view
from pages.widgets.show import choose_one, tabs

dataset = view.dataset(clusterings=False)
state.require_text(dataset)
runs, finished = details.newest(), view.finished_runs()
tasks = view.task_names()

headline = st.container()
store = state.workspace().runs
with text.errors_as_messages():
    here = [run for run in store.all() if run.spec.dataset == view.current().dataset]
    jobs.show([run for run in here if run.spec.settings.model in details.AWARE], store)

sections: dict[str, Callable[[], None]] = {}
if runs:
    model = choose_one("Method", runs)
    result = details.rationales_of(runs[model])
    view.mention_view_of(runs[model])
    dataset = view.dataset(runs[model].spec.view, clusterings=False)
    with headline:
        text.finding(rationale_finding(result))
        text.note(CAUTION)
    sections = {
        "Traits": lambda: details.ranking(runs),
        "By value": lambda: details.by_value(result, dataset),
        "One label": lambda: details.one_label(result),
        "Recruiting": lambda: details.recruit(result, dataset),
    }
    if len(tasks) > 1:
        sections["Across tasks"] = lambda: details.across_tasks(model)
elif dataset.traits:
    with headline:
        text.finding(
            "Train a model that reads the annotators' traits, and see which of them it needs to "
            "predict their labels."
        )
    details.show_training(first=True)
elif dataset.anonymous:
    text.inform(ANONYMOUS)
else:
    text.inform("Rationales are over the annotators' traits, and this dataset has none.")
    text.link("data", "Import it with an annotator file")

if finished:
    tabs(sections | {"Words": lambda: details.words(finished)}, "rationales")
if runs:
    details.show_training(first=False)
