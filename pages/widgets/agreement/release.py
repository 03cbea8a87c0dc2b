"""The page's opening: can the majority label be released?"""

import streamlit as st

from dissensus.figures.firmness import firmness_bar
from pages.widgets import text
from pages.widgets.agreement.view import View
from pages.widgets.show import chart, download

FIRMNESS = "A majority is firm if it holds in 90% of resamples of the item's votes, else fragile."


def show(view: View) -> None:
    """The advice, the firmness of the labels, who is left out, and what can't be told."""
    release = view.release
    text.finding(f"Can the majority label be released? {release.answer}")
    bar, left_out, unknown = st.columns(3, gap="medium", border=True)
    with bar:
        st.markdown("**How firm the majorities are**", help=FIRMNESS)
        chart(firmness_bar(release.counts), "firmness")
        download(release.items.reset_index, "firmness", "Download by item")
    for column, heading, sentences in (
        (left_out, "Who is left out", release.left_out),
        (unknown, "What this data can't tell", release.cannot_tell),
    ):
        column.markdown(f"**{heading}**\n" + "".join(f"\n- {text.literal(s)}" for s in sentences))
