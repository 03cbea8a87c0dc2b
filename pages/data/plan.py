"""Planning the next labels: the sheet, what it buys, and how many people it takes."""

from typing import Any

import streamlit as st

from dissensus.agreement.kappa import require_overlap
from dissensus.agreement.plan import GAP, RELIABILITY, Plan, plan_labels
from dissensus.data import Dataset, DissensusError
from dissensus.data.wording import count
from dissensus.figures import curation as figures
from dissensus.findings import plan as findings
from pages.widgets import cached, items, state, text, view
from pages.widgets.show import chart, choose_share, downloads, table

USUAL_BUDGET = 500
AFTERWARDS = (
    "Have its empty column filled in, and add the sheet to this dataset on the Import tab. Rounds "
    "then shows what changed."
)
_plan = cached.cached("Planning the labels")(plan_labels)


def show() -> None:
    """The choices, and then the plan."""
    dataset = view.dataset(clusterings=False)
    try:
        require_overlap(dataset)
    except DissensusError as error:
        text.inform(str(error))
        return
    with st.container(horizontal=True):
        budget = st.number_input("Labels you can buy", 1, value=USUAL_BUDGET, step=100, width=200)
        wanted = st.number_input("Reliability wanted", 0.05, 0.99, RELIABILITY, 0.05, width=200)
        trait = state.choose_trait("Recruit by", dataset) if dataset.traits else None
        gap = choose_share("Smallest gap that matters", GAP, width=200) if trait else GAP
    plan = _plan(dataset, budget, reliability=wanted, by=trait, gap=gap, whole=view.stored())
    text.finding(findings.forecast_finding(plan))
    if sheet := findings.sheet_finding(plan):
        text.say(sheet)
    if len(plan.sheet):
        _sheet(dataset, plan)
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("How many raters does a post need?", anchor=False)
        text.say(findings.reliability_finding(plan))
        if plan.raters_needed:
            chart(figures.reliability_line(plan), "reliability")
    if recruiting := findings.recruiting_finding(plan):
        with right:
            st.subheader("Whom should you recruit?", anchor=False)
            text.say(recruiting)
            table(findings.recruiting_table(plan), "recruiting", verbatim=True)
            text.note(findings.RECRUITING_NOTE)


def _sheet(dataset: Dataset, plan: Plan) -> None:
    def with_votes(bar: dict[str, Any]) -> items.Items:
        votes = figures.charted_votes(plan).index[bar["y"]]
        rows = plan.items[plan.items["votes"] == votes]
        return items.Items(f"Planned posts on which {votes}.", dataset, rows.index, more=rows)

    left, right = st.columns(2, gap="large")
    with left:
        st.markdown("**Where most go, by the votes that a post has now**")
        items.chart(figures.allocation_bars(plan), "allocation", with_votes)
        if len(plan.split):
            split = items.Items("Posts on which people are surely split.", dataset, plan.split)
            label = f"Read the {count(len(plan.split), 'surely split post')}"
            items.button(label, lambda: split, "split")
    with right:
        table(findings.forecast_table(plan), "forecast", verbatim=True)
        st.markdown("**The assignment sheet**")
        with st.container(horizontal=True):
            downloads(lambda: plan.sheet, "assignments")
        text.note(AFTERWARDS)
