"""Agreement: whom the majority label leaves out, and whether that is a particular group."""

from functools import partial

import streamlit as st

from pages.agreement import annotators, coefficients, groups, lead, majority
from pages.agreement.analysis import choose_analysis
from pages.room import analysis as room
from pages.room import splits
from pages.widgets import show, state, view

dataset = view.dataset()
state.require_overlap(dataset)
if dataset.anonymous or dataset.confidential:
    headline, controls = st.container(), st.container()
else:
    headline, controls = st.columns([4, 1])
with controls:
    analysis = choose_analysis(dataset)
with headline:
    finding = lead.show_verdict(analysis)
lead.show_evidence(analysis, finding)

sections = {
    "Representation": partial(majority.show_representation, analysis),
    "All traits": partial(groups.show_traits, analysis),
    "Labels by group": partial(groups.show_rates, analysis),
    "Who was asked": partial(groups.show_coverage, analysis),
    "What is erased": partial(groups.show_erased, analysis),
    "Annotators": partial(annotators.show, analysis),
}
if dataset.anonymous:
    sections = {"Overall": partial(majority.show_overall, analysis)}
if dataset.confidential:  # the other tabs would show single people, or small groups
    sections = {
        "Overall": partial(majority.show_overall, analysis),
        "Groups": partial(splits.show_groups, room.results(dataset), dataset.traits),
    }
sections["Coefficients"] = partial(coefficients.show, analysis)
if not dataset.confidential:
    sections["Release"] = partial(majority.show_release, analysis)
if len(view.task_names()) > 1:
    sections["Tasks side by side"] = partial(majority.show_tasks, analysis.rules)
show.tabs(sections, "agreement")
