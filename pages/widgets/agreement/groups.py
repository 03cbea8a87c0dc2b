"""How groups label, how they hold together, and how much they were asked."""

import streamlit as st

from dissensus.agreement import group_findings
from dissensus.agreement.assignment import coverage
from dissensus.agreement.cohesion import measure_cohesion
from dissensus.figures.rates import rate_dots
from dissensus.figures.stacked import share_bars
from pages.widgets import cached, text
from pages.widgets.agreement.view import View
from pages.widgets.show import chart, percent, table

_cohesion = cached.cached("Permuting profiles")(measure_cohesion)


def show(view: View) -> None:
    """Label rates on the same items, and cohesion."""
    if (groups := view.groups_or_advice()) is None:
        return
    split, scale = view.split, view.dataset.scale
    text.finding(group_findings.rates_finding(split, scale))
    if warning := group_findings.assignment_warning(split.assignment):
        text.warn(warning)
    if split.rates.groups["difference"].notna().any():
        chart(rate_dots(split.rates, scale, groups), "label-rates")
        shares = {
            name: percent(name.capitalize())
            for name in ("own", "others", "difference", "low", "high")
        }
        table(split.rates.groups, "label-rates", {} if scale.kind == "ordinal" else shares)
    cohesion = st.expander(
        "Cohesion: IRR, XRR and association", key="agreement:cohesion", on_change="rerun"
    )
    if cohesion.open and view.trait:
        with cohesion:
            result = _cohesion(
                view.dataset, view.trait, view.crossed_with, min_group=view.min_group
            )
            text.say(group_findings.cohesion_finding(result))
            if len(result):
                table(result, "cohesion")
                text.note(
                    "IRR is alpha within the group, and XRR its reliability against everyone else. "
                    "Association is their ratio, hidden when XRR is near zero. Each p is corrected "
                    "across the groups."
                )


def show_coverage(view: View) -> None:
    """Each group's part in the labels."""
    if (groups := view.groups_or_advice()) is None:
        return
    result = coverage(view.dataset, groups)
    text.finding(group_findings.coverage_finding(result))
    chart(share_bars(result[["annotators", "labels"]]), "share-of-labels")
    titles = {
        "share_of_labels": "Share of labels",
        "items_reached": "Items reached",
        "items_with_two_votes": "Items with two votes",
        "busiest": "From its busiest member",
        "busiest_three": "From its busiest three",
    }
    table(result, "coverage", {name: percent(title) for name, title in titles.items()})
