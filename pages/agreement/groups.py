"""The tabs on groups: every trait's tests, label rates, coverage, and the dividing posts."""

import streamlit as st

from dissensus.agreement.cohesion import measure_cohesion
from dissensus.agreement.groups import coverage
from dissensus.agreement.items import dividing_items, most_erased, overruled_group
from dissensus.data import Dataset
from dissensus.figures.agreement import rate_dots
from dissensus.figures.bars import share_bars
from dissensus.findings import groups as findings
from dissensus.findings.record import paragraph
from pages.agreement.analysis import Analysis
from pages.widgets import cached, text
from pages.widgets.show import chart, percent, table

column = st.column_config
COLUMNS = {
    "kappa_gap": column.NumberColumn(
        "Gap in kappa", format="%.2f", help="Between the best and worst represented groups."
    ),
    "not_ruled_out": column.NumberColumn(
        "Can't rule out", format="%.2f", help="The widest gap within a 95% interval."
    ),
    "kappa_p": column.TextColumn("p: represented unequally"),
    "rate_p": column.TextColumn("p: label differently"),
    "assignment": column.NumberColumn(
        "Shared items, within / across",
        format="%.2f",
        help="1 means that items were handed out without regard to the trait.",
    ),
}
_cohesion = cached.cached("Permuting profiles")(measure_cohesion)
_overruled = cached.cached("Finding the posts")(overruled_group)
_dividing = cached.cached("Finding the posts")(dividing_items)


def show_traits(analysis: Analysis) -> None:
    """Both tests for every trait, corrected for their number."""
    traits = analysis.release.traits
    if traits.empty:
        text.inform("This needs annotator traits. Import the dataset with an annotator file.")
        return
    text.finding(paragraph(*findings.overview_findings(traits)))
    table(traits, "all-traits", COLUMNS)
    text.note(
        "Each p is corrected for all the tests here (Benjamini–Hochberg). A dash means that the "
        "groups are too small to test, or mostly saw different items. To cross two traits, choose "
        "And by."
    )
    if condition := analysis.dataset.condition:
        text.note(f'Labels are only ever shuffled within one "{condition}".')


def show_rates(analysis: Analysis) -> None:
    """Label rates on the same items, and cohesion."""
    if (groups := analysis.groups_or_advice()) is None:
        return
    split, scale = analysis.split, analysis.dataset.scale
    text.finding(findings.rates_finding(split, scale))
    if warning := findings.assignment_warning(split):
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
    if cohesion.open and analysis.trait:
        with cohesion:
            result = _cohesion(
                analysis.dataset,
                analysis.trait,
                analysis.crossed_with,
                min_group=analysis.min_group,
            )
            text.say(findings.cohesion_finding(result, split.kappas.trait))
            if len(result):
                table(result, "cohesion")
                text.note(
                    "IRR is alpha within the group, and XRR its reliability against everyone else. "
                    "Association is their ratio, hidden when XRR is near zero. Each p is corrected "
                    "across the groups."
                )


def show_coverage(analysis: Analysis) -> None:
    """Each group's part in the labels."""
    if (groups := analysis.groups_or_advice()) is None:
        return
    result = coverage(analysis.dataset, groups)
    text.finding(findings.coverage_finding(result, str(groups.name)))
    chart(share_bars(result[["annotators", "labels"]]), "share-of-labels")
    titles = {
        "share_of_labels": "Share of labels",
        "items_reached": "Items reached",
        "items_with_two_votes": "Items with two votes",
        "busiest": "From its busiest member",
        "busiest_three": "From its busiest three",
    }
    table(result, "coverage", {name: percent(title) for name, title in titles.items()})


def show_erased(analysis: Analysis) -> None:
    """One group against the released label, or against another group."""
    if (groups := analysis.groups_or_advice()) is None:
        return
    names = list(groups.dropna().unique().sort_values())
    worst = _most_erased(analysis.dataset, analysis.trait, analysis.crossed_with)
    with st.container(horizontal=True):
        first = st.selectbox("Group", names, names.index(worst), width=280)
        second = st.selectbox(
            "Against",
            [None, *(name for name in names if name != first)],
            format_func=lambda name: "The released majority label" if name is None else name,
            width=280,
        )
    members = list(groups.index[groups == first])
    chance = not {analysis.trait, analysis.crossed_with} & set(analysis.dataset.derived)
    if second is None:
        divide = _overruled(analysis.dataset, members, chance=chance)
    else:
        divide = _dividing(
            analysis.dataset, members, list(groups.index[groups == second]), chance=chance
        )
    text.finding(findings.divide_finding(divide, str(groups.name), first, second))
    if len(divide.items):
        table(divide.items, "erased", height=420)


@cached.cached("Finding the most overruled group")
def _most_erased(dataset: Dataset, trait: str | None, crossed_with: str | None) -> str:
    return most_erased(dataset, dataset.groups(trait or "", crossed_with))[0]
