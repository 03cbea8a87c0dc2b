"""Rationales: which of the annotators' traits explain their labels, and which words."""

from collections.abc import Callable

import streamlit as st

from dissensus.data.dataset import ANONYMOUS, NO_MODELS
from dissensus.findings.rationales import CAUTION, next_step, rationale_finding
from pages.rationales import details, which_way
from pages.widgets import jobs, state, text, view
from pages.widgets.show import choose_one, tabs

dataset = view.dataset(clusterings=False)
state.require_text(dataset)
if dataset.confidential:
    text.needs(NO_MODELS, "agreement", "See whether the groups differ")
runs, finished = details.newest(), view.finished_runs()
tasks = view.task_names()

headline = st.container()
store = state.workspace().runs
with text.errors_as_messages():
    here = [run for run in store.all() if run.spec.dataset == view.current().dataset]
    jobs.show([run for run in here if run.spec.settings.model in details.AWARE], store)

sections: dict[str, Callable[[], None]] = {}
if runs:
    model = choose_one("Method", runs) if len(runs) > 1 else next(iter(runs))
    result = details.rationales_of(runs[model])
    with headline:
        text.finding(rationale_finding(result, dataset.task if len(tasks) > 1 else None))
        with st.container(horizontal=True, vertical_alignment="center"):
            text.say(next_step(result))
            if result.passing:
                text.link("jury", "Try another mix")
            elif result.traits["p"].count():
                text.link("clusters", "Go to Clusters")
    view.mention_view_of(runs[model])
    dataset = view.dataset(runs[model].spec.view, clusterings=False)
    sections = {
        "Which way": lambda: which_way.show(runs[model], dataset),
        "Importance": lambda: details.ranking(runs, model, dataset),
        "By value": lambda: details.by_value(result, dataset),
        "One label": lambda: details.one_label(result),
        "Recruiting": lambda: details.recruit(result, dataset),
    }
    if len(tasks) > 1:
        sections["Across tasks"] = lambda: details.across_tasks(model)
elif dataset.traits:
    with headline:
        text.finding(
            "Nothing is known yet about which of the annotators' traits sway their labels. To find "
            "out, train a model that reads those traits, below."
        )
    details.show_training(first=True)
elif dataset.anonymous:
    text.inform(ANONYMOUS)
else:
    text.inform("This page compares annotators by traits such as age, and this dataset has none.")
    text.link("data", "Import it with an annotator file")

if finished:
    tabs(sections | {"Words": lambda: details.words(finished)}, "rationales")
if runs:
    text.note(CAUTION)
    details.show_training(first=False)
