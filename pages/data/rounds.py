"""Two rounds, conditions or versions of the dataset side by side."""

from dataclasses import replace

import streamlit as st

from dissensus.agreement.item_lists import items_labelled_by
from dissensus.agreement.rounds import Rounds, compare_rounds
from dissensus.data import Dataset
from dissensus.data.wording import count, quoted
from dissensus.figures import curation as figures
from dissensus.findings.rounds import rounds_findings
from dissensus.workspace.rounds import open_round, usual_way, ways_to_compare
from pages.widgets import cached, items, state, text, view
from pages.widgets.show import chart, table

NOTHING = (
    "There is only one round here. Add the next round's file on the Import tab, or import a file "
    "with a column that names each label's round."
)
_compare = cached.cached("Comparing them")(compare_rounds)
_ways = cached.cached("Listing the columns")(ways_to_compare)


def show() -> None:
    """A choice of the two, and how they differ."""
    workspace, dataset = state.workspace(), view.dataset(clusterings=False)
    wanted = replace(view.current(), task=dataset.task)
    ways = _ways(dataset, workspace.datasets.versions(wanted.dataset))
    if (usual := usual_way(dataset, ways)) is None:
        text.inform(NOTHING + (" You can also compare parts of this one." if ways else ""))
    if not ways:
        return
    with st.container(horizontal=True):
        first_way = list(ways).index(usual) if usual is not None else 0
        way = st.selectbox("Compare", ways, first_way, lambda way: way or "Versions", width=240)
        earlier = st.selectbox("Earlier", ways[way], len(ways[way]) - 2, width=240)
        later = st.selectbox("Later", [v for v in ways[way][::-1] if v != earlier], width=240)
    first, name = open_round(workspace, wanted, way, earlier)
    second, other = open_round(workspace, wanted, way, later)
    _show(_compare(first, second, names=(name, other)), second)


def _show(rounds: Rounds, later: Dataset) -> None:
    lead, *rest = rounds_findings(rounds)
    text.finding(lead)
    for finding in rest:
        text.say(finding)
    if len(changes := rounds.changes):
        title = f"Posts whose majority changed, with their votes in {rounds.names[1]}."
        changed = items.Items(title, later, changes.index, more=changes)
        label = f"Read the {count(len(changes), 'post')} that flipped, or whose tie came or went"
        items.button(label, lambda: changed, "rounds")

    def posts_by(name: str) -> items.Items:
        title = f"Posts labelled by {quoted([name])} in {rounds.names[1]}."
        return items.Items(title, later, items_labelled_by(later, [name]), [name])

    left, right = st.columns(2, gap="large")
    with left:
        if rounds.agreement["change"].notna().any():
            chart(figures.change_dots(rounds), "change-in-agreement")
        table(rounds.sizes.dropna(axis=1), "round-sizes")
    if len(drifts := figures.charted_drifts(rounds)):
        with right:
            figure = figures.drift_dots(rounds)
            items.chart(figure, "drift", lambda dot: posts_by(drifts.index[round(dot["y"])]))
            text.note("Those who moved most. Red is beyond chance.")
    if len(rounds.annotators):
        with st.expander("Every annotator's drift"):
            items.table(rounds.annotators, "drifts", posts_by)
