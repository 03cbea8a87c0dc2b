"""Agreement: whom the majority label leaves out, and whether that is a particular group."""

from functools import partial

import streamlit as st

from pages.widgets import filters, show, state
from pages.widgets.agreement import (
    annotators,
    erased,
    groups,
    overview,
    release,
    representation,
    tasks,
)
from pages.widgets.agreement.view import choose_view

dataset, selection = filters.filtered_dataset()
state.require_overlap(dataset)
headline = st.container()
view = choose_view(dataset)
with headline:
    release.show(view)

sections = {
    "Representation": partial(representation.show, view),
    "All traits": partial(overview.show, view),
    "Labels by group": partial(groups.show, view),
    "Who was asked": partial(groups.show_coverage, view),
    "What is erased": partial(erased.show, view),
    "Annotators": partial(annotators.show, view),
}
if len(state.task_names()) > 1:
    sections["Tasks side by side"] = partial(tasks.show, view.rules, selection)
show.tabs(sections, "agreement")
