"""The posts that aggregation decides against a group, and those that divide two."""

import streamlit as st

from dissensus.agreement.erasure import dividing_items, most_erased, overruled_group
from dissensus.agreement.group_findings import divide_finding
from dissensus.dataset import Dataset
from dissensus.wording import quoted
from pages.widgets import cached, text
from pages.widgets.agreement.view import View
from pages.widgets.show import table

_overruled = cached.cached("Finding the posts")(overruled_group)
_dividing = cached.cached("Finding the posts")(dividing_items)


def show(view: View) -> None:
    """One group against the released label, or against another group."""
    if (groups := view.groups_or_advice()) is None:
        return
    names = list(groups.dropna().unique().sort_values())
    worst = _most_erased(view.dataset, view.trait, view.crossed_with)
    with st.container(horizontal=True):
        first = st.selectbox("Group", names, names.index(worst), width=280)
        second = st.selectbox(
            "Against",
            [None, *(name for name in names if name != first)],
            format_func=lambda name: "The released majority label" if name is None else name,
            width=280,
        )
    members = list(groups.index[groups == first])
    chance = not {view.trait, view.crossed_with} & set(view.dataset.derived)
    if second is None:
        divide = _overruled(view.dataset, members, view.rules.ties, chance=chance)
    else:
        divide = _dividing(
            view.dataset, members, list(groups.index[groups == second]), chance=chance
        )
    other = "the whole pool" if second is None else quoted([second])
    text.finding(divide_finding(divide, quoted([first]), other))
    if len(divide.items):
        table(divide.items, "erased", height=420)


@cached.cached("Finding the most overruled group")
def _most_erased(dataset: Dataset, trait: str | None, crossed_with: str | None) -> str:
    return most_erased(dataset, dataset.groups(trait or "", crossed_with))[0]
