"""Two rounds, conditions or versions of the dataset side by side."""

from dataclasses import replace

import streamlit as st

from dissensus.agreement.item_lists import items_labelled_by
from dissensus.agreement.rounds import Rounds, compare_rounds
from dissensus.data import Dataset, Selection
from dissensus.data.rounds import in_order
from dissensus.data.view import filter_options
from dissensus.data.wording import count, quoted
from dissensus.figures import curation as figures
from dissensus.findings.rounds import rounds_findings
from pages.widgets import cached, items, state, text, view
from pages.widgets.show import chart, table

VERSIONS = ""
NOTHING = (
    "There is only one round here. Add the next round's file on the Import tab, or import a file "
    "with a column that names each label's round."
)
_compare = cached.cached("Comparing them")(compare_rounds)
_options = cached.cached("Listing the columns")(filter_options)


def show() -> None:
    """A choice of the two, and how they differ."""
    dataset = view.dataset(clusterings=False)
    versions = state.workspace().datasets.versions(view.current().dataset)
    columns = _options(dataset)
    ways = [*([VERSIONS] if len(versions) > 1 else []), *columns]
    ways.sort(key=lambda way: way != dataset.condition)
    if not ways or ways[0] not in (VERSIONS, dataset.condition):
        text.inform(NOTHING + (" You can also compare parts of this one." if ways else ""))
    if not ways:
        return
    with st.container(horizontal=True):
        by = st.selectbox("Compare", ways, format_func=lambda way: way or "Versions", width=240)
        values = in_order(columns[by]) if by else list(map(str, versions))
        earlier = st.selectbox("Earlier", values, len(values) - 2, width=240)
        later = st.selectbox("Later", [v for v in values[::-1] if v != earlier], width=240)
    first, second = (_part(dataset, by, value) for value in (earlier, later))
    names = f"{by or 'version'} {earlier}", f"{by or 'version'} {later}"
    _show(_compare(first, second, names=names), second)


def _part(dataset: Dataset, column: str, value: str) -> Dataset:
    if column:
        return Selection(where={column: [value]}).apply(dataset)
    other = replace(view.current(), task=dataset.task, version=int(value))
    return state.workspace().open_alike(other)


def _show(rounds: Rounds, later: Dataset) -> None:
    lead, *rest = rounds_findings(rounds)
    text.finding(lead)
    for finding in rest:
        text.say(finding)
    if len(changes := rounds.changes):
        title = f"Posts whose majority changed, with their votes in {rounds.names[1]}."
        changed = items.Items(title, later, changes.index, more=changes)
        label = f"Read the {count(len(changes), 'post')} whose majority changed"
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
