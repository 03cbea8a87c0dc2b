"""The histogram of kappas, whole or by group."""

import streamlit as st

from dissensus.agreement import findings, group_findings
from dissensus.agreement.groups import GroupComparison, tukey
from dissensus.figures.kappa_histogram import MOST_ROWS, kappa_by_group, kappa_histogram
from dissensus.wording import count, number
from pages.widgets import text
from pages.widgets.agreement.view import View
from pages.widgets.show import chart, table


def show(view: View) -> None:
    """The verdict on the groups, the histogram, then the figures behind them."""
    result, groups = view.agreement, view.groups
    by_group = groups is not None and len(result.kappa) > 0
    text.finding(
        group_findings.gap_finding(view.split) if by_group else findings.majority_finding(result)
    )
    if by_group:
        chart(kappa_by_group(view.split.kappas, result.chance_kappa), "kappa-by-group")
        if len(view.split.kappas.groups) > MOST_ROWS:
            text.note(f"The chart shows the {MOST_ROWS} largest groups; the table has them all.")
        text.say(findings.majority_finding(result))
    elif len(result.kappa):
        chart(kappa_histogram(result.kappa, result.chance_kappa), "kappa")
    else:
        text.inform("Alpha, Labels by group and Who was asked don't need kappas, and still work.")
    _figures(view)
    if by_group:
        _thesis_tests(view.split.kappas)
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


def _figures(view: View) -> None:
    result = view.agreement
    alpha, tied, kappa = st.columns(3)
    alpha.metric(
        "Krippendorff's alpha",
        number(result.alpha.value, 3),
        help="1 is perfect and 0 is chance.",
        border=True,
    )
    tied.metric("Tied items", f"{result.tied_items:,} of {len(view.dataset.items):,}", border=True)
    kappa.metric("Mean kappa", number(result.kappa.mean(), 3), border=True)
    text.note(findings.alpha_finding(result.alpha))


def _thesis_tests(comparison: GroupComparison) -> None:
    st.subheader("Group means", anchor=False)
    table(comparison.groups, "group-means")
    text.note(group_findings.anova_finding(comparison))
    if not comparison.undefined:
        pairs = st.expander("Tukey's test of each pair", key="agreement:tukey", on_change="rerun")
        if pairs.open:
            with pairs, st.spinner("Comparing each pair…"):
                table(tukey(comparison), "tukey")
