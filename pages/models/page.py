"""Models: train on the annotators' labels, and compare on held-out items."""

from collections.abc import Callable

import streamlit as st

from dissensus.data.dataset import NO_MODELS
from dissensus.data.wording import count
from dissensus.findings.models import few_voters_warning
from dissensus.workspace.judge_run import JudgeRun
from pages.models import audit, comparison, details, fitness, judges
from pages.widgets import cached, jobs, state, text, training, view
from pages.widgets.show import tabs

dataset = view.dataset()
if dataset.confidential:
    text.needs(NO_MODELS, "clusters", "See the room's splits")
runs = state.workspace().runs.on(view.stored())
finished = [run for run in runs if run.status().state == "done"]

headline = st.container()
for folder in state.workspace().runs.unreadable():
    text.warn(f"The run in {folder} is damaged and can't be read.")
with text.errors_as_messages():
    jobs.show([run for run in runs if run not in finished], state.workspace().runs)

if finished:
    judges.turn_to_new([each.name for each in finished])
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row, st.container(width=360):
        run = view.choose_run(finished)
    with row:
        flagged = fitness.choose_flagged(run)
        if dataset.has_text:
            st.markdown(f"[Train another model](#{training.ANCHOR})", width="content")
        st.markdown(f"[Audit an outside model](#{judges.ANCHOR})", width="content")
    alike = [run]
    sections: dict[str, Callable[[], None]] = {}
    with headline, text.errors_as_messages():
        if isinstance(run, JudgeRun):
            result = audit.of(run, state.workspace().runs.judges_on(view.stored()))
            audit.headline(result.judges[run.name])
            sections["Audit"] = lambda: audit.show(result, run.name)
        else:
            fitness.headline(run.name, fitness.of_run(run, flagged), cached.results(run).held_out)
        if few := few_voters_warning(run.card().voters):
            text.warn(f"{run.name}: {few}")
        alike = [each for each in finished if each.name in cached.names_like(run, finished)]
        if others := len(finished) - len(alike):
            text.note(f"Not compared here: {count(others, 'run')} tested on other items.")
    sections |= {
        "Compare": lambda: comparison.show_runs(run, alike, flagged),
        "Whom it serves": lambda: details.served(run, alike),
        "Calibration": lambda: details.calibrated(run),
        "Uncertainty": lambda: details.uncertain(run),
        "Differences": lambda: details.differences(run, alike),
        "Other data": lambda: comparison.show_on_other_data(run, flagged),
        "Training and export": lambda: details.about(run),
    }
    tabs(sections, "models")
elif not runs:
    aim = "what each annotator would say of a post"
    if dataset.anonymous:
        aim = "how people would split on a post"
    with headline:
        if dataset.has_text:
            text.finding(
                f"No model has been trained on this dataset yet. Press Train below to teach one "
                f"{aim}. This page will then say what it is fit for."
            )
            st.markdown(f"Or [audit a model that you already have](#{judges.ANCHOR}).")
        else:
            text.inform("Models learn from the items' texts, and this dataset has none.")
            text.link("data", "Import it again with a text column")

if not state.workspace().may("train"):
    text.note("An administrator can train a model, or audit an outside one.")
    st.stop()
if dataset.has_text:
    training.show_form(first=all(run.spec.judge for run in runs))
judges.show_form()
if state.workspace().may("load run"):
    details.loader()
