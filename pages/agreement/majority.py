"""Whether the majority label can be released, and how well it represents the annotators."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from dissensus.agreement.groups import tukey
from dissensus.agreement.items import disputed_items
from dissensus.agreement.kappa import Rules, compare_tasks
from dissensus.agreement.significance import MIN_GROUP
from dissensus.data.wording import count, number
from dissensus.figures import agreement as figures
from dissensus.findings.agreement import (
    alpha_finding,
    disagreement_note,
    firmness_note,
    majority_finding,
)
from dissensus.findings.groups import anova_finding, gap_finding
from pages.agreement import posts
from pages.agreement.analysis import Analysis
from pages.widgets import items, text, view
from pages.widgets.show import download, percent, table


def show_release(analysis: Analysis) -> None:
    """The firmness of the labels, who is left out, and what can't be told."""
    release, dataset = analysis.release, analysis.dataset
    states = release.counts.index[release.counts > 0]

    def in_state(point: dict[str, Any]) -> items.Items:
        state = states[point["curve_number"]]
        rows = release.items[release.items["state"] == state].sort_values("holds", kind="stable")
        return items.Items(f"Posts that count as {state}.", dataset, rows.index)

    bar, left_out, unknown = st.columns(3, gap="medium", border=True)
    with bar:
        st.markdown("**How firm the majorities are**")
        items.chart(figures.firmness_bar(release.counts), "firmness", in_state)
        text.note(firmness_note(dataset.scale))
        download(release.items.reset_index, "firmness", "Download by item")
    for column, heading, sentences in (
        (left_out, "Who is left out", release.left_out),
        (unknown, "What this data can't tell", release.cannot_tell),
    ):
        column.markdown(f"**{heading}**\n" + "".join(f"\n- {text.literal(s)}" for s in sentences))


def show_representation(analysis: Analysis) -> None:
    """The verdict and the figures behind the histograms."""
    result, groups = analysis.agreement, analysis.groups
    by_group = groups is not None and len(result.kappa) > 0
    analysis.say(gap_finding(analysis.split) if by_group else majority_finding(result))
    if by_group:
        text.say(majority_finding(result))
    elif result.kappa.empty and not result.alpha.undefined:
        text.inform("Alpha, Labels by group and Who was asked don't need kappas, and still work.")
    _show_metrics(analysis)
    if by_group:
        _show_group_means(analysis)
    if len(result.kappa):
        st.subheader("The annotators whom the majority sides with least", anchor=False)
        least = result.annotators.loc[result.least_represented].drop(columns="undefined")
        items.table(
            least.assign(group=groups) if by_group else least,
            "least-represented",
            partial(posts.of_annotator, analysis),
            {"raw_agreement": percent("Same as the majority")},
        )
        without = len(result.annotators) - len(result.kappa)
        text.note(
            "Click one for their posts. The Annotators tab tells a perspective from noise."
            + (f" It also says why {count(without, 'annotator')} got no kappa." if without else "")
        )


def show_overall(analysis: Analysis) -> None:
    """The figures that need no annotators, and the items behind them."""
    dataset = analysis.dataset
    analysis.say(majority_finding(analysis.agreement))
    _show_metrics(analysis)
    title = f"The posts that people disagree on most. {disagreement_note(dataset.scale)}"
    items.button(
        "The posts that people disagree on most",
        lambda: items.Items(title, dataset, disputed_items(dataset)),
        "disputed",
    )


def _show_metrics(analysis: Analysis) -> None:
    result = analysis.agreement
    alpha, tied, kappa = st.columns(3)
    alpha.metric(
        "Krippendorff's alpha",
        number(result.alpha.value, 3),
        help="1 is perfect and 0 is chance.",
        border=True,
    )
    tied.metric(
        "Tied items", f"{result.tied_items:,} of {len(analysis.dataset.items):,}", border=True
    )
    if not analysis.dataset.anonymous:
        kappa.metric("Mean kappa", number(result.kappa.mean(), 3), border=True)
    text.note(alpha_finding(result.alpha))


def _show_group_means(analysis: Analysis) -> None:
    comparison = analysis.split.kappas
    st.subheader("Group means", anchor=False)
    items.table(comparison.groups, "group-means", partial(posts.outvoted, analysis, None))
    text.note(anova_finding(comparison))
    if not comparison.undefined:
        pairs = st.expander("Tukey's test of each pair", key="agreement:tukey", on_change="rerun")
        if pairs.open:
            with pairs, st.spinner("Comparing each pair…"):
                table(tukey(comparison), "tukey")


def show_tasks(rules: Rules) -> None:
    """A kappa histogram for each chosen task, on one axis."""
    names = view.task_names()
    chosen = st.multiselect("Tasks", names, names[:6], max_selections=figures.MOST_ROWS)
    results, tasks = {}, {}
    for name in chosen:
        with text.errors_as_messages():
            task = view.for_task(name).apply(view.stored(name))
            tasks[name] = Analysis(task, replace(rules, ties=task.ties), None, None, MIN_GROUP)
            results[name] = tasks[name].agreement
    if with_kappas := {name: result.kappa for name, result in results.items() if len(result.kappa)}:
        items.chart(
            figures.kappa_by_task(with_kappas),
            "kappa-by-task",
            lambda point: posts.of_bar(tasks[point["customdata"][0]], point["x"]),
        )
    if results:
        table(compare_tasks(results), "tasks", {"raw_agreement": percent("Raw agreement")})
