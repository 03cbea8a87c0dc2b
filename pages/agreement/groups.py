"""The tabs on groups: every trait's tests, label rates, coverage, and the dividing posts."""

from functools import partial

import streamlit as st

from dissensus.agreement.cohesion import measure_cohesion
from dissensus.agreement.groups import coverage
from dissensus.agreement.items import dividing_items, most_overruled, overruled_group
from dissensus.data import Dataset
from dissensus.figures.agreement import rate_dots
from dissensus.figures.bars import share_bars
from dissensus.findings import groups as findings
from pages.agreement import posts
from pages.agreement.analysis import Analysis
from pages.widgets import cached, items, text
from pages.widgets.show import percent, table

column = st.column_config
COLUMNS = {
    "kappa_gap": column.NumberColumn(
        "Gap in kappa", format="%.2f", help="Between the best and worst represented groups."
    ),
    "not_ruled_out": column.NumberColumn(
        "Can't rule out", format="%.2f", help="The widest gap within a 95% interval."
    ),
    "kappa_p": column.TextColumn("p: majority takes sides"),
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
    analysis.say(*findings.overview_findings(traits))
    table(traits, "all-traits", COLUMNS)
    text.note(
        "A p of 0.05 or less is a real difference; each is corrected for all the tests here. A "
        "dash means that the groups are too small to test, or mostly saw different posts. To cross "
        "two traits, choose And by under Options."
    )
    if condition := analysis.dataset.condition:
        text.note(f'Labels are only ever shuffled within one "{condition}".')


def show_rates(analysis: Analysis) -> None:
    """Label rates on the same items, and cohesion."""
    if (groups := analysis.groups_or_advice()) is None:
        return
    split, scale = analysis.split, analysis.dataset.scale
    analysis.say(findings.rates_finding(split, scale))
    if warning := findings.assignment_warning(split):
        text.warn(warning)
    if split.rates.groups["difference"].notna().any():
        dividing = partial(posts.dividing, analysis)
        figure = rate_dots(split.rates, scale, groups)
        items.chart(figure, "label-rates", lambda point: dividing(point["customdata"][0]))
        shares = {
            name: percent(name.capitalize())
            for name in ("own", "others", "difference", "low", "high")
        }
        columns = {} if scale.kind == "ordinal" else shares
        items.table(split.rates.groups, "label-rates", dividing, columns)
        text.note("Click a group for the posts that it would decide otherwise than the rest.")
    cohesion = st.expander(
        "Do a group's members agree more with each other?",
        key="agreement:cohesion",
        on_change="rerun",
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
                items.table(result, "cohesion", partial(posts.dividing, analysis))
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
    analysis.say(findings.coverage_finding(result, str(groups.name)))
    labelled = partial(posts.labelled_by, analysis)
    figure = share_bars(result[["annotators", "labels"]])
    items.chart(figure, "share-of-labels", lambda bar: labelled(result.index[bar["curve_number"]]))
    titles = {
        "share_of_labels": "Share of labels",
        "items_reached": "Items reached",
        "items_with_two_votes": "Items with two votes",
        "busiest": "From its busiest member",
        "busiest_three": "From its busiest three",
    }
    columns = {name: percent(title) for name, title in titles.items()}
    items.table(result, "coverage", labelled, columns)


def show_erased(analysis: Analysis) -> None:
    """One group against the released label, or against another group."""
    if (groups := analysis.groups_or_advice()) is None:
        return
    names = list(groups.dropna().unique().sort_values())
    worst = _most_overruled(analysis.dataset, analysis.trait, analysis.crossed_with)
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
    finding = findings.divide_finding(divide, str(groups.name), first, second)
    analysis.say(finding)
    if divide.items.empty:
        return
    votes = divide.items.drop(columns=["text", "context"], errors="ignore")
    whose = "Everyone" if second is None else "The other group"
    for box, (item, theirs, others) in zip(st.columns(2), votes.itertuples(), strict=False):
        with box.container(border=True):
            items.post(analysis.dataset, item)
            text.note(f"This group: {theirs}. {whose}: {others}.")
    more = None if second is None else votes
    found = items.Items(str(finding), analysis.dataset, votes.index, members, more)
    items.button(f"See all {len(votes):,}", lambda: found, "erased")


@cached.cached("Finding the most overruled group")
def _most_overruled(dataset: Dataset, trait: str | None, crossed_with: str | None) -> str:
    return most_overruled(dataset, dataset.groups(trait or "", crossed_with))[0]
