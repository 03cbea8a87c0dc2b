"""Choosing a policy from what a team knows, and what it would do on a run's held-out posts."""

from functools import partial

import streamlit as st

from dissensus.data import Dataset
from dissensus.figures.models import routing_curves, workload_against_misses
from dissensus.findings import policy as findings
from dissensus.findings.record import Finding, paragraph
from dissensus.findings.review import error_note, order_note, routing_finding
from dissensus.review import guarantee
from dissensus.review.guarantee import PolicyChoice, Team, workload_curve
from dissensus.review.policy import Consequences, Policy
from dissensus.review.routing import Budget, Routing
from dissensus.workspace.judge_run import JudgeRun
from dissensus.workspace.run import Run
from pages.review.queues import choose_flagged
from pages.review.reviewer import Reviewer
from pages.widgets import cached, deleting, items, state, text, verdicts, view
from pages.widgets.items import Items
from pages.widgets.show import chart, choose_share, download, table

MISSED_HELP = "Of all the posts that most people would flag, the share that nobody gets to read."
WRONGFUL_HELP = "Of the posts that are removed unread, the share that most people would find fine."
CURVE_NOTE = (
    "Reviewing more posts lets fewer violations through. The dashed line allows for the test posts "
    "being only a sample, so it is the line that must stay under your ceiling."
)


def show(runs: list[Run], reviewer: Reviewer) -> None:
    """A saved policy with its own figures, or the form for a new one."""
    with st.container(horizontal=True):
        with st.container(width=320):
            run = cached.opened(view.choose_run(runs))
        saved = state.workspace().policies.all(run)
        with st.container(width=320):
            name = state.remembered_choice(
                "Policy", "policy", [*saved, ""], next(iter(saved), ""), lambda n: n or "A new one"
            )
    policy, choice = (saved[name], None) if name else _new(run)
    if not policy:
        return
    held_out = run.held_out()
    tried = policy.tried_on(held_out)
    workload, *mistakes = findings.policy_findings(tried)
    if not choice:
        verdicts.lead(workload, f'It is saved as "{name}".' if name else "")
    left, right = st.columns(2, gap="large")
    with left:
        text.say(findings.guarantee_finding(policy, choice))
        text.say(paragraph(workload if choice else None, *mistakes))
        text.note(
            paragraph(policy.describe(), findings.violation_note(held_out.dataset, policy.flagged))
        )
        if isinstance(run, JudgeRun):
            text.say(paragraph(run.policy_in_its_terms(policy)))
        if name:
            _next_steps(run, name)
        else:
            _save(run, policy)
    with right:
        curve = workload_curve(tried.posts, policy)
        reviewed, missed = workload.figures["share"], mistakes[1].figures["share"]
        budget = choice.budget if choice else None
        figure = workload_against_misses(curve, reviewed, missed, policy.max_missed, budget)
        chart(figure, "workload")
        text.note(CURVE_NOTE)
    _who_bears_mistakes(run, policy, tried, reviewer)
    with st.expander("Every count"):
        table(tried.counts.rename(columns=str), "policy")
        text.note(paragraph(findings.misses_finding(held_out, policy.flagged)))
    title = "Which order of review catches the model's errors soonest?"
    with st.expander(title, key="review:routing", on_change="rerun") as orders:
        if orders.open:
            _routing(run, max(workload.figures["share"], 0.01))


def _new(run: Run) -> tuple[Policy | None, PolicyChoice | None]:
    def whole(label: str, usual: int) -> int:
        return st.number_input(label, 1, value=usual, key=f"team:{label}", persist_state="session")

    def share(label: str, usual: float, help: str) -> float:
        return choose_share(
            label, usual, 0.99, help=help, key=f"team:{label}", persist_state="session"
        )

    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            flagged = choose_flagged(run.card().scale)
            by_hand = st.toggle("Set the thresholds by hand")
        if not flagged:
            text.inform("Say which labels count as a violation.")
            return None, None
        if by_hand:
            return _by_hand(run, flagged), None
        with st.container(horizontal=True, vertical_alignment="bottom"):
            team = Team(
                whole("Posts a day", 1000),
                whole("Reviewers", 3),
                whole("Decisions a day, each", 300),
            )
            missed = share("Missed violations, at most", guarantee.USUAL_MISSED, MISSED_HELP)
            wrongful = share("Wrongful removals, at most", guarantee.USUAL_WRONGFUL, WRONGFUL_HELP)
    choice = run.choose_policy(
        max_missed=missed, max_wrongful=wrongful, budget=team.budget, flagged=flagged
    )
    lead, *more = findings.choice_findings(choice, team)
    verdicts.lead(lead, paragraph(*more))
    text.note(findings.TIME_FOR_CHECKS)
    return choice.policy, choice


def _by_hand(run: Run, flagged: tuple[str, ...]) -> Policy:
    with st.container(horizontal=True, gap="large"):
        low, high = st.slider(
            "Allow below, and remove from, this chance of a flag",
            0.0,
            1.0,
            (Policy.allow_below, Policy.remove_from),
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
    return Policy(flagged, allow_below=low, remove_from=high, review_from=uncertainty)


def _save(run: Run, policy: Policy) -> None:
    if not state.workspace().may("save policy"):
        text.note("An administrator can save a policy.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name of the policy", width=240).strip()
        pressed = st.button("Save policy", f"save-policy:{run.id}", type="primary")
    if pressed:
        with text.errors_as_messages():
            state.workspace().policies.save(run, name, policy)
            state.remember("policy", name)
            st.rerun()


def _next_steps(run: Run, name: str) -> None:
    with st.container(horizontal=True):
        if state.workspace().may("create queue"):
            turn = partial(st.session_state.update, {"review:tab": "New queue"})
            st.button("Next: start a queue with it", type="primary", on_click=turn)
        what_goes = f'Any script that names "{name}" will stop working. Its queues keep a copy.'
        if deleting.confirmed("Delete", what_goes, f"policy:{run.id}:{name}"):
            state.workspace().policies.delete(run, name)
            st.rerun()


def _who_bears_mistakes(run: Run, policy: Policy, tried: Consequences, reviewer: Reviewer) -> None:
    st.subheader("Who bears its mistakes", anchor=False)
    dataset = run.held_out().dataset
    shares = tried.posts[["action", "harm"]].rename(columns={"harm": "chance_of_a_flag"})
    found = _burdens(run, policy, view.dataset(run.spec.view) if _is_in_view(run) else dataset)
    if not found and (len(tried.wrongful_removals) or len(tried.missed_violations)):
        text.say("To tell, it takes the posts' texts or the annotators' traits.")
    elif not found:
        text.say("It makes no mistake on the test posts.")
    for number, finding in enumerate(found):
        text.say(finding)
        if len(finding.items) and finding.verdict == "found" and not reviewer.blurs_text:
            posts = partial(Items, str(finding), dataset, finding.items, more=shares)
            items.button("Read those posts", posts, f"burden:{number}")
    mistakes = {
        "Wrongful removals": tried.wrongful_removals,
        "Missed violations": tried.missed_violations,
    }
    with st.container(horizontal=True):
        for title, wrong in mistakes.items():
            if len(wrong) and not reviewer.blurs_text:
                about = f"{title} under this policy."
                posts = partial(Items, about, dataset, wrong.index, more=shares)
                items.button(f"{title}: the posts", posts, title)


def _is_in_view(run: Run) -> bool:
    """Review keeps offering an earlier version's runs, whose clusterings aren't this one's."""
    return run.spec.fingerprint == view.stored().fingerprint


@cached.cached("Finding who bears the mistakes")
def _burdens(run: Run, policy: Policy, dataset: Dataset) -> list[Finding]:
    return findings.mistake_findings(policy, run.held_out(), dataset)


def _routing(run: Run, budget: float) -> None:
    with text.errors_as_messages():
        routing, at = _routed(run, budget)
        text.say(routing_finding(routing, at))
        chart(routing_curves(routing.curves(), budget), "routing")
        text.note(
            paragraph(order_note(run.card().has_item_effect), error_note(run.held_out().dataset))
        )
        download(lambda: routing.curves().reset_index(), "routing")


@cached.cached("Resampling the posts")
def _routed(run: Run, budget: float) -> tuple[Routing, Budget]:
    routing = run.routing()
    return routing, routing.at(budget)
