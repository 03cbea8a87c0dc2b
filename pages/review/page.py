"""Review: decide the posts that people would disagree on."""

from collections.abc import Callable

import streamlit as st

from dissensus.findings.review import progress_finding, ranking_finding
from dissensus.workspace.decisions import ESCALATED, WAITING
from dissensus.workspace.run import main_run
from pages.review import desk, reviewer, routing
from pages.review.queues import show_decisions, show_new, turn_to_new_queue
from pages.widgets import cached, jobs, state, text, view
from pages.widgets.show import tabs

dataset = view.stored()
runs, queues = view.finished_runs(), state.workspace().queues
stored = queues.on(view.current().dataset)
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
# Always these tabs first: if others came before the open one, the browser could lose its place.
sections: dict[str, Callable[[], None]] = dict.fromkeys(
    ["Queue", "Escalations", "Decisions"], lambda: text.inform("There is no queue to review yet.")
)
if ready := {queue.name: queue for queue in stored if queue.status().state == "done"}:
    turn_to_new_queue(ready)
    with queue_choice:
        name = state.remembered_choice("Queue", "queue", list(ready), list(ready)[-1])
        queue = cached.opened(ready[name])
        text.note(f'Scored by "{queue.spec.run}".')
    standing = queue.log.standing()
    with headline:
        text.finding(progress_finding(queue.posts, standing["state"]))
        if queue.spec.dataset != view.current().dataset:
            text.inform(f'This queue is from "{queue.spec.dataset}", a dataset that was deleted.')
        if view.current().describe():
            text.inform("The filters don't apply here: a queue keeps the posts it was made with.")
    sections = {
        "Queue": lambda: desk.show(queue, standing, who, WAITING),
        "Escalations": lambda: desk.show(queue, standing, who, ESCALATED),
        "Decisions": lambda: show_decisions(queue, standing, who),
    }
elif runs:
    st.session_state.setdefault("review:tab", "New queue")
    with headline:
        text.finding(ranking_finding(cached.opened(main_run(runs, view.current().run)).held_out()))

if runs:
    sections["New queue"] = lambda: show_new(runs, who)
    sections["Routing"] = lambda: routing.show(runs, who)
tabs(sections, "review")
