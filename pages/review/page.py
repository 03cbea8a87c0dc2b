"""Review: decide the posts that people would disagree on."""

from collections.abc import Callable

import streamlit as st

from dissensus.findings.review import progress_finding, ranking_finding
from dissensus.workspace.decisions import ESCALATED, WAITING
from dissensus.workspace.run import main_run
from pages.review import desk, reviewer, routing
from pages.review.queues import (
    show_added,
    show_decisions,
    show_new,
    turn_to_new_queue,
    usable_runs,
)
from pages.widgets import cached, items, jobs, state, text, verdicts, view
from pages.widgets.items import Items
from pages.widgets.show import tabs

dataset = view.stored()
with st.container():
    show_added()
runs, queues = usable_runs(), state.workspace().queues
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
        view.badge_queue(queue.spec)
        text.note(f'Scored by "{queue.spec.run}".')
    standing = queue.log.standing()
    with headline:
        waiting = len(standing) < len(queue.posts)
        next_step = "Read each post, and give it your label." if waiting else ""
        progress = progress_finding(queue.posts, standing["state"])
        verdicts.lead(progress, next_step, task=queue.spec.task)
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
        held_out = cached.results(main_run(runs, view.current().run)).held_out
        ranking = ranking_finding(held_out)
        verdicts.lead(ranking, "Start a queue below, to decide such posts first.")
        if ranking.items and not who.blurs_text:
            title = "The test posts that the model expects people to disagree on most."
            items.button(
                "Read those posts", lambda: Items(title, held_out.dataset, ranking.items), "ranked"
            )

if runs:
    sections["New queue"] = lambda: show_new(runs, who)
    sections["Routing"] = lambda: routing.show(runs, who)
tabs(sections, "review")
