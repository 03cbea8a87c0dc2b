"""Review: choose a policy, decide the posts that it sends to people, and check both."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dissensus.findings.review import progress_finding, ranking_finding
from dissensus.workspace.decisions import ESCALATED, WAITING
from dissensus.workspace.run import main_run
from pages.review import checks, decisions, desk, policy, reviewer, settings
from pages.review.queues import show_add, show_new, turn_to_new_queue, usable_runs
from pages.widgets import cached, demo_model, items, jobs, state, text, verdicts, view
from pages.widgets.items import Items
from pages.widgets.show import tabs

dataset = view.stored()
with st.container():
    decisions.show_added()
runs, queues = usable_runs(), state.workspace().queues
stored = queues.on(view.current().dataset)
if (wanted := state.chosen("queue")) and wanted not in {queue.name for queue in queues.all()}:
    text.warn(f'The queue "{wanted}" has been deleted, and takes no more decisions.')
    state.remember("queue", "")
for folder in queues.unreadable():
    text.warn(f"The queue in {folder} is damaged. Its decisions are in decisions.sqlite there.")
if not runs and not stored:
    state.require_text(dataset)
    demo_model.offer("Ranking posts takes a model trained on this dataset.")
    st.stop()

with st.container():
    headline = st.container()
    with text.errors_as_messages():
        jobs.show(stored, queues)

queue = None
if ready := {each.name: each for each in stored if each.is_ready}:
    turn_to_new_queue(ready)
    with st.sidebar:
        name = state.remembered_choice("Queue", "queue", list(ready), list(ready)[-1])
        queue = cached.opened(ready[name])
        view.badge_queue(queue.spec)
        through = f', through "{rule}"' if (rule := queue.settings.policy) else ""
        text.note(f'Scored by "{queue.spec.run}"{through}.')
who, may = reviewer.choose(queue), state.workspace().may

# Always the same tabs: if others came before the open one, the browser could lose its place.
titles = ["Queue", "Escalations", "Decisions", "Checks"]
titles += ["Add posts"] if may("add file") else []
titles += ["Settings"] if may("change queue") else []
sections: dict[str, Callable[[], None]] = dict.fromkeys(
    titles, lambda: text.inform("There is no queue to review yet.")
)
if queue:
    standing = queue.log.standing()
    with headline:
        waiting = len(standing) < len(queue.posts) and may("decide")
        waiting = waiting and st.session_state.get("review:tab", "Queue") == "Queue"
        next_step = "Read each post, and give it your label." if waiting else ""
        progress = progress_finding(queue.posts, standing["state"], queue.arrivals.count())
        verdicts.lead(progress, next_step, task=queue.spec.task)
        checks.warn_of_breaches(queue)
        if queue.spec.dataset != view.current().dataset:
            text.inform(f'This queue is from "{queue.spec.dataset}", a dataset that was deleted.')
        if view.current().describe():
            text.inform("The filters don't apply here: a queue keeps the posts it was made with.")
    of_the_queue: dict[str, Callable[[], None]] = {
        "Queue": partial(desk.show, queue, standing, who, WAITING),
        "Escalations": partial(desk.show, queue, standing, who, ESCALATED),
        "Decisions": partial(decisions.show, queue, standing, who),
        "Checks": partial(checks.show, queue, who),
        "Add posts": partial(show_add, queue, who),
        "Settings": partial(settings.show, queue),
    }
    sections = {title: of_the_queue[title] for title in titles}
elif runs:
    st.session_state.setdefault("review:tab", "New queue" if may("create queue") else "Policy")
    with headline:
        held_out = cached.results(main_run(runs, view.current().run)).held_out
        ranking = ranking_finding(held_out)
        verdicts.lead(ranking, "Start a queue below, or first choose a policy for it.")
        if ranking.items and not who.blurs_text:
            title = "The test posts that the model expects people to disagree on most."
            items.button(
                "Read those posts", lambda: Items(title, held_out.dataset, ranking.items), "ranked"
            )

if runs:
    sections["Policy"] = partial(policy.show, runs, who)
if runs and may("create queue"):
    sections["New queue"] = partial(show_new, runs, who)
tabs(sections, "review")
