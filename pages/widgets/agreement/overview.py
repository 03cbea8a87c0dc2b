"""Every trait in one table."""

import streamlit as st

from dissensus.agreement.group_findings import overview_finding
from pages.widgets import text
from pages.widgets.agreement.view import View
from pages.widgets.show import table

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


def show(view: View) -> None:
    """Both tests for every trait, corrected for their number."""
    traits = view.release.traits
    if traits.empty:
        text.inform("This needs annotator traits. Import the dataset with an annotator file.")
        return
    text.finding(overview_finding(traits))
    table(traits, "all-traits", COLUMNS)
    text.note(
        "Each p is corrected for all the tests here (Benjamini–Hochberg). A dash means that the "
        "groups are too small to test, or mostly saw different items. To cross two traits, choose "
        "And by."
    )
    if condition := view.dataset.condition:
        text.note(f'Labels are only ever shuffled within one "{condition}".')
