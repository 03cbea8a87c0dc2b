"""Rationales: which of the annotators' traits explain their labels, and which words."""

from collections.abc import Callable

import streamlit as st

from dissensus.evaluation.rationales.findings import CAUTION, rationale_finding
from pages.widgets import jobs, state, text
from pages.widgets.rationales import details, training
from pages.widgets.show import tabs

dataset = state.page_dataset()
state.require_text(dataset)
runs, finished = details.newest(dataset), state.finished_runs(dataset)
tasks = state.task_names()

headline = st.container()
with text.errors_as_messages():
    jobs.show(
        [
            run
            for run in state.workspace().runs.all()
            if run.spec.dataset == state.dataset_name()
            and run.spec.settings.model in training.AWARE
        ],
        state.workspace().runs,
    )

sections: dict[str, Callable[[], None]] = {}
if runs:
    model = st.segmented_control("Method", list(runs), default=next(iter(runs)), required=True)
    result = details.rationales_of(runs[model])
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
    training.show(first=True)
else:
    text.inform("Rationales are over the annotators' traits, and this dataset has none.")
    st.page_link("pages/data.py", label="Import it with an annotator file")

if finished:
    tabs(sections | {"Words": lambda: details.words(finished)}, "rationales")
if runs:
    training.show(first=False)
