"""Overview: a dataset's story in five steps. The quick ones are drawn first."""

import streamlit as st

from dissensus.data import DEMO
from dissensus.findings import overview
from dissensus.findings.record import Finding, paragraph
from pages.overview import analysis, steps
from pages.room import alone, splits
from pages.widgets import buttons, text, view

dataset, is_demo = view.dataset(), view.current().dataset == DEMO
summary = analysis.summary(dataset)
headline = st.empty()
advice = st.empty()
with st.container(horizontal=True, vertical_alignment="center"):
    next_button = st.container(width="content")
    with st.container(width="content"):
        alone.button(dataset, "Would you be outvoted?")
    if is_demo:
        buttons.import_data("Use your own data", "own")
first, second, third, fourth, fifth = map(steps.card, steps.titles(dataset))
gist: list[Finding] = []
task = view.task_to_name(dataset.task)


def add_to_gist(step: overview.Step) -> None:
    """What can't be told is left to its step, unless it is all that there is to say."""
    if step.headline.verdict != "untested" or not gist:
        gist.append(step.headline)
        with headline:
            text.finding(paragraph(gist[0].on_task(task), *gist[1:]))


add_to_gist(how_often := overview.outvoting_step(dataset, summary))
with first:
    steps.example(dataset, summary)
with second:
    steps.how_often(dataset, summary, how_often)
if dataset.confidential:
    splits.finish_overview(dataset, third, fourth, fifth)
    st.stop()
with third:
    evidence = analysis.agreement(dataset).release if summary.shared else None
    whom = overview.whom_step(
        dataset, summary, evidence, lambda trait: analysis.agreement(dataset, trait).gap
    )
    steps.whom(dataset, summary, evidence, whom)
add_to_gist(whom)
to_do = overview.next_step(dataset, evidence)
with advice:
    text.say(to_do.headline)
with next_button:
    steps.next_button(evidence, "top", type="primary")
with fifth:
    steps.what_next(dataset, evidence, to_do)
if is_demo:
    steps.planted()
with fourth, text.errors_as_messages():
    camps = steps.camps(dataset, summary)
    if camps:
        add_to_gist(camps)
