"""The posts that aggregation decides against a group, and those that divide two."""

import streamlit as st

from dissensus.agreement.erasure import dividing_items, overruled_group
from dissensus.agreement.findings import divide_finding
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
    worst = view.split.gap.worst
    with st.container(horizontal=True):
        first = st.selectbox("Group", names, names.index(worst) if worst in names else 0, width=280)
        second = st.selectbox(
            "Against",
            [None, *(name for name in names if name != first)],
            format_func=lambda name: "The released majority label" if name is None else name,
            width=280,
        )
    members = list(groups.index[groups == first])
    if second is None:
        divide, other = _overruled(view.dataset, members, view.rules.ties), "the whole pool"
    else:
        divide, other = (
            _dividing(view.dataset, members, list(groups.index[groups == second])),
            quoted([second]),
        )
    text.finding(divide_finding(divide, quoted([first]), other))
    if len(divide.items):
        table(divide.items, "erased", height=420)
