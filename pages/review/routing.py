"""What a review budget catches, and what a policy would do, on a run's held-out items."""

import shlex
from functools import partial

import streamlit as st

from dissensus.figures.models import routing_curves
from dissensus.findings import review as findings
from dissensus.findings.record import paragraph
from dissensus.review.policy import Policy
from dissensus.review.routing import Budget, Routing
from dissensus.workspace.judge_run import JudgeRun
from dissensus.workspace.run import Run
from pages.review.queues import choose_flagged
from pages.review.reviewer import Reviewer
from pages.widgets import cached, deleting, entry, items, state, text, verdicts, view
from pages.widgets.items import Items
from pages.widgets.show import chart, download, table

OPTIMISM = (
    "Thresholds that are tuned until these numbers look good will do a little worse on new posts."
)


def show(runs: list[Run], reviewer: Reviewer) -> None:
    """The budget first, then the policy."""
    with st.container(horizontal=True, gap="large"):
        with st.container(width=320):
            run = cached.opened(view.choose_run(runs))
        budget = st.slider("Review budget", 1, 100, 20, format="%d%% of the posts", width=420) / 100
    with text.errors_as_messages():
        routing, at = _routed(run, budget)
        verdicts.lead(findings.routing_finding(routing, at))
        chart(routing_curves(routing.curves(), budget), "routing")
        text.note(findings.order_note(run.card().has_item_effect))
        text.note(findings.error_note(run.held_out().dataset))
        download(lambda: routing.curves().reset_index(), "routing")

    st.subheader("A policy", anchor=False)
    if policy := _choose_policy(run):
        _consequences(run, policy, reviewer)
        _save(run, policy)
    _saved(run)


@cached.cached("Resampling the posts")
def _routed(run: Run, budget: float) -> tuple[Routing, Budget]:
    routing = run.routing()
    return routing, routing.at(budget)


def _choose_policy(run: Run) -> Policy | None:
    with st.container(horizontal=True, gap="large"):
        flagged = choose_flagged(run.card().scale)
        usual = Policy.allow_below, Policy.remove_from
        low, high = st.slider(
            "Allow below, and remove from, this chance of a flag",
            0.0,
            1.0,
            usual,
            help="The chance that an annotator would give the post a label that is a violation.",
            width=360,
        )
        uncertainty = st.number_input(
            "Also review from this disagreement",
            help="0 is full agreement, and 0.25 an even split between two opposite labels.",
            max_value=run.card().scale.most_variance,
            min_value=0.0,
            value=None,
            placeholder="Off",
            width=220,
        )
    if not flagged:
        text.inform("Say which labels count as a violation.")
        return None
    return Policy(flagged, allow_below=low, remove_from=high, review_from=uncertainty)


def _consequences(run: Run, policy: Policy, reviewer: Reviewer) -> None:
    held_out = run.held_out()
    tried = policy.tried_on(held_out)
    text.finding(paragraph(*findings.policy_findings(tried)))
    table(tried.counts.rename(columns=str), "policy")
    violation = findings.violation_note(held_out.dataset, policy.flagged)
    text.note(paragraph(violation, findings.misses_finding(held_out, policy.flagged), OPTIMISM))
    mistakes = {
        "Wrongful removals": tried.wrongful_removals,
        "Missed violations": tried.missed_violations,
    }
    for title, posts in mistakes.items():
        if len(posts) and not reviewer.blurs_text:
            shares = posts[["harm", "flagged_by"]].rename(columns={"harm": "chance_of_a_flag"})
            about = f"{title} under this policy."
            found = partial(Items, about, held_out.dataset, posts.index, more=shares)
            items.button(f"{title}: the posts", found, title)


def _save(run: Run, policy: Policy) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name of the policy", width=320).strip()
        pressed = st.button("Save policy", f"save-policy:{run.id}", icon=":material/save:")
    if pressed:
        with text.errors_as_messages():
            state.workspace().policies.save(run, name, policy)


def _saved(run: Run) -> None:
    policies = state.workspace().policies
    for name, policy in policies.all(run).items():
        with st.container(border=True):
            text.say(f'Saved: "{name}". {policy.describe()}')
            command = ["dissensus", "predict", run.name, "posts.csv", "--out", "scored.csv"]
            if isinstance(run, JudgeRun):
                text.say(paragraph(run.policy_in_its_terms(policy)))
            if run.reads_text and not entry.ACCESS.workshop:
                st.code(shlex.join([*command, f"--policy={name}"]), None)
            what_goes = f'Any script that names the policy "{name}" will stop working.'
            if deleting.confirmed("Delete", what_goes, f"policy:{run.id}:{name}"):
                policies.delete(run, name)
                st.rerun()
