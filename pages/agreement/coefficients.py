"""The coefficients that reviewers ask for, agreement on each label, and which are confused."""

import streamlit as st

from dissensus.agreement.item_lists import items_with_labels
from dissensus.data.wording import quoted
from dissensus.figures import curation as figures
from dissensus.findings.coefficients import MEANINGS, coefficient_findings, coefficient_table
from pages.agreement.analysis import Analysis
from pages.widgets import items, text
from pages.widgets.show import percent, table

CONFUSIONS = {"share": percent("Of all disagreements"), "by_chance": percent("By chance")}
NOT_HERE = (
    "Cohen's kappa is for two annotators. The ICCs need two labels or an order, and those for a "
    "panel need everyone to have labelled every post."
)


def show(analysis: Analysis) -> None:
    """Which to report and why, all of them in a table, and the labels behind them."""
    result, dataset = analysis.agreement.coefficients, analysis.dataset
    lead, *rest = coefficient_findings(result)
    analysis.say(lead)
    for finding in rest:
        text.say(finding)
    shown = coefficient_table(result)
    shown = shown.assign(**{"What it measures": shown.index.map(MEANINGS)})
    table(shown.reset_index(drop=True), "coefficients", verbatim=True, height="content")
    if not dataset.anonymous:
        text.note(NOT_HERE)

    def posts(*labels: str) -> items.Items:
        title = f"Posts that got {quoted(labels)}, the most divided first."
        return items.Items(title, dataset, items_with_labels(dataset, labels))

    left, right = st.columns(2, gap="large")
    with left:
        st.markdown("**Agreement on each label**")
        labels = figures.charted_labels(result).index
        figure = figures.label_agreement_dots(result)
        items.chart(figure, "label-agreement", lambda dot: posts(labels[round(dot["y"])]))
    if len(result.labels) > 2 and len(pairs := result.confusions):
        with right:
            st.markdown("**Which labels are confused**")
            items.table(pairs, "confusions", lambda row: posts(*pairs.iloc[row, :2]), CONFUSIONS)
