"""Models: train on the annotators' labels, and compare on held-out items."""

import streamlit as st

from dissensus.data.wording import count
from dissensus.findings.models import few_voters_warning
from pages.models import comparison, details, fitness
from pages.widgets import cached, jobs, state, text, training, view
from pages.widgets.show import tabs

dataset = view.dataset()
runs = state.workspace().runs.on(view.stored())
finished = [run for run in runs if run.status().state == "done"]

headline = st.container()
for folder in state.workspace().runs.unreadable():
    text.warn(f"The run in {folder} is damaged and can't be read.")
with text.errors_as_messages():
    jobs.show([run for run in runs if run not in finished], state.workspace().runs)

if finished:
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row, st.container(width=360):
        run = view.choose_run(finished)
    alike = [each for each in finished if each.spec.test == run.spec.test]
    with row:
        flagged = fitness.choose_flagged(run)
        st.markdown(f"[Train another model](#{training.ANCHOR})", width="content")
    with headline, text.errors_as_messages():
        fitness.headline(run.name, fitness.of_run(run, flagged), cached.results(run).held_out)
        if few := few_voters_warning(run.card().voters):
            text.warn(f"{run.name}: {few}")
        if others := len(finished) - len(alike):
            text.note(f"Not compared here: {count(others, 'run')} tested on other items.")
    sections = {
        "Compare": lambda: comparison.show_runs(run, alike, flagged),
        "Whom it serves": lambda: details.served(run, alike),
        "Calibration": lambda: details.calibrated(run),
        "Uncertainty": lambda: details.uncertain(run),
        "Differences": lambda: details.differences(run, alike),
        "Other data": lambda: comparison.show_on_other_data(run, flagged),
        "Training and export": lambda: details.about(run),
    }
    tabs(sections, "models")
elif not runs and dataset.has_text:
    aim = "what each annotator would say of a post"
    if dataset.anonymous:
        aim = "how people would split on a post"
    with headline:
        text.finding(
            f"No model has been trained on this dataset yet. Press Train below to teach one {aim}. "
            "This page will then say what it is fit for."
        )

if dataset.has_text:
    training.show_form(first=not runs)
if state.workspace().may("load run"):
    details.loader()
state.require_text(dataset)
