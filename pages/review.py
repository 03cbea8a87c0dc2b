"""Review: decide the posts that people would disagree on."""

from collections.abc import Callable

import streamlit as st

from dissensus.review.findings import progress_finding, ranking_finding
from dissensus.workspace.decisions import ESCALATED, WAITING
from pages.widgets import cached, jobs, state, text
from pages.widgets.review import decided, desk, reviewer, routing, starting
from pages.widgets.show import tabs

dataset = state.page_dataset()
runs, queues = state.finished_runs(dataset), state.workspace().queues
stored = queues.on(state.dataset_name())
if (wanted := state.chosen("queue")) and wanted not in {queue.name for queue in queues.all()}:
    text.warn(f'The queue "{wanted}" has been deleted, and takes no more decisions.')
    state.remember("queue", "")
for folder in queues.unreadable():
    text.warn(f"The queue in {folder} is damaged. Its decisions are in decisions.sqlite there.")
if not runs and not stored:
    state.require_text(dataset)
    text.needs("Ranking posts takes a model trained on this dataset.", "models", "Train a model")

with st.container():
    headline = st.container()
    with text.errors_as_messages():
        jobs.show(stored, queues)

queue_choice, who = st.sidebar.container(), reviewer.choose()
sections: dict[str, Callable[[], None]] = {}
if ready := {queue.name: queue for queue in stored if queue.status().state == "done"}:
    starting.turn_to_new_queue(ready)
    with queue_choice:
        name = state.remembered_choice("Queue", "queue", list(ready), list(ready)[-1])
        queue = cached.opened(ready[name])
        text.note(f'Scored by "{queue.spec.run}".')
    standing = queue.log.standing()
    with headline:
        text.finding(progress_finding(queue.posts, standing["state"]))
    sections = {
        "Queue": lambda: desk.show(queue, standing, who, WAITING),
        "Escalations": lambda: desk.show(queue, standing, who, ESCALATED),
        "Decisions": lambda: decided.show(queue, standing, who),
    }
elif runs:
    with headline:
        text.finding(ranking_finding(cached.opened(state.chosen_run(runs)).held_out()))

if runs:
    sections["New queue"] = lambda: starting.show(runs)
    sections["Routing"] = lambda: routing.show(runs, who)
if sections:
    tabs(sections, "review")
