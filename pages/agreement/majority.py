"""Whether the majority label can be released, and how well it represents the annotators."""

from dataclasses import replace

import streamlit as st

from dissensus.agreement.groups import GroupComparison, tukey
from dissensus.agreement.items import disputed_items
from dissensus.agreement.kappa import Rules, compare_tasks
from dissensus.data.wording import count, number
from dissensus.figures import agreement as figures
from dissensus.findings.agreement import (
    alpha_finding,
    disagreement_note,
    firmness_note,
    majority_finding,
    median_finding,
)
from dissensus.findings.groups import anova_finding, gap_finding
from dissensus.findings.record import paragraph
from dissensus.findings.release import QUESTION
from pages.agreement.analysis import Analysis
from pages.widgets import cached, text, view
from pages.widgets.show import chart, download, percent, table

ITEMS_SHOWN = 200


def show_release(analysis: Analysis) -> None:
    """The advice, the firmness of the labels, who is left out, and what can't be told."""
    release, scale = analysis.release, analysis.dataset.scale
    text.finding(paragraph(QUESTION, release.advice))
    if median := median_finding(analysis.dataset):
        text.note(median)
    bar, left_out, unknown = st.columns(3, gap="medium", border=True)
    with bar:
        st.markdown("**How firm the majorities are**", help=firmness_note(scale))
        chart(figures.firmness_bar(release.counts), "firmness")
        download(release.items.reset_index, "firmness", "Download by item")
    for column, heading, sentences in (
        (left_out, "Who is left out", release.left_out),
        (unknown, "What this data can't tell", release.cannot_tell),
    ):
        column.markdown(f"**{heading}**\n" + "".join(f"\n- {text.literal(s)}" for s in sentences))


def show_representation(analysis: Analysis) -> None:
    """The verdict on the groups, the histogram, then the figures behind them."""
    result, groups = analysis.agreement, analysis.groups
    by_group = groups is not None and len(result.kappa) > 0
    text.finding(gap_finding(analysis.split) if by_group else majority_finding(result))
    if by_group:
        chart(figures.kappa_by_group(analysis.split.kappas, result.chance_kappa), "kappa-by-group")
        if len(analysis.split.kappas.groups) > figures.MOST_ROWS:
            text.note(
                f"The chart shows the {figures.MOST_ROWS} largest groups; the table has them all."
            )
        text.say(majority_finding(result))
    elif len(result.kappa):
        chart(figures.kappa_histogram(result.kappa, result.chance_kappa), "kappa")
    elif not result.alpha.undefined:
        text.inform("Alpha, Labels by group and Who was asked don't need kappas, and still work.")
    _figures(analysis)
    if by_group:
        _group_means(analysis.split.kappas)
    if len(result.kappa):
        st.subheader("The least represented annotators", anchor=False)
        least = result.annotators.loc[result.least_represented]
        table(
            least.drop(columns="undefined").assign(**({"group": groups} if by_group else {})),
            "least-represented",
        )
        without = len(result.annotators) - len(result.kappa)
        text.note(
            "The Annotators tab tells a perspective from noise, and shows their posts."
            + (f" It also says why {count(without, 'annotator')} got no kappa." if without else "")
        )


def show_overall(analysis: Analysis) -> None:
    """The figures that need no annotators, and the items behind them."""
    text.finding(majority_finding(analysis.agreement))
    _figures(analysis)
    st.markdown("**The items that people disagree on most**")
    dataset = analysis.dataset
    table(disputed_items(dataset, ITEMS_SHOWN), "disputed", whole=lambda: disputed_items(dataset))
    text.note(disagreement_note(dataset.scale))


def _figures(analysis: Analysis) -> None:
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


def _group_means(comparison: GroupComparison) -> None:
    st.subheader("Group means", anchor=False)
    table(comparison.groups, "group-means")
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
    results = {}
    for name in chosen:
        with text.errors_as_messages():
            task = view.current().within(view.stored(name)).apply(view.stored(name))
            results[name] = cached.measure_agreement(task, **vars(replace(rules, ties=task.ties)))
    if with_kappas := {name: result.kappa for name, result in results.items() if len(result.kappa)}:
        chart(figures.kappa_by_task(with_kappas), "kappa-by-task")
    if results:
        table(compare_tasks(results), "tasks", {"raw_agreement": percent("Raw agreement")})
