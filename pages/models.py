"""Models: train on the annotators' labels, and compare on held-out items."""

import streamlit as st

from dissensus.evaluation.comparison import comparison_finding
from dissensus.wording import count
from pages.widgets import cached, entry, jobs, state, text
from pages.widgets.models import about, comparison, form, other_data, scrutiny
from pages.widgets.show import tabs

dataset = state.page_dataset()
runs = state.workspace().runs.on(dataset)
finished = [run for run in runs if run.status().state == "done"]

headline = st.container()
for folder in state.workspace().runs.unreadable():
    text.warn(f"The run in {folder} is damaged and can't be read.")
with text.errors_as_messages():
    jobs.show([run for run in runs if run not in finished], state.workspace().runs)

if finished:
    with st.container(width=360):
        run = state.choose_run(finished)
    alike = [run, *(each for each in finished if each != run and each.spec.test == run.spec.test)]
    with headline, text.errors_as_messages():
        text.finding(comparison_finding(cached.comparison(alike)))
        if thin := run.card().panel.warning:
            text.warn(f"{run.name}: {thin}")
        if others := len(finished) - len(alike):
            text.note(f"Not compared here: {count(others, 'run')} tested on other items.")
    sections = {
        "Compare": lambda: comparison.show(cached.comparison(alike), run.spec.held_out),
        "Whom it serves": lambda: scrutiny.served(run),
        "Calibration": lambda: scrutiny.calibrated(run),
        "Uncertainty": lambda: scrutiny.uncertain(run),
        "Differences": lambda: scrutiny.differences(run, alike),
        "Other data": lambda: other_data.show(run),
        "Training and export": lambda: about.show(run),
    }
    tabs(sections, "models")
elif not runs and dataset.has_text:
    with headline:
        text.finding(
            "No model has been trained on this dataset yet. Train some that keep the annotators "
            "apart, and see whether they predict them better than the majority baseline does."
        )

if dataset.has_text:
    form.show(first=not runs)
if not entry.ACCESS.workshop:
    about.loader()
state.require_text(dataset)
